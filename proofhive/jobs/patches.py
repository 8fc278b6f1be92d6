"""Shows a settled file as a diff, and writes it."""

import difflib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from actors.system.files import replacing, writing
from lean_pool.text.patcher import lines_of
from messages.base import ProofhiveError
from messages.notices import FileSettled

Versions = frozenset[tuple[int, bytes]]


def diff(settled: FileSettled, folder: str) -> str:
    """For `git apply` or `patch -p1`, in `folder`. Neither follows a link, so the name has none."""
    if settled.original is None or settled.patched is None:
        return ""
    name = os.path.relpath(settled.path, folder)
    name += "\t" if " " in name else ""
    lines = difflib.unified_diff(
        lines_of(settled.original), lines_of(settled.patched), f"a/{name}", f"b/{name}"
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
    with writing(settled.file):
        if path.read_bytes() == settled.patched.encode():
            return
        if not os.access(path, os.W_OK):
            raise ProofhiveError(f"{settled.file} is read-only, so it was not written.")
        with replacing(path) as draft:
            draft.write(settled.patched.encode())
            draft.flush()
            os.fsync(draft.fileno())
            now = path.read_bytes()
            if now != settled.original.encode() and _version(settled.target, now) not in earlier:
                raise ProofhiveError(
                    f"{settled.file} changed during the run, so it was not written."
                )
