"""The goals of a search, and the steps between them. Pure."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from lean_pool.backend.screen import Goal, Outcome, Suggestion, Work
from lean_pool.search.moves import Move, Path
from lean_pool.search.script import Script
from messages.lean import Shape

# Once `simp` has changed a goal, the search would rather go on from there.
SIMPLIFIED_COST = 0.6
# Likewise at the hole's own goal, once the project's definitions have been unfolded in it.
EXPOSED_COST = 0.7


@dataclass(eq=False)
class Node:
    goal: Goal
    path: Path
    ancestors: frozenset[int]
    cost: float = math.inf
    shape: Shape | None = None
    script: Script | None = None
    parents: list["Edge"] = field(default_factory=list)
    edges: list["Edge"] = field(default_factory=list)
    tried: set[tuple[str, int]] = field(default_factory=set)
    spent: int = 0
    wasted: Counter[str] = field(default_factory=Counter)
    """By family of moves, the heartbeats of its failures here."""
    simplified: bool = False
    is_exposed: bool = False
    is_heavy: bool = False
    """A `simp` that did end took long here, or at a goal above."""
    is_false: bool = False
    only: tuple[Move, ...] = ()
    """The moves to try, if the step that led here settles that."""
    guesses: tuple[Suggestion, ...] = ()
    """Lemmas that passed their tests and may be stated here. Proving one moves the rest on."""

    def weariness(self, more_spent: int = 0) -> float:
        """What its remaining moves cost beyond their own, given how those before them went."""
        if not self.path.kinds:
            return EXPOSED_COST * self.is_exposed
        return 0.3 * math.log1p((self.spent + more_spent) / 600) + SIMPLIFIED_COST * self.simplified

    @property
    def is_wanted(self) -> bool:
        """Whether a proof of it could still help with the hole's own goal."""
        seen, todo = {self}, [self]
        while todo:
            if (current := todo.pop()).script or current.is_false:
                continue
            if not current.path.kinds:
                return True
            parents = {edge.parent for edge in current.parents} - seen
            seen |= parents
            todo += parents
        return False


@dataclass(frozen=True)
class Later:
    """Moves that are worked out only when their turn comes."""

    moves: Callable[[Node], Iterable[Move]]
    work: Work | None = None
    """What Lean is asked for them, if a spare core could ask it."""


Entry = tuple[float, int, float, Node, Move | Later]
"""In the queue: a cost, a number that breaks ties, the weariness in that cost, and a task."""


@dataclass(eq=False)
class Edge:
    """A step that turned a goal into others."""

    parent: Node
    outcome: Outcome
    children: list[Node]
    cost: float
    kind: str

    @property
    def states_guess(self) -> bool:
        """Then the guess is proved first, since most guesses turn out not to be needed."""
        return self.kind == "have"

    @property
    def is_planned(self) -> bool:
        """Tests suggest that all of its goals hold, so their number is no bad sign."""
        return self.kind in ("have", "invariant", "round", "step", "use", "elimination")
