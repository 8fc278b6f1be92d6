"""Reads Lean files, and finds out how their projects compile them."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lean_pool.build import worker_command, worker_folder
from lean_pool.toolchain import find_toolchain, lean_environment, nearest
from messages.base import ProofhiveError
from messages.lean import Source, Toolchain, Workspace

MAX_FILE_BYTES = 16 * 2**20
LAKEFILES = ("lakefile.toml", "lakefile.lean")


def read_text(path: Path) -> str:
    """The file's text, line endings included, if Lean could read it."""
    try:
        if path.exists() and not path.is_file():
            raise ProofhiveError(f"{path} is not a regular file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ProofhiveError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB.")
        text = path.read_bytes().decode()
    except OSError as error:
        raise ProofhiveError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ProofhiveError(
            f"{path} is not UTF-8 text (line {line}); save it as UTF-8."
        ) from error
    if text.startswith("\ufeff"):
        raise ProofhiveError(
            f"{path} starts with a byte order mark (BOM), which Lean refuses; save it without one."
        )
    if "\0" in text:
        raise ProofhiveError(f"{path} is not UTF-8 text (it has NUL bytes); save it as UTF-8.")
    if re.search(r"\r(?!\n)", text):
        raise ProofhiveError(f"{path} has a line that ends in CR alone; save it with LF or CRLF.")
    return text


def cannot_check(file: str, error: Exception) -> str:
    """One sentence for a file that Lean could not open."""
    said = " ".join(str(error).split()).rstrip(".")
    if missing := re.search(r"unknown module prefix '(\S+)'|of module (\S+) does not exist", said):
        name = missing[1] or missing[2]
        said = f"it imports {name}, which is not there; build it, or run in its Lake project"
    return f"{file} cannot be checked: {said}."


def lean_files(folder: Path) -> Iterator[Path]:
    """The Lean files below a folder, without hidden folders such as `.lake`."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith(".lean") and name != "lakefile.lean" and not name.startswith("."):
                yield Path(parent, name)


def _lake(toolchain: Toolchain, root: Path, path: Path, *arguments: str) -> str:
    """Lake may fetch dependencies, so it gets the user's own environment."""
    command = [str(Path(toolchain.root, "bin", "lake")), *arguments]
    environment = os.environ | lean_environment(Path(toolchain.root))
    try:
        run = subprocess.run(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise ProofhiveError(f"{path} needs `lake`, which cannot be run: {error}.") from error
    if run.returncode:
        lines = (run.stderr + run.stdout).decode(errors="replace").split("\n")
        errors = [line.strip() for line in lines if "error" in line] or lines
        raise ProofhiveError(f"{path}: Lake could not build its imports: {' '.join(errors[:2])}")
    return run.stdout.decode()


def _option(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


class Projects:
    """Asks about each toolchain and Lake project once."""

    def __init__(self) -> None:
        self._workspaces: dict[tuple[Path | None, Path | None], Workspace] = {}

    def _workspace(self, path: Path, lakefile: Path | None) -> Workspace:
        key = nearest(path.parent, "lean-toolchain"), lakefile
        if key not in self._workspaces:
            folder = lakefile.parent if lakefile else path.parent
            toolchain = find_toolchain(folder)
            environment = lean_environment(Path(toolchain.root))
            if lakefile:
                lines = _lake(toolchain, folder, path, "env").split("\n")
                given = dict(line.partition("=")[::2] for line in lines)
                names = ("LEAN_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
                environment |= {name: given[name] for name in names if given.get(name)}
            self._workspaces[key] = Workspace(
                toolchain=toolchain,
                worker=worker_command(toolchain),
                folder=str(lakefile.parent if lakefile else Path.cwd()),
                cache=str(worker_folder(toolchain)),
                environment=environment,
            )
        return self._workspaces[key]

    def source(self, path: Path, text: str) -> Source:
        """In a Lake project, this first builds the file's imports if they are stale."""
        path = path.resolve()
        lakefile = nearest(path.parent, *LAKEFILES)
        workspace, module = self._workspace(path, lakefile), "_stdin"
        if lakefile:
            output = _lake(workspace.toolchain, lakefile.parent, path, "setup-file", str(path))
            setup = json.loads(output.strip().split("\n")[-1])
            module = setup.get("name", module)
            plugins = setup.get("plugins", ())
            workspace = workspace.model_copy(
                update={
                    "options": tuple((k, _option(v)) for k, v in setup.get("options", {}).items()),
                    "dynlibs": tuple(setup.get("dynlibs", ())),
                    "plugins": tuple(p if isinstance(p, str) else p["path"] for p in plugins),
                }
            )
        return Source(path=str(path), module=module, text=text, workspace=workspace)
