"""Reads Lean files, and finds out how their projects compile them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from actors.runtime.folders import cache_folder
from lean_pool.native.build import worker_command, worker_folder
from lean_pool.project.import_cache import compiled_files
from lean_pool.project.lake import LAKEFILES, Lake, Setup
from lean_pool.project.toolchain import find_toolchain, lean_environment, nearest
from messages.base import ProofhiveError
from messages.lean import Source, Toolchain, Workspace

MAX_FILE_BYTES = 16 * 2**20
MAX_HOLES = 20_000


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
    return check_text(str(path), text)


def check_text(path: str, text: str) -> str:
    if len(text) > MAX_FILE_BYTES:
        raise ProofhiveError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB.")
    if text.count("sorry") + text.count("admit") > MAX_HOLES:
        raise ProofhiveError(f"{path} is over the limit of {MAX_HOLES:,} holes; split it.")
    if re.search("[\ud800-\udfff]", text):
        raise ProofhiveError(f"{path} is not UTF-8 text.")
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


def plain_workspace(toolchain: Toolchain, folder: Path) -> Workspace:
    """This compiles the worker, the first time."""
    return Workspace(
        toolchain=toolchain,
        worker=worker_command(toolchain),
        folder=str(folder),
        cache=str(worker_folder(toolchain)),
        environment=lean_environment(Path(toolchain.root)),
    )


def is_usable(workspace: Workspace) -> bool:
    """Whether a stored workspace still has its worker and the imports that were pinned for it."""
    ours = [path for path in workspace.libraries() if Path(path).is_relative_to(cache_folder())]
    return workspace.cache == str(worker_folder(workspace.toolchain)) and all(
        Path(path).exists()
        for path in (workspace.toolchain.root, workspace.folder, workspace.worker[0], *ours)
    )


def imports_mb(workspace: Workspace) -> float:
    """The size of all that a file could import, beyond the toolchain."""
    files = (file for path in workspace.libraries() for file in compiled_files(Path(path)))
    return sum(file.stat().st_size for file in files) / 2**20


class Projects:
    """Asks about each toolchain and Lake project once.

    With `pin`, a file keeps the imports that it has now, whatever is built later.
    """

    def __init__(self, *, pin: bool = False) -> None:
        self._pin = pin
        self._known: dict[tuple[Path | None, Path | None], Workspace | Lake] = {}

    def setup(self, file: str, folder: Path, subject: Path | str) -> Setup:
        """For a file, or for a header in its place. This first builds imports that are stale."""
        lakefile = nearest(folder, *LAKEFILES)
        key = nearest(folder, "lean-toolchain"), lakefile
        if key not in self._known:
            root = lakefile.parent if lakefile else None
            plain = plain_workspace(find_toolchain(root or folder), root or Path.cwd())
            self._known[key] = Lake(plain) if lakefile else plain
        known = self._known[key]
        return (
            known.setup(file, subject, pin=self._pin) if isinstance(known, Lake) else Setup(known)
        )

    def source(self, path: Path, text: str) -> Source:
        whole = path.resolve()
        return self.setup(str(path), whole.parent, whole).source(str(whole), text)
