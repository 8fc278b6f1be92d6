"""How many checkers a pool gets. Pure."""

from dataclasses import dataclass

from actors.runtime.calls import Node

# docs/clusters.md has the measurements, which these exceed for deep searches.
# A checker is an actor, a gate, and the workers of the headers that it met last.
ACTOR_MB, PROCESS_MB = 100, 300
# It keeps as many workers as fit in this much, or else one.
KEPT_MB = 600
# Compiled imports are mapped once for a node. Each process adds this share of their size.
PRIVATE_SHARE = 0.15
# Hardly any machine has less for each core.
USUAL_CORE_MB = 1800
# One pool cannot keep more busy. It asks a cluster for this many at first, and then doubles.
MAX_CHECKERS, FIRST_ASKED = 256, 4


@dataclass(frozen=True)
class Slot:
    """Where one checker runs."""

    name: str
    node: str


def checker_mb(imports_mb: float) -> float:
    process_mb = PROCESS_MB + PRIVATE_SHARE * imports_mb
    return ACTOR_MB + process_mb + max(process_mb, KEPT_MB)


def reserved_mb(imports_mb: float) -> float:
    """On a cluster. An autoscaler adds no node for memory unless its node types state theirs."""
    return checker_mb(imports_mb) if checker_mb(imports_mb) > USUAL_CORE_MB else 0


def on_one_machine(node: Node, wanted: int | None, imports_mb: float) -> int:
    """A number that the user wants overrides memory and cores."""
    return wanted or max(1, min(node.cores, int(node.memory_mb // checker_mb(imports_mb))))


def on_a_cluster(wanted: int | None, requests: int, running: int) -> int:
    """As many as there are requests to answer at one time."""
    return min(wanted or MAX_CHECKERS, requests, running + max(running, FIRST_ASKED))
