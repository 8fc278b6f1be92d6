"""Compiles the worker for one toolchain."""

import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

from actors.system.announce import announce
from lean_pool.backend.protocol import UnsupportedError
from lean_pool.project.toolchain import run_tool
from messages.lean import Toolchain

SOURCES = Path(__file__).parent.with_name("worker")
# Each takes up to a gigabyte.
MAX_COMPILERS = 4
# These spend their time in Lean's own library, so optimising them would only delay the first run.
UNOPTIMISED = ("Hive/Suggest/", "Hive/Gate", "Hive/Session", "Hive/Salvage", "Hive/Pattern", "Main")


def _imports() -> dict[str, list[str]]:
    """By each module's path without its suffix, those that it imports."""
    return {
        path.relative_to(SOURCES).with_suffix("").as_posix(): [
            name.replace(".", "/")
            for name in re.findall(r"(?m)^import (Hive\S+)", path.read_text(encoding="utf-8"))
        ]
        for path in sorted(SOURCES.rglob("*.lean"))
    }


def build(toolchain: Toolchain, folder: Path) -> list[tuple[str, ...]]:
    """The commands that may start the worker: linked, if a C compiler works, and interpreted."""

    def run(tool: str, *arguments: str | Path) -> str | None:
        return run_tool(toolchain, tool, arguments, SOURCES, LEAN_PATH=str(folder))

    announce(f"Compiling the worker for Lean {toolchain.version}. This is done once.")
    imports = _imports()
    modules = list(TopologicalSorter(imports).static_order())
    elaborated: dict[str, Future[str | None]] = {}

    def elaborate(module: str) -> str | None:
        out = folder / module
        out.parent.mkdir(exist_ok=True, parents=True)
        earlier = next(filter(None, (elaborated[each].result() for each in imports[module])), None)
        return earlier or run("lean", "-o", f"{out}.olean", "-c", f"{out}.c", f"{module}.lean")

    def compile_c(module: str) -> str | None:
        out, level = folder / module, "-O0" if module.startswith(UNOPTIMISED) else "-O1"
        failure = elaborated[module].result()
        return failure or run("leanc", level, "-DNDEBUG", "-c", f"{out}.c", f"-o{out}.o")

    # A module waits only for earlier ones, so the threads cannot all be waiting.
    count = min(os.cpu_count() or 2, MAX_COMPILERS)
    with ThreadPoolExecutor(count) as threads, ThreadPoolExecutor(count // 2 or 1) as c_threads:
        for module in modules:
            elaborated[module] = threads.submit(elaborate, module)
        objects = [c_threads.submit(compile_c, module) for module in modules]
    if complaint := next(filter(None, (done.result() for done in elaborated.values())), None):
        raise UnsupportedError(f"the worker does not compile ({complaint})")
    library = Path(toolchain.root, "lib")
    complaint = next(filter(None, (done.result() for done in objects)), None) or run(
        "leanc", "-leanshared", "-rdynamic", "-o", folder / "worker",
        *(folder / f"{module}.o" for module in modules), "-lleanshared",
        f"-Wl,-rpath,{library / 'lean'}", f"-Wl,-rpath,{library}",
    )  # fmt: skip
    for leftover in (*folder.rglob("*.c"), *folder.rglob("*.o")):
        leftover.unlink()
    add_path = 'LEAN_PATH="$0${LEAN_PATH:+:$LEAN_PATH}" exec "$@"'
    lean = str(Path(toolchain.root, "bin", "lean"))
    interpreted = (
        "/bin/sh",
        "-c",
        add_path,
        str(folder),
        lean,
        "--run",
        str(SOURCES / "Main.lean"),
    )
    if complaint:
        announce(
            f"No C compiler worked ({complaint}), so the worker is interpreted, which is slower."
        )
        return [interpreted]
    return [(str(folder / "worker"),), interpreted]
