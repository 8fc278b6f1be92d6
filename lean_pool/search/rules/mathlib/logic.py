"""Negations, and finitely many cases."""

from lean_pool.search.moves import INTERPRETED, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.mathlib.inequalities import ORDERS
from lean_pool.search.tactics import Raw
from messages.lean import GoalFacts


def _step(tactic: Raw, cost: float, toll: float) -> Move:
    return Move(tactic, cost, toll, Effect.CHANGES, INTERPRETED)


@rule(tactics=["push_neg"])
def push_neg(goal: GoalFacts, context: Context) -> Offers:
    if not context.is_after(push_neg, within=3):
        yield _step(Raw("push_neg", at="*" if goal.hypotheses else ""), 0.9, 0.3)


@rule(tactics=["by_contra x"])
def by_contra(goal: GoalFacts, context: Context) -> Offers:
    is_direct = goal.head in ("False", "forall", "Not", "Ne", "And", "Iff")
    if not (is_direct or context.is_after(by_contra, within=3)):
        yield _step(Raw("by_contra", "hn"), 1.3, 0.8)


@rule(tactics=["interval_cases x"])
def interval_cases(goal: GoalFacts, context: Context) -> Offers:
    is_bounded = any(x.head in ORDERS for x in goal.hypotheses)
    if is_bounded and not context.is_after(interval_cases, within=3):
        for x in (x for x in goal.values if x.in_target and x.head in ("Nat", "Int")):
            yield _step(Raw("interval_cases", x.name), 0.8, 0.2)


@rule(tactics=["fin_cases x"])
def fin_cases(goal: GoalFacts, context: Context) -> Offers:
    if context.is_after(fin_cases, within=3):
        return
    for x in (x for x in goal.values if x.in_target and x.head in ("Fin", "ZMod")):
        yield _step(Raw("fin_cases", x.name), 0.7, 0.2)
    for x in [x for x in goal.hypotheses[::-1] if x.head == "Membership.mem"][:2]:
        yield _step(Raw("fin_cases", x.name), 0.9, 0.3)
