"""What the dispatcher knows of each job, request and checker."""

import asyncio
import contextvars
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lean_pool.pool.gate_batches import GateBatches
from lean_pool.text.lexer import last_part
from messages import pool
from messages.lean import Fix, Source

# A checker is sent this much work ahead, to hide the trips and to share them.
LINE_UP_S, MAX_LINED_UP = 0.4, 16
# A checker that has been at one request for this long keeps other jobs waiting.
STUCK_S = 0.25
# More would mostly run trials that a search never gets to.
MAX_SPARE_CORES = 3


@dataclass
class JobState:
    folder: Path
    """For the tracebacks of faults."""
    files: dict[str, tuple[Source, GateBatches]] = field(default_factory=dict)
    checks: Counter[str] = field(default_factory=Counter)
    """By node, the requests that it answered with verdicts."""
    barred: dict[str, str] = field(default_factory=dict)
    """By node, what it lacks for this job."""
    served_at: float = field(default_factory=time.monotonic)
    fixes: dict[Fix, None] = field(default_factory=dict)
    """Those that have mended one of its proofs, the latest last."""
    _usual_s: dict[tuple[type, int], float] = field(default_factory=dict)

    def expected_s(self, request: pool.Request) -> float:
        """By the job's last requests of that kind."""
        is_deep = request.stage >= pool.DEEP
        return math.inf if is_deep else self._usual_s.get((type(request), request.stage), math.inf)

    def with_fixes(self, request: pool.Request) -> pool.Request:
        """A repair gets those that bear on its proof just as it starts, and so the most of them."""
        if not isinstance(request, pool.Mend):
            return request
        text = request.proof or request.broken.text
        fixes = tuple(fix for fix in reversed(self.fixes) if last_part(fix.old) in text)
        return request.model_copy(update={"fixes": fixes})

    def learn(self, request: pool.Request, answer: object, seconds: float) -> None:
        self.fixes |= dict.fromkeys(answer.fixes if isinstance(answer, pool.Mended) else ())
        kind = type(request), request.stage
        self._usual_s[kind] = 0.7 * self._usual_s.get(kind, seconds) + 0.3 * seconds


@dataclass(eq=False)
class Ticket:
    job: JobState
    request: pool.Request
    source: Source
    answer: asyncio.Future[tuple[Any, float]]
    work: asyncio.Task[None] | None = None
    losses: int = 0
    """Of checkers that were working on it."""
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    """The asker's, which says whose log the work belongs in."""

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
    spare_cores: int = 0
    """As it was last told."""
    since: float = 0.0
    """When it began its present request."""

    def files(self) -> set[str]:
        """Those whose requests are worth leaving for it: none, while it is deep in a search."""
        if any(ticket.request.stage >= pool.DEEP for ticket in self.tickets):
            return set()
        return {*self.held, *(ticket.request.place.source for ticket in self.tickets)}

    @property
    def busy_s(self) -> float:
        return time.monotonic() - self.since if self.tickets else 0.0

    @property
    def is_searching(self) -> bool:
        return any(
            isinstance(t.request, pool.Explore | pool.Mend | pool.Shorten) for t in self.tickets[:1]
        )

    def room_s(self) -> float:
        """The longest request that it can be sent now."""
        if len(self.tickets) >= MAX_LINED_UP:
            return -math.inf
        if not self.tickets:
            return math.inf
        return LINE_UP_S - max(self.busy_s, sum(ticket.expected_s for ticket in self.tickets))


def spare_cores(checkers: Sequence[CheckerState]) -> list[int]:
    """For each checker. The searches on a node share the cores of its idle checkers evenly."""
    idle = Counter(checker.node for checker in checkers if not checker.tickets)
    searches = Counter(checker.node for checker in checkers if checker.is_searching)
    counts = []
    for checker in checkers:
        count = 0
        if checker.is_searching:
            count = min(math.ceil(idle[checker.node] / searches[checker.node]), MAX_SPARE_CORES)
            idle[checker.node] -= count
            searches[checker.node] -= 1
        counts.append(count)
    return counts
