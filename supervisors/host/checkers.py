"""Keeps a checker on every core that the cluster's nodes have the memory for."""

import itertools

import ray

from actors.runtime.actor import own_node, tell
from actors.runtime.monitor import Monitor
from actors.runtime.services import FILE_SERVER, POOL
from lean_pool.pool.placement import Node, Slot, plan
from supervisors.host import factories


class Checkers:
    """On a `shared` cluster each reserves a core, but for the first: a job can always go on."""

    def __init__(self, monitor: Monitor, *, shared: bool) -> None:
        self._monitor, self._shared = monitor, shared
        self._home = own_node()
        self._nodes: list[Node] = []
        self._lost: set[str] = set()
        self._placements = itertools.count(1)
        self.hosts: dict[str, str] = {}
        self.placed: list[Slot] = []
        self.look_around()

    def look_around(self) -> None:
        alive = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        alive.sort(key=lambda node: (node["NodeID"] != self._home, node["NodeID"]))
        self.hosts |= {n["NodeID"]: f"{n['NodeManagerHostname']} {n['NodeID'][:8]}" for n in alive}
        self._nodes = [
            Node(n["NodeID"], int(n["Resources"].get("CPU", 0)), n["Resources"]["memory"] / 2**20)
            for n in alive
        ]

    def lose(self, name: str) -> bool:
        """Whether the pool can do without this actor."""
        self._lost.add(name)
        return name.startswith("checker.") and name != self.placed[0].name

    def arrange(self, wanted: int | None, imports_mb: float) -> None:
        slots = [b for b in plan(self._nodes, wanted, imports_mb) if b.name not in self._lost]
        placed = []
        for slot in slots:
            reserves, remote = self._shared and slot is not slots[0], slot.node != self._home
            if remote:
                self._monitor.start(FILE_SERVER, factories.file_server, title="File server")
            place = {"title": "Checker", "node": slot.node, "cores": int(reserves)}
            self._monitor.start(slot.name, factories.checker, remote, **place)
            if not reserves or self._monitor.has_answered(slot.name):
                placed.append(slot)
        if placed != self.placed:
            self.placed = placed
            self.announce()

    def announce(self) -> None:
        tell(POOL, "place", self.placed, next(self._placements))
