"""Runs a solver of `search/algebra/` on a goal's equations and inequalities."""

import importlib
from dataclasses import dataclass
from typing import Generic, TypeVar

from lean_pool.backend.goals import Goal
from lean_pool.backend.screen import Screen
from lean_pool.search.rule import Context

AnswerT = TypeVar("AnswerT")
# The solvers count their work in entries of a matrix. So many take as long as 1,000 heartbeats.
ENTRIES_PER_BEAT = 40


@dataclass(frozen=True)
class Solver(Generic[AnswerT]):
    """A solver is the function `solve` of its module, which is slow to import."""

    module: str

    def work(self, screen: Screen, goal: Goal, context: Context) -> None:
        return None

    def ask(self, screen: Screen, goal: Goal, context: Context) -> list[AnswerT]:
        def solve() -> list[AnswerT]:
            from lean_pool.search.algebra.polynomials import System

            if not (system := System.of(screen.arithmetic(goal))):
                return []
            found = list(
                importlib.import_module(f"lean_pool.search.algebra.{self.module}").solve(system)
            )
            screen.heartbeats += system.entries // ENTRIES_PER_BEAT
            return found

        return screen.remembered(goal, self, solve)
