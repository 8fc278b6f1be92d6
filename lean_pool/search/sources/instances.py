"""A goal's general facts, and some lemmas, at the goal's own terms."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from lean_pool.backend.goals import Goal
from lean_pool.backend.screen import Screen
from lean_pool.backend.terms import Instance
from lean_pool.search.rule import Context

# For a premise that is no hypothesis.
TACTICS = ("simp", "omega", "positivity")


@dataclass(frozen=True)
class Instances:
    lemmas: tuple[str, ...]

    def work(self, screen: Screen, goal: Goal, context: Context) -> None:
        return None

    def ask(self, screen: Screen, goal: Goal, context: Context) -> Sequence[Instance]:
        tactics = [name for name in TACTICS if name not in context.lacking]
        ask = functools.partial(screen.instances, goal, self.lemmas, tactics)
        return screen.remembered(goal, self, ask)
