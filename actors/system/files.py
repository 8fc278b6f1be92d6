"""Finds, reads and replaces files."""

import contextlib
import json
import os
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from actors.system.deadline import lock
from messages.base import ProofhiveError


def nearest(folder: Path, *names: str) -> Path | None:
    """The first file with one of these names, in this folder or above."""
    paths = (parent / name for parent in (folder, *folder.parents) for name in names)
    return next((path for path in paths if path.is_file()), None)


def read_unicode(path: Path) -> str:
    """A text file in any of Unicode's encodings: Windows PowerShell writes UTF-16."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise ProofhiveError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise ProofhiveError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


@contextlib.contextmanager
def writing(name: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ProofhiveError(f"{name} cannot be written: {error.strerror}.") from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft that replaces the file in one step, with its owner and mode, if all goes well."""
    draft = path.with_name(f".proofhive-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                with contextlib.suppress(PermissionError):
                    os.fchown(file.fileno(), status.st_uid, status.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Whoever had the lock before may have put a new file in the place of the one we waited for."""
    while path.exists():
        with path.open("r+b") as file:
            lock(file)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                yield
                return
    yield


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def rewrite(path: Path, name: str, change: Callable[[bytes | None], bytes]) -> None:
    """The one way in which a user's file is changed. `change` is given what it holds now.

    Other proofhives are locked out from that read to the rename. An editor takes no lock, so the
    file is read once more just before. A link stays a link.
    """
    with writing(name):
        path = path.resolve()
        is_writable = os.access(path, os.W_OK) or not path.exists()
        with _locked(path) if is_writable else contextlib.nullcontext():
            if (new := change(old := _content(path))) == old:
                return
            if not is_writable:
                raise ProofhiveError(f"{name} is read-only, so it was not written.")
            with replacing(path) as draft:
                draft.write(new)
                draft.flush()
                os.fsync(draft.fileno())
                if _content(path) != old:
                    raise ProofhiveError(f"{name} changed during the run, so it was not written.")


def write_lines(path: Path, lines: Iterable[str]) -> int:
    """Write one of our own files in one step, and return the number of its lines."""
    count = 0
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            for line in lines:
                file.write(line.encode() + b"\n")
                count += 1
    return count
