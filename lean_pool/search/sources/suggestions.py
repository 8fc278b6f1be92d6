"""The steps that the native worker finds by running a goal's definitions on small values."""

from collections.abc import Sequence
from dataclasses import dataclass

from lean_pool.backend.screen import Goal, Screen, Suggesting, Suggestion, SuggestionsFor, Work
from lean_pool.search.rule import Context


@dataclass(frozen=True)
class Suggestions:
    method: Suggesting

    def work(self, screen: Screen, goal: Goal, context: Context) -> Work | None:
        hidden = context.path.hidden
        is_known = (goal.key, self.method, hidden) in screen.memory.suggestions
        return None if is_known else SuggestionsFor(goal, self.method, hidden)

    def ask(self, screen: Screen, goal: Goal, context: Context) -> Sequence[Suggestion]:
        """An earlier search's answer is charged again, so that the outcome is the same."""
        known, before = screen.memory.suggestions, screen.heartbeats
        question = goal.key, self.method, context.path.hidden
        if question not in known:
            answer = screen.suggestions(goal, self.method, context.path.hidden)
            known[question] = answer, screen.heartbeats - before
        found, spent = known[question]
        screen.heartbeats = before + spent
        return found
