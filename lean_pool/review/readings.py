"""What is known of a Lean file once it has been compiled, and the cache of that for a base."""

import functools
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from actors.system.files import replacing
from actors.system.folders import cache_folder
from lean_pool.summary.facts import Facts


@dataclass
class Reading:
    """Offsets are into the file's own text."""

    facts: Facts = field(default_factory=dict)
    is_module: bool = False
    """Lake builds it, as part of a library or a program."""
    errors: list[tuple[int, int, int, str]] = field(default_factory=list)
    """The start and the end of each command that has one, and its first, with that's offset."""
    unread: list[tuple[int, int]] = field(default_factory=list)
    """The commands whose meaning is not known."""
    failure: str = ""
    """Why none of it could be read."""
    failed_at: str = ""
    """The path of the file that is to blame for that, which may be one that it imports."""


@functools.cache
def _adapter() -> TypeAdapter[Reading]:
    return TypeAdapter(Reading)


def reviews_folder() -> Path:
    (folder := cache_folder() / "reviews").mkdir(parents=True, exist_ok=True)
    return folder


def stored_reading(key: str) -> Reading | None:
    try:
        return _adapter().validate_json((reviews_folder() / f"{key}.json").read_bytes())
    except (OSError, ValidationError):
        return None


def store_reading(key: str, reading: Reading) -> None:
    with replacing(reviews_folder() / f"{key}.json") as draft:
        draft.write(_adapter().dump_json(reading))


def has_files(key: str) -> bool:
    return (reviews_folder() / key).is_dir()


def stored_files(key: str) -> dict[str, Path]:
    """By the names that they were stored under."""
    folder = reviews_folder() / key
    paths = (Path(at, name) for at, _, names in os.walk(folder) for name in names)
    return {str(path.relative_to(folder)): path for path in paths}


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    """Copies and never links, since the code that is built beside them could change them."""
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def store_files(key: str, files: Mapping[str, Path]) -> None:
    """No reader sees only some of them."""
    with tempfile.TemporaryDirectory(dir=reviews_folder()) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        copy_files(files, draft)
        try:
            draft.rename(reviews_folder() / key)
        except OSError:
            if not has_files(key):  # Otherwise another review has stored them meanwhile.
                raise
