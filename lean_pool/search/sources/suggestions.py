"""The steps that the native worker works out, mostly by running definitions on small values."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from lean_pool.backend.goals import Goal
from lean_pool.backend.questions import Suggesting, Suggestion, SuggestionsFor, Work
from lean_pool.backend.screen import Screen
from lean_pool.search.rule import Context


@dataclass(frozen=True)
class Suggestions:
    method: Suggesting
    heartbeats: int = 100_000
    lemmas: tuple[str, ...] = ()

    def _wanted(self, goal: Goal, context: Context) -> SuggestionsFor:
        return SuggestionsFor(goal, self.method, self.lemmas, context.path.hidden, self.heartbeats)

    def work(self, screen: Screen, goal: Goal, context: Context) -> Work | None:
        is_known = screen.remembers(goal, (self, context.path.hidden))
        return None if is_known else self._wanted(goal, context)

    def ask(self, screen: Screen, goal: Goal, context: Context) -> Sequence[Suggestion]:
        ask = functools.partial(screen.suggestions, self._wanted(goal, context))
        return screen.remembered(goal, (self, context.path.hidden), ask)
