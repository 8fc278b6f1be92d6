"""Starts and ends a pool's checkers, to match what the running jobs need."""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Callable

from actors.runtime.calls import Address, Node, Placement
from actors.runtime.monitor import Monitor
from lean_pool.pool.placement import Slot
from messages.base import ActorLostError
from supervisors.host import factories
from supervisors.host.factories import FILE_SERVER

# A checker that is no longer needed keeps its Lean for this many polls, in case it is again.
UNUSED_POLLS = 10


class Checkers:
    """`on_change` is called when those in use change.

    On a cluster each waits for a free core, which is what an autoscaler acts on. Only the first
    runs on the job's own node and reserves nothing, so that a job can always go on; a node that
    has no cores for Ray gets none.
    """

    def __init__(
        self, monitor: Monitor, on_change: Callable[[], None], *, on_cluster: bool
    ) -> None:
        self._monitor, self._on_change, self._on_cluster = monitor, on_change, on_cluster
        self.home = monitor.runtime.node()
        self.slots: list[Slot] = []
        self.nodes = {self.home.id: self.home}
        self._numbers = itertools.count()
        self._count = 0
        self._places: dict[str, str | None] = {}
        """By checker, its node, or None while it waits for one."""
        self._reserved_mb: dict[str, float] = {}
        self._unused = Counter[str]()

    def keep(self, count: int, memory_mb: float) -> None:
        """`memory_mb` is what each is to reserve on a cluster."""
        has_own = not self._on_cluster or self.home.cores > 0
        self._count = max(count, int(has_own))
        for name, reserved_mb in list(self._reserved_mb.items()):
            if reserved_mb < 0.8 * memory_mb:
                self._stop(name)
        while len(self._places) < self._count:
            is_own = has_own and not (self._on_cluster and self._places)
            self._start(None if is_own else memory_mb)
        waiting = [name for name, node in self._places.items() if not node]
        for name in waiting[::-1][: len(self._places) - self._count]:
            self._stop(name)
        self._choose()

    def _start(self, reserves_mb: float | None) -> None:
        name = f"checker.{next(self._numbers)}"
        build = functools.partial(factories.checker, self.home.id)
        checker = self._monitor.start(Address(name), build, Placement("Checker", reserves_mb))
        self._places[name] = self.home.id if reserves_mb is None else None

        async def locate() -> None:
            with contextlib.suppress(ActorLostError):
                self._found(name, await checker.node())

        if reserves_mb is not None:
            self._reserved_mb[name] = reserves_mb
            self._monitor.send(locate())

    def _found(self, name: str, node: Node) -> None:
        if node.id != self.home.id:
            self._monitor.start(FILE_SERVER, factories.file_server, Placement("File server"))
        if name in self._places:
            self._places[name], self.nodes[node.id] = node.id, node
            self._choose()

    def _stop(self, name: str) -> None:
        self._monitor.stop(name)
        del self._places[name], self._unused[name]
        self._reserved_mb.pop(name, None)

    def _choose(self) -> None:
        slots = [Slot(name, node) for name, node in self._places.items() if node][: self._count]
        if slots != self.slots:
            self.slots = slots
            self._on_change()

    def stop_unused(self) -> None:
        """To be called once per poll. A request that one still has goes to another."""
        used = {slot.name for slot in self.slots}
        for name, node in list(self._places.items()):
            self._unused[name] = self._unused[name] + 1 if node and name not in used else 0
            if self._unused[name] > UNUSED_POLLS:
                self._stop(name)

    def lose(self, name: str) -> bool:
        """Whether it was one that another can replace."""
        if name not in self._reserved_mb:
            return False
        self._stop(name)
        self._choose()
        return True
