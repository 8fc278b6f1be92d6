"""What the dispatcher knows of each job, request and checker."""

import asyncio
import math
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lean_pool.pool.gate_batches import GateBatches
from messages import pool
from messages.lean import Source

# A checker is sent this much work ahead, to hide the trips and to share them.
LINE_UP_S, MAX_LINED_UP = 0.4, 16
# A checker that has been at one request for this long keeps other jobs waiting.
STUCK_S = 0.25


@dataclass
class JobState:
    folder: Path
    """For the tracebacks of faults."""
    files: dict[str, tuple[Source, GateBatches]] = field(default_factory=dict)
    checks: Counter[str] = field(default_factory=Counter)
    """By node, the requests that it answered with verdicts."""
    served_at: float = field(default_factory=time.monotonic)
    _usual_s: dict[tuple[type, int], float] = field(default_factory=dict)

    def expected_s(self, request: pool.Request) -> float:
        """By the job's last requests of that kind."""
        is_deep = request.stage >= pool.DEEP
        return math.inf if is_deep else self._usual_s.get((type(request), request.stage), math.inf)

    def learn(self, request: pool.Request, seconds: float) -> None:
        kind = type(request), request.stage
        self._usual_s[kind] = 0.7 * self._usual_s.get(kind, seconds) + 0.3 * seconds


@dataclass(eq=False)
class Ticket:
    job: JobState
    request: pool.Request
    source: Source
    answer: asyncio.Future[tuple[Any, float]]
    work: asyncio.Task[None] | None = None
    helpers: set[str] = field(default_factory=set)
    """The checkers that help with it, or that failed to."""
    losses: int = 0
    """Of checkers that were working on it."""

    @property
    def is_cheap(self) -> bool:
        return self.request.stage <= pool.SHALLOW

    @property
    def expected_s(self) -> float:
        return self.job.expected_s(self.request)


@dataclass(eq=False)
class CheckerState:
    """One lane of a checker."""

    name: str
    node: str
    is_spare: bool = False
    held: frozenset[str] = frozenset()
    tickets: list[Ticket] = field(default_factory=list)
    helping: asyncio.Task[None] | None = None
    """While it helps with another's search, which it stops once a request is waiting."""
    since: float = 0.0
    """When it began its present request."""

    def files(self) -> set[str]:
        """Those whose requests are worth leaving for it: none, while it is deep in a search."""
        if any(ticket.request.stage >= pool.DEEP for ticket in self.tickets):
            return set()
        return {*self.held, *(ticket.request.place.source for ticket in self.tickets)}

    @property
    def busy_s(self) -> float:
        return time.monotonic() - self.since if self.tickets or self.helping else 0.0

    def room_s(self) -> float:
        """The longest request that it can be sent now."""
        if self.helping or len(self.tickets) >= MAX_LINED_UP:
            return -math.inf
        if not self.tickets:
            return math.inf
        return LINE_UP_S - max(self.busy_s, sum(ticket.expected_s for ticket in self.tickets))
