"""Compiles the worker, once for each toolchain."""

import hashlib
import os
import re
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

from actors.runtime.folders import cache_folder
from actors.runtime.install import COMPLETE, make_once, tell
from lean_pool.project.toolchain import lean_environment
from messages.base import ProofhiveError
from messages.lean import Toolchain

SOURCES = Path(__file__).parent.with_name("worker")


def _modules() -> dict[str, str]:
    """Each module's path without its suffix, and its text."""
    return {
        path.relative_to(SOURCES).with_suffix("").as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(SOURCES.rglob("*.lean"))
    }


def worker_folder(toolchain: Toolchain) -> Path:
    content = toolchain.model_dump_json() + "".join(_modules().values())
    return cache_folder() / "workers" / hashlib.sha256(content.encode()).hexdigest()[:16]


def _run(toolchain: Toolchain, folder: Path, tool: str, *arguments: str | Path) -> str | None:
    """Run one of the toolchain's programs. Returns its complaint, if it has one."""
    root = Path(toolchain.root)
    try:
        run = subprocess.run(
            [root / "bin" / tool, *arguments],
            cwd=SOURCES,
            env=lean_environment(root) | {"LEAN_PATH": str(folder)},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=1800,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if run.returncode == 0:
        return None
    return (run.stdout + run.stderr).strip().split("\n")[0] or f"status {run.returncode}"


def _compile(toolchain: Toolchain, folder: Path) -> None:
    tell(f"Compiling the worker for Lean {toolchain.version}. This is done once.")
    needs = {
        module: [name.replace(".", "/") for name in re.findall(r"(?m)^import (Hive\S+)", text)]
        for module, text in _modules().items()
    }
    objects: list[Future[str | None]] = []
    with ThreadPoolExecutor(max(1, (os.cpu_count() or 2) - 1)) as threads:
        for module in TopologicalSorter(needs).static_order():
            out = folder / module
            out.parent.mkdir(exist_ok=True)
            flags = ("-o", f"{out}.olean", "-c", f"{out}.c", f"{module}.lean")
            if complaint := _run(toolchain, folder, "lean", *flags):
                raise ProofhiveError(
                    f"proofhive's gate does not compile with Lean {toolchain.version}, so no "
                    f"proof could be trusted ({complaint}); it is tested with Lean 4.33."
                )
            flags = ("-O1", "-DNDEBUG", "-c", f"{out}.c", f"-o{out}.o")
            objects.append(threads.submit(_run, toolchain, folder, "leanc", *flags))
    library = Path(toolchain.root, "lib")
    complaint = next(filter(None, (done.result() for done in objects)), None) or _run(
        toolchain, folder, "leanc", "-leanshared", "-rdynamic", "-o", folder / "worker",
        *(folder / f"{module}.o" for module in needs), "-lleanshared",
        f"-Wl,-rpath,{library / 'lean'}", f"-Wl,-rpath,{library}",
    )  # fmt: skip
    if complaint:
        (folder / "worker").unlink(missing_ok=True)
        tell(f"No C compiler worked ({complaint}), so the worker is interpreted, which is slower.")
    for leftover in (*folder.rglob("*.c"), *folder.rglob("*.o")):
        leftover.unlink()


def is_built(toolchain: Toolchain) -> bool:
    return (worker_folder(toolchain) / COMPLETE).exists()


def worker_command(toolchain: Toolchain) -> tuple[str, ...]:
    folder = make_once(worker_folder(toolchain), lambda folder: _compile(toolchain, folder))
    if (folder / "worker").exists():
        return (str(folder / "worker"),)
    add_path = 'LEAN_PATH="$0${LEAN_PATH:+:$LEAN_PATH}" exec "$@"'
    lean = str(Path(toolchain.root, "bin", "lean"))
    return ("/bin/sh", "-c", add_path, str(folder), lean, "--run", str(SOURCES / "Main.lean"))
