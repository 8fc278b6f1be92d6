"""Shows a settled file as a diff, and writes it."""

import contextlib
import difflib
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path

from messages.base import ProofhiveError
from messages.notices import FileSettled

Versions = frozenset[tuple[int, bytes]]


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def diff(settled: FileSettled, folder: str) -> str:
    """For `git apply` or `patch -p1`, in the folder where the command was run."""
    if settled.original is None or settled.patched is None:
        return ""
    name = os.path.relpath(Path(folder, settled.file), folder) + (
        "\t" if " " in settled.file else ""
    )
    lines = difflib.unified_diff(
        _lines(settled.original), _lines(settled.patched), f"a/{name}", f"b/{name}"
    )
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)


def _version(target: int, text: bytes) -> tuple[int, bytes]:
    return target, hashlib.sha256(text).digest()


def versions(settlements: Iterable[FileSettled]) -> Versions:
    return frozenset(_version(s.target, s.patched.encode()) for s in settlements if s.patched)


def write(settled: FileSettled, path: Path, earlier: Versions = frozenset()) -> None:
    """Replace the file in one step, if it is the original or what this job made of it `earlier`."""
    if settled.original is None or settled.patched is None:
        return
    draft = None
    try:
        if path.read_bytes() == settled.patched.encode():
            return
        status = path.stat()
        if not os.access(path, os.W_OK):
            raise ProofhiveError(f"{settled.file} is read-only, so it was not written.")
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".proofhive-")
        with os.fdopen(descriptor, "wb") as file:
            file.write(settled.patched.encode())
            file.flush()
            with contextlib.suppress(PermissionError):
                os.fchown(descriptor, status.st_uid, status.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
            os.fsync(descriptor)
        now = path.read_bytes()
        if now != settled.original.encode() and _version(settled.target, now) not in earlier:
            raise ProofhiveError(f"{settled.file} changed during the run, so it was not written.")
        Path(draft).replace(path)
    except OSError as error:
        raise ProofhiveError(f"{settled.file} cannot be written: {error.strerror}.") from error
    finally:
        if draft:
            Path(draft).unlink(missing_ok=True)
