"""Finds, reads and replaces files."""

import contextlib
import json
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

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


def write_lines(path: Path, lines: Iterable[str]) -> int:
    """Write a file in one step, and return the number of its lines."""
    count = 0
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            for line in lines:
                file.write(line.encode() + b"\n")
                count += 1
    return count
