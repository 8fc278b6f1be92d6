"""Which waiting request a free checker takes. Pure."""

import heapq
import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from typing import Generic, TypeVar

from messages.pool import DEEP, SHALLOW

ItemT = TypeVar("ItemT")

# A checker opens a file that another already holds only for this many waiting requests.
BACKLOG = 3
# A job that had nothing waiting is put this far ahead of the others, however long it was idle.
HEAD_START_S = 2.0


class Queue(Generic[ItemT]):
    """One job's requests. Cheap stages come before deep ones.

    Within those, a file is finished before the next, and a hole before the one below it.
    """

    def __init__(self) -> None:
        self._backlogs: dict[tuple[int, int, int], tuple[str, list[tuple[int, int, ItemT]]]] = {}
        self._first: deque[ItemT] = deque()
        self._ranks: dict[str, int] = {}
        self._counter = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._backlogs or self._first)

    def __len__(self) -> int:
        return len(self._first) + sum(len(items) for _, items in self._backlogs.values())

    def put(self, source: str, stage: int, item: ItemT, hole: int = 0) -> None:
        rank = self._ranks.setdefault(source, next(self._counter))
        items = self._backlogs.setdefault((max(stage, SHALLOW), rank, stage), (source, []))[1]
        heapq.heappush(items, (hole, next(self._counter), item))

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

    def take(
        self,
        own: Collection[str],
        elsewhere: Collection[str],
        fits: Callable[[ItemT], bool] = lambda _: True,
    ) -> ItemT | None:
        """The next, if it `fits`, for a checker that holds `own` while others hold `elsewhere`."""
        if self._first:
            return self._first.popleft() if fits(self._first[0]) else None
        key = next(self._choices(own, elsewhere), None)
        if key is None or not fits((items := self._backlogs[key][1])[0][2]):
            return None
        if len(items) == 1:
            del self._backlogs[key]
        return heapq.heappop(items)[2]


class Shares(Generic[ItemT]):
    """A queue for each job. The job that has had least of the checkers' time goes first."""

    def __init__(self) -> None:
        self.queues: dict[str, Queue[ItemT]] = {}
        self._used_s: dict[str, float] = defaultdict(float)

    def __bool__(self) -> bool:
        return any(self.queues.values())

    def waiting(self) -> list[str]:
        """The jobs that have requests, in their turn."""
        return sorted((job for job, q in self.queues.items() if q), key=self._used_s.__getitem__)

    def queue_for(self, job: str) -> Queue[ItemT]:
        """To put a request in."""
        if not self.queues.get(job) and len(self.queues) > (job in self.queues):
            least = min(self._used_s[other] for other in self.queues if other != job)
            self._used_s[job] = max(self._used_s[job], least - HEAD_START_S)
        return self.queues.setdefault(job, Queue())

    def charge(self, job: str, seconds: float) -> None:
        if job in self.queues:
            self._used_s[job] += seconds

    def end(self, job: str) -> None:
        self.queues.pop(job, None)
        self._used_s.pop(job, None)
