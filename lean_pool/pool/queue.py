"""Which waiting request a free checker takes. Pure."""

import itertools
from collections import deque
from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

from messages.pool import DEEP, SHALLOW

ItemT = TypeVar("ItemT")

# A checker opens a file that another already holds only for this many waiting requests.
BACKLOG = 3


class Queue(Generic[ItemT]):
    """Cheap stages come before deep ones, and within those a file is finished before the next."""

    def __init__(self) -> None:
        self._backlogs: dict[tuple[int, int, int], tuple[str, deque[ItemT]]] = {}
        self._first: deque[ItemT] = deque()
        self._ranks: dict[str, int] = {}
        self._counter = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._backlogs or self._first)

    def put(self, source: str, stage: int, item: ItemT) -> None:
        rank = self._ranks.setdefault(source, next(self._counter))
        key = max(stage, SHALLOW), rank, stage
        self._backlogs.setdefault(key, (source, deque()))[1].append(item)

    def put_first(self, item: ItemT) -> None:
        """For whichever checker is free next."""
        self._first.append(item)

    def forget(self, source: str) -> None:
        self._ranks.pop(source, None)

    def _choices(
        self, own: Collection[str], elsewhere: Collection[str]
    ) -> Iterator[tuple[int, int, int]]:
        for level, group in itertools.groupby(sorted(self._backlogs), key=lambda key: key[0]):
            backlogs = [(key, *self._backlogs[key]) for key in group]
            yield from (key for key, source, _ in backlogs if source in own)
            yield from (key for key, source, _ in backlogs if source not in elsewhere)
            yield from (key for key, _, items in backlogs if level >= DEEP or len(items) >= BACKLOG)

    def _pop(self, key: tuple[int, int, int] | None) -> ItemT | None:
        if key is None:
            return None
        items = self._backlogs[key][1]
        if len(items) == 1:
            del self._backlogs[key]
        return items.popleft()

    def take(self, own: Collection[str], elsewhere: Collection[str]) -> ItemT | None:
        """For a checker that holds the files `own`, while others hold those `elsewhere`."""
        if self._first:
            return self._first.popleft()
        return self._pop(next(self._choices(own, elsewhere), None))

    def take_quick(self, own: Collection[str]) -> ItemT | None:
        """A short request on a file that is open, to wait behind the one being answered."""
        quick = (
            key for key, backlog in self._backlogs.items() if key[2] < SHALLOW and backlog[0] in own
        )
        return None if self._first else self._pop(min(quick, default=None))
