"""The Lean pool's actors, as the host keeps them: where they run, and the files that they know."""

import asyncio
import contextlib
import functools
import itertools
from collections.abc import AsyncIterator, Collection

from actors.runtime.calls import Address, Node, Placement
from actors.runtime.monitor import Monitor
from lean_pool.pool.placement import Slot, plan
from messages.lean import Source
from messages.pool import AnswerT, Ask
from supervisors.host import factories
from supervisors.host.factories import DISPATCHER, FILE_SERVER
from supervisors.host.pool import Pool


class LeanPool(Pool):
    """Keeps a checker on every core that the nodes have the memory for."""

    def __init__(self, monitor: Monitor, size: int | None, *, on_cluster: bool) -> None:
        self._monitor, self._on_cluster = monitor, on_cluster
        self._default_size = self._wanted = size
        self._dispatcher = monitor.start(DISPATCHER, factories.dispatcher, Placement("Pool"))
        self._call_numbers = itertools.count(1)
        self._sources: dict[tuple[str, str], Source] = {}
        self._imports_mb: dict[str, float] = {}
        """By job, the largest imports of its files."""
        self._node_names: dict[str, str] = {}
        self._lost: set[str] = set()
        self._slots: list[Slot] = []
        self._use(monitor.runtime.nodes())

    @property
    def size(self) -> int:
        return len(self._slots)

    def names(self) -> list[str]:
        return [DISPATCHER.name, *(slot.name for slot in self._slots)]

    def _use(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._node_names |= {node.id: f"{node.hostname} {node.id[:8]}" for node in nodes}
        self._place_checkers()

    def _place_checkers(self) -> None:
        """On a cluster each reserves a core, but for the first, so that a job can always go on."""
        planned = plan(self._nodes, self._wanted, max(self._imports_mb.values(), default=0))
        slots = []
        for number, slot in enumerate(each for each in planned if each.name not in self._lost):
            reserves_core = self._on_cluster and number > 0
            is_remote = slot.node != self._nodes[0].id
            if is_remote:
                self._monitor.start(FILE_SERVER, factories.file_server, Placement("File server"))
            where = Placement("Checker", slot.node, cores=int(reserves_core))
            build = functools.partial(factories.checker, is_remote)
            self._monitor.start(Address(slot.name), build, where)
            if not reserves_core or self._monitor.has_answered(slot.name):
                slots.append(slot)
        if slots != self._slots:
            self._slots = slots
            self._send_slots()

    def _send_slots(self) -> None:
        self._monitor.send(self._dispatcher.place(self._slots, next(self._call_numbers)))

    def resize(self, size: int | None) -> None:
        self._wanted = size or self._default_size
        self._place_checkers()

    async def release(self, job: str) -> None:
        self._imports_mb.pop(job, None)
        await self._dispatcher.end(job)

    async def refresh(self) -> None:
        if self._on_cluster:
            self._use(await asyncio.to_thread(self._monitor.runtime.nodes))

    def can_lose(self, name: str) -> bool:
        if not name.startswith("checker.") or name == self._slots[0].name:
            return False
        self._lost.add(name)
        self._place_checkers()
        return True

    def restore(self, restarted: Collection[str]) -> None:
        if DISPATCHER.name in restarted:
            self._send_slots()
            for (job, digest), source in self._sources.items():
                self._monitor.send(self._dispatcher.register(job, digest, source))

    async def remarks(self, job: str) -> list[str]:
        lacks = await self._dispatcher.lacking(job) if self._on_cluster else {}
        return [f"Node {self._node_names[node]} is left out: {why}" for node, why in lacks.items()]

    async def checks(self, job: str) -> dict[str, int]:
        counts = await self._dispatcher.checks(job)
        return {self._node_names[node]: count for node, count in counts.items()}

    async def ask(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        return await self._dispatcher.ask(request)

    @contextlib.asynccontextmanager
    async def holding(self, job: str, source: Source) -> AsyncIterator[str]:
        """Have the pool know a source, by the digest that this yields."""
        if source.workspace.imports_mb > self._imports_mb.get(job, -1):
            self._imports_mb[job] = source.workspace.imports_mb
            self._place_checkers()
        digest = source.digest()
        self._sources[job, digest] = source
        try:
            await self._dispatcher.register(job, digest, source)
            yield digest
        finally:
            del self._sources[job, digest]
            await self._dispatcher.forget(job, digest)

    def count_runs(self, job: str, digest: str, live: int) -> None:
        self._monitor.send(self._dispatcher.count_runs(job, digest, live, next(self._call_numbers)))
