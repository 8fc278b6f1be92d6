"""Reads Lean files, and finds out how their projects compile them."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from actors.system.deadline import check_deadline
from actors.system.folders import cache_folder
from lean_pool.backends import is_prepared, plain_workspace
from lean_pool.project import import_cache
from lean_pool.project.folders import project_of
from lean_pool.project.lake import Lake, Setup
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.toolchain import find_toolchain
from lean_pool.text.lexer import count_holes
from messages.base import ProofhiveError
from messages.lean import Source, Workspace
from messages.settings import BackendChoice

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
    if text.count("sorry") + text.count("admit") > MAX_HOLES and count_holes(text) > MAX_HOLES:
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


def lean_files(folder: Path, complain: Callable[[str], None] | None = None) -> Iterator[Path]:
    """The Lean files below a folder, without hidden folders such as `.lake`.

    A link to a folder is not followed, so `complain` is told unless its files are met anyway.
    """

    def unreadable(error: OSError) -> None:
        if complain:
            complain(f"{error.filename} cannot be read, so it was left out: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        check_deadline()
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for link in (Path(parent, name) for name in folders if Path(parent, name).is_symlink()):
            is_outside = not link.resolve().is_relative_to(folder.resolve())
            if complain and is_outside and _may_have_lean(link):
                complain(f"{link} is a link to another folder, so it was left out; name it too.")
        for name in sorted(names):
            if name.endswith(".lean") and name != "lakefile.lean" and not name.startswith("."):
                yield Path(parent, name)


def _may_have_lean(folder: Path) -> bool:
    errors: list[OSError] = []
    for _, _, names in os.walk(folder, onerror=errors.append):
        check_deadline()
        if any(name.endswith(".lean") for name in names):
            return True
    return bool(errors)


def is_usable(workspace: Workspace) -> bool:
    """Whether a stored workspace still has its back end and the imports that were pinned for it."""
    ours = [path for path in workspace.libraries() if Path(path).is_relative_to(cache_folder())]
    needed = (workspace.toolchain.root, workspace.folder, workspace.imports or ".", *ours)
    return is_prepared(workspace) and all(Path(path).exists() for path in needed)


class Projects:
    """Asks about each toolchain and Lake project once.

    With `pin`, a file keeps the imports that it has now, whatever is built later.
    With a `sandbox`, Lake runs inside it.
    """

    def __init__(
        self, backend: BackendChoice = "auto", *, pin: bool = False, sandbox: Sandbox | None = None
    ) -> None:
        self._backend, self._pin, self._sandbox = backend, pin, sandbox or Sandbox()
        self._known: dict[Path, Workspace | Lake | ProofhiveError] = {}
        self._lock = threading.Lock()

    def _meet(self, folder: Path, is_project: bool) -> Workspace | Lake:
        toolchain = find_toolchain(folder, is_trusted=not self._sandbox.program)
        plain = plain_workspace(toolchain, folder if is_project else Path.cwd(), self._backend)
        if is_project:
            return Lake(plain, self._sandbox)
        listed = import_cache.imported_files(plain).items()
        size = sum(Path(at, name).stat().st_size for at, names in listed for name in names)
        return plain.model_copy(update={"imports_mb": size / 2**20})

    def _project(self, folder: Path) -> Workspace | Lake:
        root = (project := project_of(folder)) or folder
        with self._lock:
            if root not in self._known:
                try:
                    self._known[root] = self._meet(root, is_project=bool(project))
                except ProofhiveError as error:
                    self._known[root] = error
        known = self._known[root]
        if isinstance(known, ProofhiveError):
            raise known
        return known

    def lake(self, folder: Path) -> Lake | None:
        known = self._project(folder)
        return known if isinstance(known, Lake) else None

    def setup(self, file: str, folder: Path, subject: Path | str) -> Setup:
        """For a file, or for a header in its place. This first builds imports that are stale."""
        known = self._project(folder)
        if isinstance(known, Lake):
            return known.setup(file, subject, pin=self._pin)
        return Setup(known)

    def setup_of(self, path: Path, text: str) -> Setup:
        """For a file with this text, which need not be what is saved."""
        known = self._project(path.resolve().parent)
        if isinstance(known, Lake):
            return known.setup_as(str(path), path.resolve(), text, pin=self._pin)
        return Setup(known)

    def source(self, path: Path, text: str) -> Source:
        return self.setup_of(path, text).source(str(path.resolve()), text)
