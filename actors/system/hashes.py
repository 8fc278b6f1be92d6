"""Hashes of files' content. A file that has not changed is read once."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

from messages.kernel import Input


@functools.lru_cache(maxsize=200_000)
def _hashed(path: Path, _: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hash(path: Path) -> str:
    try:
        status = path.stat()
        return _hashed(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError:
        return "gone"


def hash_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]


def inputs_hash(inputs: Iterable[Input]) -> str:
    return hash_of([(each.name, file_hash(Path(each.path))) for each in inputs])
