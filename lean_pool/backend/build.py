"""Compiles one of our Lean programs for one toolchain."""

import os
import shutil
from concurrent.futures import Future
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from actors.system.announce import announce
from actors.system.deadline import threads
from actors.system.hashes import file_hash
from lean_pool.project.toolchain import run_tool
from lean_pool.text.header import imports_of
from messages.base import ProofhiveError
from messages.lean import Toolchain

SOURCES = Path(__file__).parent.with_name("worker")
# Each takes up to a gigabyte.
MAX_COMPILERS = 4


class UnsupportedError(ProofhiveError):
    """It does not work with this toolchain, and trying again would not help."""


@dataclass(frozen=True)
class Program:
    name: str
    main: str
    """Its first module, in SOURCES."""
    unoptimised: tuple[str, ...] = ()

    def imports(self) -> dict[str, list[str]]:
        """By the path of each of its modules, without the suffix, those of ours that it imports."""
        found: dict[str, list[str]] = {}
        todo = [self.main]
        while todo:
            if (module := todo.pop()) not in found:
                text = (SOURCES / f"{module}.lean").read_text(encoding="utf-8")
                paths = (name.replace(".", "/") for name in imports_of(text))
                found[module] = [path for path in paths if (SOURCES / f"{path}.lean").exists()]
                todo += found[module]
        return found

    def hashes(self) -> list[str]:
        return [file_hash(SOURCES / f"{module}.lean") for module in self.imports()]


# The modules that are not optimised spend their time in Lean's own library, so optimising them
# would only delay the first run.
WORKER = Program(
    "worker",
    "Main",
    (
        "Hive/Suggest/", "Hive/Gate", "Hive/Session", "Hive/Salvage", "Hive/Pattern", "Hive/Words",
        "Hive/Arithmetic", "Hive/Precedents", "Hive/Definitions", "Hive/Facts", "Hive/Trace",
        "Hive/Declarations", "Hive/Prefix", "Main",
    ),
)  # fmt: skip
SUMMARY = Program("summary program", "Summary")


def build(toolchain: Toolchain, program: Program, folder: Path) -> list[tuple[str, ...]]:
    """The commands that may start it: linked, if a C compiler works, and interpreted."""

    def run(tool: str, *arguments: str | Path) -> str | None:
        return run_tool(toolchain, tool, arguments, SOURCES, LEAN_PATH=str(folder))

    name, imports = program.name, program.imports()
    announce(f"Compiling the {name} for Lean {toolchain.version}. This is done once.")
    linked = folder / name.replace(" ", "-")
    modules = list(TopologicalSorter(imports).static_order())
    elaborated: dict[str, Future[str | None]] = {}

    def elaborate(module: str) -> str | None:
        out = folder / module
        out.parent.mkdir(exist_ok=True, parents=True)
        earlier = next(filter(None, (elaborated[each].result() for each in imports[module])), None)
        return earlier or run("lean", "-o", f"{out}.olean", "-c", f"{out}.c", f"{module}.lean")

    def compile_c(module: str) -> str | None:
        out, level = folder / module, "-O0" if module.startswith(program.unoptimised) else "-O1"
        failure = elaborated[module].result()
        return failure or run("leanc", level, "-DNDEBUG", "-c", f"{out}.c", f"-o{out}.o")

    # A module waits only for earlier ones, so the threads cannot all be waiting.
    count = min(os.cpu_count() or 2, MAX_COMPILERS)
    with threads(count) as lean_threads, threads(count // 2 or 1) as c_threads:
        for module in modules:
            elaborated[module] = lean_threads.submit(elaborate, module)
        complaints = list(c_threads.map(compile_c, modules))
    if complaint := next(filter(None, (done.result() for done in elaborated.values())), None):
        raise UnsupportedError(f"the {name} does not compile ({complaint})")
    library = Path(toolchain.root, "lib")
    complaint = next(filter(None, complaints), None) or run(
        "leanc", "-leanshared", "-rdynamic", "-o", linked,
        *(folder / f"{module}.o" for module in modules), "-lleanshared",
        f"-Wl,-rpath,{library / 'lean'}", f"-Wl,-rpath,{library}",
    )  # fmt: skip
    for leftover in (*folder.rglob("*.c"), *folder.rglob("*.o")):
        leftover.unlink()
    add_path = 'LEAN_PATH="$0${LEAN_PATH:+:$LEAN_PATH}" exec "$@"'
    lean = str(Path(toolchain.root, "bin", "lean"))
    # A sandbox shows the cache, but not our sources.
    main = shutil.copyfile(SOURCES / f"{program.main}.lean", folder / "Run.lean")
    interpreted = ("/bin/sh", "-c", add_path, str(folder), lean, "--run", str(main))
    if complaint:
        announce(
            f"No C compiler worked ({complaint}), so the {name} is interpreted, which is slower."
        )
        return [interpreted]
    return [(str(linked),), interpreted]
