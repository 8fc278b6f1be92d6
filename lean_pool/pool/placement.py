"""How many checkers each node gets. Pure."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from actors.runtime.calls import Node

# docs/clusters.md has the measurements, which these exceed for deep searches.
# A checker is an actor, a gate, and the workers of the headers that it met last.
ACTOR_MB, PROCESS_MB = 100, 300
# It keeps as many workers as fit in this much, or else one.
KEPT_MB = 600
# Compiled imports are mapped once for a node. Each process adds this share of their size.
PRIVATE_SHARE = 0.15


@dataclass(frozen=True)
class Slot:
    """Where one checker runs."""

    name: str
    node: str


def room(node: Node, imports_mb: float) -> int:
    process_mb = PROCESS_MB + PRIVATE_SHARE * imports_mb
    each = ACTOR_MB + process_mb + max(process_mb, KEPT_MB)
    return min(node.cores, int(node.memory_mb // each))


def plan(nodes: Sequence[Node], wanted: int | None, imports_mb: float) -> list[Slot]:
    """The first node is the job's own, and always has a checker. The others take turns with it.

    A number that the user wants overrides memory and, on a single node, cores too.
    """
    rooms = [node.cores if wanted else room(node, imports_mb) for node in nodes]
    rooms[0] = wanted if wanted and len(nodes) == 1 else max(rooms[0], 1)
    slots = (
        Slot(f"checker.{node.id[:8]}.{number}", node.id)
        for number in range(max(rooms))
        for node, count in zip(nodes, rooms, strict=True)
        if number < count
    )
    return list(itertools.islice(slots, wanted))
