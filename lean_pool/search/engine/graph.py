"""The goals of a search, the steps between them, and the tasks in its queue. Pure."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from lean_pool.backend.goals import Goal, Outcome, Trial
from lean_pool.search.moves import Effect, Move, Path
from lean_pool.search.proof.script import Script
from lean_pool.search.rule import Question, Source
from messages.lean import GoalFacts

# Once `simp` has changed a goal, the search would rather go on from there.
SIMPLIFIED_COST = 0.6
# Likewise at the hole's own goal, once the project's definitions have been unfolded in it.
EXPOSED_COST = 0.7


@dataclass(eq=False)
class Node:
    goal: Goal
    path: Path
    ancestors: frozenset[int]
    only: tuple[Move, ...] = ()
    """The moves to try, if the step that led here settles that."""
    cost: float = math.inf
    facts: GoalFacts | None = None
    answers: dict[Source[Any], Any] = field(default_factory=dict)
    script: Script | None = None
    parents: list["Edge"] = field(default_factory=list)
    edges: list["Edge"] = field(default_factory=list)
    tried: set[tuple[str, int]] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)
    """The tactics that more heartbeats would make no difference to."""
    spent: int = 0
    wasted: Counter[str] = field(default_factory=Counter)
    """By family of moves, the heartbeats of its failures here."""
    simplified: bool = False
    is_exposed: bool = False
    is_heavy: bool = False
    """A `simp` that did end took long here, or at a goal above."""
    is_false: bool = False
    guesses: tuple[Move, ...] = ()
    """Lemmas that passed their tests and may be stated here. Proving one moves the rest on."""

    def has_tried(self, trial: Trial) -> bool:
        return trial.tactic in self.settled or (trial.tactic, trial.heartbeats) in self.tried

    def weariness(self, more_spent: int = 0) -> float:
        """What its remaining moves cost beyond their own, given how those before them went."""
        if not self.path:
            return EXPOSED_COST * self.is_exposed
        return 0.3 * math.log1p((self.spent + more_spent) / 600) + SIMPLIFIED_COST * self.simplified

    @property
    def is_wanted(self) -> bool:
        """Whether a proof of it could still help with the hole's own goal."""
        seen, todo = {self}, [self]
        while todo:
            if (current := todo.pop()).script or current.is_false:
                continue
            if not current.path:
                return True
            parents = {edge.parent for edge in current.parents} - seen
            seen |= parents
            todo += parents
        return False


@dataclass(eq=False)
class Edge:
    """A step that turned a goal into others."""

    parent: Node
    step: Script
    """As yet without the proofs of those."""
    outcome: Outcome
    children: list[Node]
    cost: float
    is_long_shot: bool

    @property
    def states_guess(self) -> bool:
        """Then the guess is proved first, since most guesses turn out not to be needed."""
        return self.step.effect is Effect.STATES_LEMMA


@dataclass(frozen=True)
class Expansion:
    """The task of asking each rule for its moves."""


@dataclass(frozen=True)
class Inquiry:
    """The task of asking a source, for all the rules that wait for it at one cost."""

    source: Source[Any]
    questions: list[tuple[str, Question[Any]]]


Task = Move | Expansion | Inquiry
Entry = tuple[float, int, float, Node, Task]
"""In the queue: a cost, a number that breaks ties, the weariness in that cost, and a task."""
