"""Measures the cache, and keeps it within its bound."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from actors.system.folders import cache_folder

MAX_GB = 10
# A job may still be using what is newer.
SPARED_S = 86400
# These are made again in seconds.
DERIVED = (
    *("imports/sets/*", "imports/files/*", "imports/lists/*", "lake/*", "reviews/*"),
    *("workers/*/index", "workers/*/index.sqlite"),
)
# These take minutes. Only `clean --all` removes them, unless they have not been used for long.
BUILT = ("workers/*/", "mirrors/*/")
INSTALLED = ("lean-*/", "bubblewrap/")
UNUSED_S = 90 * 86400
# There is one of these for each project that was ever met.
MARKS = ("locks/*", "aliases/*", "workers/*.lock")
# Measuring the cache reads every folder in it.
TRIM_EVERY_S = 600


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    used_at: float

    def remove(self) -> None:
        if self.path.is_dir() and not self.path.is_symlink():
            shutil.rmtree(self.path, ignore_errors=True)
        else:
            self.path.unlink(missing_ok=True)


def measured(path: Path) -> Entry:
    """A file with several links counts for its share."""
    size, used_at = 0, 0.0
    below = (Path(at, name) for at, _, names in os.walk(path) for name in names)
    for file in below if path.is_dir() and not path.is_symlink() else [path]:
        with contextlib.suppress(OSError):
            status = file.lstat()
            size += status.st_size // status.st_nlink
            used_at = max(used_at, status.st_atime, status.st_ctime)
    return Entry(path, size, used_at)


def cache_entries(patterns: Iterable[str]) -> list[Entry]:
    return [measured(path) for pattern in patterns for path in cache_folder().glob(pattern)]


def trim_cache(max_bytes: int = MAX_GB * 2**30, spared_s: float = SPARED_S) -> None:
    """What was used longest ago goes first."""
    for entry in cache_entries((*BUILT, *MARKS)):
        if 0 < entry.used_at < time.time() - UNUSED_S:
            entry.remove()
    entries = sorted(cache_entries(DERIVED), key=lambda entry: entry.used_at)
    excess = sum(entry.size for entry in entries) - max_bytes
    for entry in entries:
        if excess > 0 and entry.used_at < time.time() - spared_s:
            entry.remove()
            excess -= entry.size


def trim_cache_if_due() -> None:
    """For any work that may add to it."""
    stamp = cache_folder() / "trimmed"
    with contextlib.suppress(OSError):
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - TRIM_EVERY_S:
            stamp.touch()
            trim_cache()
