"""The Lean pool, as the host keeps it: its size, and the files that it knows."""

import asyncio
import contextlib
import secrets
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from pathlib import Path

from actors.runtime.calls import Background, Placement
from actors.runtime.monitor import Monitor
from actors.system.folders import state_folder
from lean_pool.pool import placement
from messages.lean import Hole, Ruling, Source
from messages.pool import AnswerT, Ask
from supervisors.host import factories
from supervisors.host.checkers import Checkers
from supervisors.host.factories import DISPATCHER
from supervisors.host.pool import Pool

# On a cluster, the size follows the highest load of this many polls.
LOAD_POLLS = 10
# With no answer in between, this many lost checkers mean that none can start.
MAX_LOSSES = 20
# A session's job, files and checkers are kept this long after their last use.
SESSION_S = 300.0


@dataclass
class Needs:
    """One job's."""

    folder: Path
    size: int | None
    imports_mb: float = 0.0
    """The largest imports of its files."""


class LeanPool(Pool):
    """It is as large as the running job that asks for most."""

    def __init__(self, monitor: Monitor, size: int | None, *, on_cluster: bool) -> None:
        self._monitor, self._on_cluster, self._default_size = monitor, on_cluster, size
        self._dispatcher = monitor.start(DISPATCHER, factories.dispatcher, Placement("Pool"))
        self._checkers = Checkers(monitor, self._send_slots, on_cluster=on_cluster)
        self._jobs: dict[str, Needs] = {}
        self._sources: dict[tuple[str, str], Source] = {}
        self._holders = Counter[tuple[str, str]]()
        self._loads = deque([0], maxlen=LOAD_POLLS)
        self._losses = 0
        self._askers = Counter[str]()
        self._kept_until: dict[tuple[str, str], float] = {}
        self._keeping = Background()
        self._resize()

    @property
    def size(self) -> int:
        return max(1, len(self._checkers.slots))

    def names(self) -> list[str]:
        return [DISPATCHER.name, *(slot.name for slot in self._checkers.slots)]

    def _resize(self) -> None:
        checkers, jobs = self._checkers, self._jobs.values()
        wishes = {job.size or self._default_size for job in jobs} or {self._default_size}
        imports_mb = max((job.imports_mb for job in jobs), default=0)
        if self._on_cluster:
            load, running = max(self._loads) if jobs else 0, len(checkers.slots)
            load = max(load, running if self._kept_until else 0)
            count = max(placement.on_a_cluster(wish, load, running) for wish in wishes)
        else:
            count = max(placement.on_one_machine(checkers.home, w, imports_mb) for w in wishes)
        checkers.keep(count, 0 if all(wishes) else placement.reserved_mb(imports_mb))

    def _send_slots(self) -> None:
        self._losses = 0 if len(self._checkers.slots) > 1 else self._losses
        self._monitor.send(self._dispatcher.place(self._checkers.slots))

    def begin(self, job: str, folder: Path, size: int | None) -> None:
        self._jobs.setdefault(job, Needs(folder, size)).size = size
        self._resize()

    async def release(self, job: str) -> None:
        self._jobs.pop(job, None)
        self._resize()
        await self._monitor.send(self._dispatcher.end(job), job)  # After the `forget`s before it.

    async def refresh(self) -> None:
        if self._on_cluster:
            self._loads.append(await self._dispatcher.load())
            self._resize()
        self._checkers.stop_unused()

    def can_lose(self, name: str) -> bool:
        self._losses += 1
        return self._losses < MAX_LOSSES and self._checkers.lose(name)

    def restore(self, restarted: Collection[str]) -> None:
        if DISPATCHER.name in restarted:
            self._send_slots()
            for (job, digest), source in self._sources.items():
                folder = self._jobs[job].folder
                self._monitor.send(self._dispatcher.register(job, digest, source, folder), job)

    def _node_name(self, node: str) -> str:
        return f"{self._checkers.nodes[node].hostname} {node[-8:]}"

    async def remarks(self, job: str) -> list[str]:
        lacks = await self._dispatcher.lacking(job) if self._on_cluster else {}
        left_out = [
            f"Node {self._node_name(node)} is left out: {why}" for node, why in lacks.items()
        ]
        return left_out + await self._dispatcher.delays(job)

    async def checks(self, job: str) -> dict[str, int]:
        counts = await self._dispatcher.checks(job)
        return {self._node_name(node): count for node, count in counts.items()}

    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        return await self._dispatcher.ask(request)

    @contextlib.asynccontextmanager
    async def holding(self, job: str, source: Source, logged: str = "") -> AsyncIterator[str]:
        """Have the pool know a source, by the digest that this yields: its own, or one `logged`."""
        needs, digest = self._jobs[job], logged or source.digest()
        if source.workspace.imports_mb > needs.imports_mb:
            needs.imports_mb = source.workspace.imports_mb
            self._resize()
        self._holders[job, digest] += 1
        if (job, digest) not in self._sources:
            self._sources[job, digest] = source
            self._monitor.send(self._dispatcher.register(job, digest, source, needs.folder), job)
        try:
            yield digest
        finally:
            self._holders[job, digest] -= 1
            if not self._holders[job, digest]:
                del self._sources[job, digest], self._holders[job, digest]
                self._monitor.send(self._dispatcher.forget(job, digest), job)

    @contextlib.asynccontextmanager
    async def _asking(self, job: str, source: Source, size: int | None) -> AsyncIterator[str]:
        if not self._askers[job] or self._jobs[job].size != size:
            self.begin(job, state_folder(), size)
        self._askers[job] += 1
        try:
            async with self.holding(job, source) as digest:
                yield digest
        finally:
            self._askers[job] -= 1
            if not self._askers[job]:
                del self._askers[job]
                await self.release(job)

    async def _keep(self, key: tuple[str, str], held: contextlib.AsyncExitStack) -> None:
        async with held:
            while (left := self._kept_until[key] - time.monotonic()) > 0:
                await asyncio.sleep(left)
            del self._kept_until[key]

    @contextlib.asynccontextmanager
    async def asking(
        self, source: Source, size: int | None, session: str | None = None
    ) -> AsyncIterator[tuple[str, str]]:
        """The job and the digest for a question's requests. A session's are kept for its next."""
        job = session or secrets.token_hex(8)
        async with self._asking(job, source, size) as digest:
            try:
                yield job, digest
            finally:
                if session:
                    is_kept = (job, digest) in self._kept_until
                    self._kept_until[job, digest] = time.monotonic() + SESSION_S
                    if not is_kept:
                        held = contextlib.AsyncExitStack()
                        await held.enter_async_context(self._asking(job, source, size))
                        self._keeping.start(self._keep((job, digest), held))

    async def brought(self, job: str, digest: str) -> dict[Hole, str]:
        """The proofs that runs have put before the gate, and that it has not rejected."""
        return await self._dispatcher.brought(job, digest)

    async def latest_pass(
        self, job: str, digest: str
    ) -> tuple[dict[Hole, str], dict[Hole, Ruling]]:
        """The proofs that last passed the gate together, and the rulings on them."""
        return await self._dispatcher.latest_pass(job, digest)

    def count_runs(self, job: str, digest: str, live: int) -> None:
        self._monitor.send(self._dispatcher.count_runs(job, digest, live), job)
