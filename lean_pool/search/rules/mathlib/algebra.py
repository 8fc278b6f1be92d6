"""Equations, normal forms and casts."""

import itertools

from lean_pool.search.moves import INTERPRETED, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, Rule, rule
from lean_pool.search.tactics import Raw
from messages.lean import GoalFacts


@rule(tactics=["linear_combination x"])
def linear_combination(goal: GoalFacts, context: Context) -> Offers:
    if goal.head != "Eq":
        return
    equations = [x.name for x in goal.hypotheses[::-1] if x.head == "Eq"][:3]
    terms = [sign + name for name in equations for sign in ("", "-")]
    for a, b in itertools.combinations(equations, 2):
        terms += [f"{a} + {b}", f"{a} - {b}", f"{b} - {a}"]
    for position, term in enumerate(terms):
        yield Move(Raw("linear_combination", term), 0.8 + rank_cost(position), budget=INTERPRETED)


@rule(tactics=["exact_mod_cast x"])
def exact_mod_cast(goal: GoalFacts, context: Context) -> Offers:
    for x in goal.hypotheses[::-1][:3] if goal.casts else ():
        yield Move(Raw("exact_mod_cast", x.name), 0.7, budget=INTERPRETED)


def _normal_form(name: str, cost: float, toll: float, *, for_casts: bool = False) -> Rule:
    """In the target, and everywhere. A normal form is reached once."""

    def moves(goal: GoalFacts, context: Context) -> Offers:
        if context.is_after(made, within=3) or (for_casts and not goal.casts):
            return
        lemmas = goal.own_definitions if name == "norm_num" else ()
        for place in ("", "*") if goal.hypotheses else ("",):
            yield Move(Raw(name, at=place, lemmas=lemmas), cost, toll, Effect.CHANGES, INTERPRETED)

    made = Rule(name, moves, tactics=(name,))
    return made


norm_num = _normal_form("norm_num", 0.6, 0.5)
field_simp = _normal_form("field_simp", 0.7, 0.3)
ring_nf = _normal_form("ring_nf", 0.8, 0.6)
push_cast = _normal_form("push_cast", 0.6, 0.4, for_casts=True)
norm_cast = _normal_form("norm_cast", 0.6, 0.4, for_casts=True)
