"""Inequalities that are not linear."""

from collections.abc import Sequence

from lean_pool.search.algebra.answers import Certificate
from lean_pool.search.moves import INTERPRETED, Effect, Move
from lean_pool.search.rule import Context, Offers, Question, rule
from lean_pool.search.rules.mathlib import shapes
from lean_pool.search.rules.mathlib.shapes import ORDERS, PRODUCTS
from lean_pool.search.sources.solvers import Solver
from lean_pool.search.tactics import OnAll, Raw, Simp, steps
from messages.lean import GoalFacts

CHECKERS = ("linarith", "nlinarith")
ABSOLUTE_VALUES = ("abs_le", "abs_lt", "le_abs", "lt_abs", "abs_eq_max_neg")


def _checking(goal: GoalFacts, context: Context, found: Sequence[Certificate]) -> Offers:
    """`linarith` is enough, unless it reads a quotient or a cast otherwise than the solver did."""
    for each in found:
        opening = [Raw("by_contra!", each.negation)] if each.negation else []
        opening += [Raw("zify", at="*")] if each.is_cast else []
        plain, slow = (steps(*opening, Raw(name, lemmas=each.hints)) for name in CHECKERS)
        otherwise = Move(slow, 0.8, budget=INTERPRETED)
        yield Move(plain, 0.0, budget=INTERPRETED.long(), otherwise=otherwise)


@rule(tactics=["linarith"], facts=["terms"])
def sum_of_squares(goal: GoalFacts, context: Context) -> Offers:
    """A solver finds the squares and the products that make the goal a linear one."""
    is_polynomial = shapes.computes_in(goal, "Add", "Mul", "LE") and shapes.mentions(
        goal, *PRODUCTS
    )
    if goal.head in shapes.ARITHMETIC and is_polynomial and "linarith" not in context.lacking:
        is_claim = Effect.STATES_FACT in context.path.effects[-2:]
        cost = 0.9 if goal.head not in ORDERS else 0.1 if is_claim else 0.4
        cost += 0.5 if goal.casts and not context.path else 0
        yield Question(Solver[Certificate]("certificates"), cost, _checking)


@rule(tactics=["gcongr"])
def gcongr(goal: GoalFacts, context: Context) -> Offers:
    if goal.head in (*ORDERS, "HasSubset.Subset") and not context.is_after(gcongr, within=3):
        cost = 0.4 if goal.congruent else 1.0
        yield Move(Raw("gcongr"), cost, 0.4, Effect.GUESSES, INTERPRETED, is_quick=goal.congruent)


@rule(lemmas=ABSOLUTE_VALUES, facts=["symbols"])
def absolute_values(goal: GoalFacts, context: Context) -> Offers:
    """Say what a comparison with one means, or else take the cases of its sign."""
    if "abs" in goal.symbols and (lemmas := context.present(ABSOLUTE_VALUES)):
        yield Move(Simp(only=True, asks=True, at="*").given(lemmas[:-1]), 0.4, 0.2, Effect.CHANGES)
        tactic = Simp(only=True, at="*").given(lemmas[-1:], ["max_def"])
        cases = Raw("split_ifs", at="*")
        yield Move(steps(tactic, cases), 0.45, 0.15, Effect.TRANSLATES, INTERPRETED)
        if shapes.is_linear_arithmetic(goal) and shapes.mentions(goal, *PRODUCTS):
            yield Move(steps(tactic, OnAll(cases, Raw("nlinarith"))), 0.65, budget=INTERPRETED)
