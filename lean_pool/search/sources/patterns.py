"""Whether a goal's target has a term of some pattern, such as `_ ≤ _`."""

from dataclasses import dataclass

from lean_pool.backend.goals import Goal, Trial
from lean_pool.backend.screen import Screen
from lean_pool.search.rule import Context

HEARTBEATS = 500


@dataclass(frozen=True)
class Fits:
    pattern: str

    @property
    def tactic(self) -> str:
        return f"conv => pattern ({self.pattern})"

    def work(self, screen: Screen, goal: Goal, context: Context) -> Trial:
        return Trial(goal, self.tactic, HEARTBEATS, keep=False)

    def ask(self, screen: Screen, goal: Goal, context: Context) -> bool:
        trial = self.work(screen, goal, context)
        outcome = screen.attempt([trial]).get(trial)
        return outcome is not None and outcome.tag is None
