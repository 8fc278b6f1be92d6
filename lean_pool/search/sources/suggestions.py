"""The steps that the native worker finds by running a goal's definitions on small values."""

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

    def work(self, screen: Screen, goal: Goal, context: Context) -> Work | None:
        hidden = context.path.hidden
        is_known = screen.remembers(goal, (self, hidden))
        return None if is_known else SuggestionsFor(goal, self.method, hidden)

    def ask(self, screen: Screen, goal: Goal, context: Context) -> Sequence[Suggestion]:
        hidden = context.path.hidden
        ask = functools.partial(screen.suggestions, goal, self.method, hidden)
        return screen.remembered(goal, (self, hidden), ask)
