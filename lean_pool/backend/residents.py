"""The Lean processes that one checker keeps, one for each set of imports."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import psutil

from lean_pool.pool.placement import KEPT_MB
from lean_pool.text.header import imports_key
from messages.lean import Source

MAX_RESIDENTS = 12
SPARE_MEMORY = 2 * 2**30


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Stamps:
    """Tells whether files have been replaced since it was made."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


class Resident(Protocol):
    @property
    def alive(self) -> bool: ...

    def is_stale(self) -> bool:
        """Whether one of its imports has been rebuilt."""

    def private_mb(self) -> float: ...

    def close(self) -> None: ...


ResidentT = TypeVar("ResidentT", bound=Resident)


class Residents(Generic[ResidentT]):
    """Those used least recently are ended to keep within the memory that the pool plans for."""

    def __init__(self, start: Callable[[Source], ResidentT]) -> None:
        self._start = start
        self._kept: OrderedDict[tuple[str, str], tuple[str, ResidentT]] = OrderedDict()

    def _is_full(self) -> bool:
        sizes = [resident.private_mb() for resident in self]
        return (
            len(sizes) >= MAX_RESIDENTS
            or sum(sizes) + max(sizes) > KEPT_MB  # The next is likely to be as large.
            or psutil.virtual_memory().available < SPARE_MEMORY
        )

    def serving(self, source: Source, job: str) -> ResidentT:
        """A live one whose imports are those on disk when the job began."""
        key = imports_key(source)
        last_job, resident = self._kept.pop(key, ("", None))
        if resident and (not resident.alive or (last_job != job and resident.is_stale())):
            resident.close()
            resident = None
        if not resident:
            while self._kept and self._is_full():
                self._kept.popitem(last=False)[1][1].close()
            resident = self._start(source)
        self._kept[key] = job, resident
        return resident

    def __iter__(self) -> Iterator[ResidentT]:
        return (resident for _, resident in self._kept.values())

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1][1].close()
