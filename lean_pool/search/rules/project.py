"""The tactics that a project names in its `proofhive.toml`."""

from lean_pool.search.moves import TYPED_BEATS, Budget, Effect, Move
from lean_pool.search.rule import Context, Offers, Question, Rule
from lean_pool.search.sources.patterns import Fits
from lean_pool.search.tactics import Written
from messages.lean import GoalFacts
from messages.settings import ProjectRule

# Such a tactic is interpreted, and often does a whole proof's work.
BUDGET = Budget(TYPED_BEATS, share=4)


def project_rule(declared: ProjectRule) -> Rule:
    """One that comes with a pattern is all the more likely to serve where that fits."""
    tactic = Written(declared.tactic)

    def if_fitting(goal: GoalFacts, context: Context, fits: bool) -> Offers:
        if fits:
            yield Move(tactic, 0.02, 0.05, Effect.CHANGES, BUDGET)

    def moves(goal: GoalFacts, context: Context) -> Offers:
        if declared.goal:
            yield Question(Fits(declared.goal), 0.02, if_fitting)
        else:
            yield Move(tactic, 0.1, 0.2, Effect.CHANGES, BUDGET, is_quick=True)

    return Rule(declared.tactic, moves)


def syntax_of(declared: ProjectRule) -> list[str]:
    """The tactics that Lean must be able to read for the rule to work."""
    return [declared.tactic, *([Fits(declared.goal).tactic] if declared.goal else [])]
