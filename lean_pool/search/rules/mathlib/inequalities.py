"""Inequalities that are not linear."""

import itertools

from lean_pool.search.moves import INTERPRETED, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import Raw
from messages.lean import GoalFacts

STRICT, WEAK = ("LT.lt", "GT.gt"), ("LE.le", "GE.ge")
ORDERS = (*WEAK, *STRICT)
ARITHMETIC = (*ORDERS, "Eq", "False")


@rule(tactics=["nlinarith"])
def squares(goal: GoalFacts, context: Context) -> Offers:
    """`nlinarith` with the squares of differences, and then of sums and of the unknowns."""
    if goal.head not in ARITHMETIC:
        return
    atoms = [x for x in goal.atoms if {"Mul", "Sub", "LE"} <= set(x.classes)]
    variables = [x for x in atoms if any(x.text == y.name for y in goal.values)]
    numbers = (variables or atoms)[-3:]
    pairs = [
        (a.text, b.text) for a, b in itertools.combinations(numbers, 2) if a.carrier == b.carrier
    ]
    differences = [f"({a} - {b})" for a, b in pairs]
    sums = [f"({a} + {b})" for a, b in pairs]
    alone = [term for x in numbers for term in (x.text, f"({x.text} - 1)")]
    for position, terms in enumerate(filter(None, (differences, differences + sums + alone))):
        tactic = Raw("nlinarith").given(f"sq_nonneg {term}" for term in terms)
        yield Move(tactic, 0.9 + 0.5 * position, budget=INTERPRETED)


@rule(tactics=["nlinarith"])
def products_of_bounds(goal: GoalFacts, context: Context) -> Offers:
    """`nlinarith` multiplies hypotheses in pairs itself, so a product as a hint gives triples."""
    if goal.head not in ARITHMETIC:
        return
    for lemma, fact, heads in (("mul_pos", "sub_pos", STRICT), ("mul_nonneg", "sub_nonneg", WEAK)):
        bounds = [f"({fact}.2 {x.name})" for x in goal.hypotheses[::-1] if x.head in heads][:3]
        if products := [f"{lemma} {a} {b}" for a, b in itertools.combinations(bounds, 2)]:
            yield Move(Raw("nlinarith").given(products), 1.5, budget=INTERPRETED)


@rule(tactics=["gcongr"])
def gcongr(goal: GoalFacts, context: Context) -> Offers:
    if goal.head in ORDERS and not context.is_after(gcongr, within=3):
        yield Move(Raw("gcongr"), 0.7, 0.4, Effect.CHANGES, INTERPRETED)
