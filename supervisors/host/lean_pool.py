"""The Lean pool's actors, as the host keeps them: their number, and the files that they know."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Collection, Iterator

from actors.runtime.actor import ask, tell
from actors.runtime.monitor import Monitor
from actors.runtime.services import POOL, Remote
from messages.lean import Source, Workspace
from messages.pool import AnswerT, Ask
from supervisors.host import factories
from supervisors.host.checkers import Checkers


class LeanPool:
    def __init__(self, monitor: Monitor, checkers: int | None, *, shared: bool) -> None:
        self._default = self._wanted = checkers
        self._shared = shared
        self._sources: dict[tuple[str, str], Source] = {}
        self._imports_mb: dict[str, float] = {}
        monitor.start(POOL, factories.dispatcher, title="Pool")
        self._checkers = Checkers(monitor, shared=shared)
        self._arrange()

    @property
    def checkers(self) -> int:
        return len(self._checkers.placed)

    def names(self) -> list[str]:
        return [POOL, *(each.name for each in self._checkers.placed)]

    def _arrange(self) -> None:
        self._checkers.arrange(self._wanted, max(self._imports_mb.values(), default=0))

    def resize(self, checkers: int | None) -> None:
        self._wanted = checkers or self._default
        self._arrange()

    async def look_around(self) -> None:
        if self._shared:
            await asyncio.to_thread(self._checkers.look_around)
            self._arrange()

    def lose(self, name: str) -> bool:
        """Whether the pool can do without this actor."""
        if bearable := self._checkers.lose(name):
            self._arrange()
        return bearable

    def mend(self, restarted: Collection[str]) -> None:
        if POOL in restarted:
            self._checkers.announce()
            for (owner, digest), source in self._sources.items():
                tell(POOL, "register", owner, digest, source)

    @contextlib.contextmanager
    def questioning(self) -> Iterator[str]:
        """A job's id, for requests that need no run."""
        job = secrets.token_hex(8)
        try:
            yield job
        finally:
            self.release(job)

    def release(self, job: str) -> None:
        self._imports_mb.pop(job, None)
        tell(POOL, "end", job)

    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        return await Remote().ask(request)

    async def lacking(self, job: str) -> list[str]:
        nodes = await ask(POOL, "lacking", job) if self._shared else {}
        return [f"Node {self._checkers.hosts[n]} is left out: {why}" for n, why in nodes.items()]

    async def checks(self, job: str) -> dict[str, int]:
        counts = await ask(POOL, "checks", job)
        return {self._checkers.hosts[node]: count for node, count in counts.items()}

    def _make_room(self, job: str, workspace: Workspace) -> None:
        if workspace.imports_mb > self._imports_mb.get(job, -1):
            self._imports_mb[job] = workspace.imports_mb
            self._arrange()

    @contextlib.asynccontextmanager
    async def holding(self, job: str, source: Source) -> AsyncIterator[str]:
        """Have the pool know a source, by the digest that this yields."""
        self._make_room(job, source.workspace)
        digest = source.digest()
        self._sources[job, digest] = source
        tell(POOL, "register", job, digest, source)
        try:
            yield digest
        finally:
            del self._sources[job, digest]
            tell(POOL, "forget", job, digest)

    def count_runs(self, job: str, digest: str, live: int) -> None:
        tell(POOL, "count_runs", job, digest, live)
