"""What each rule cost in a search, and what it earned. Pure."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from lean_pool.backend.goals import Outcome
from lean_pool.search.engine.graph import Node
from lean_pool.search.moves import Move


@dataclass
class Counts:
    tries: int = 0
    crashes: int = 0
    heartbeats: int = 0
    """In thousands. Rules that ask the same question share its cost."""


class Statistics:
    def __init__(self) -> None:
        self.rules: defaultdict[str, Counts] = defaultdict(Counts)
        self.trials: list[tuple[Node, Move, Outcome]] = []

    def tried(self, node: Node, move: Move, outcome: Outcome) -> None:
        self.trials.append((node, move, outcome))
        counts = self.rules[move.rule]
        counts.tries += 1
        counts.crashes += outcome.tag == "crash"
        counts.heartbeats += outcome.heartbeats

    def asked(self, rules: Collection[str], heartbeats: int) -> None:
        for rule in rules:
            self.rules[rule].heartbeats += heartbeats // len(rules)

    @property
    def crashing(self) -> tuple[str, ...]:
        """The rules each of whose steps crashed Lean."""
        return tuple(name for name, each in self.rules.items() if 0 < each.crashes == each.tries)
