"""Whole numbers: finitely many cases, bounds and remainders."""

import itertools
from collections.abc import Iterator, Sequence

from lean_pool.search.algebra.answers import Bound
from lean_pool.search.moves import INTERPRETED, USUAL, Budget, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, Question, rule
from lean_pool.search.rules.mathlib import shapes
from lean_pool.search.rules.mathlib.shapes import ORDERS
from lean_pool.search.sources.solvers import Solver
from lean_pool.search.tactics import OnAll, Raw, Simp, Tactic, steps
from messages.lean import GoalFacts, Local

REMAINDERS = {
    "Nat": ("Nat.pow_mod", "Nat.mul_mod", "Nat.add_mod", "Nat.ModEq", "Nat.dvd_iff_mod_eq_zero"),
    "Int": (
        "pow_succ", "Int.mul_emod", "Int.add_emod", "Int.sub_emod", "Int.ModEq",
        "Int.dvd_iff_emod_eq_zero",
    ),
}  # fmt: skip
MAX_MODULUS = 24
EVERY_CASE = Budget(50_000, share=10)


def _numbers(goal: GoalFacts) -> list[Local]:
    spoken = {name for x in goal.hypotheses for name in x.mentions}
    return [
        x for x in goal.values if x.head in ("Nat", "Int") and (x.in_target or x.name in spoken)
    ]


def _with_each_case(cases: Tactic, cost: float) -> Iterator[Move]:
    """There are often too many cases to search each."""
    for position, closer in enumerate((Raw("omega"), Simp(all=True), Raw("norm_num", at="*"))):
        tactic = OnAll(cases, closer, may_fail=not position)
        yield Move(tactic, cost + 0.3 * position, 0.3, Effect.CHANGES, EVERY_CASE)


@rule(tactics=["interval_cases x"])
def interval_cases(goal: GoalFacts, context: Context) -> Offers:
    bounded = {name for x in goal.hypotheses if x.head in (*ORDERS, "And") for name in x.mentions}
    for x in _numbers(goal):
        if x.name in bounded or not goal.symbols:
            yield from _with_each_case(Raw("interval_cases", x.name), 0.6)


def _bounding(goal: GoalFacts, context: Context, found: Sequence[Bound]) -> Offers:
    for position, each in enumerate(found):
        cases: Tactic = Raw("interval_cases", each.variable)
        openings: tuple[Move, ...] = ()
        if "∧" in each.claim:
            cases = steps(Raw("obtain", "⟨hl, hu⟩ := hb"), cases)
            openings = (Move(Raw("constructor"), 0.0, 0.0, Effect.DIVIDES),)
        tactic = Raw("have", f"hb : {each.claim} := ?_")
        following = tuple(_with_each_case(cases, 0.0))
        yield Move(
            tactic,
            0.0,
            0.1 + rank_cost(position),
            Effect.STATES_FACT,
            next_moves=(following, openings),
        )


@rule(tactics=["interval_cases x"], facts=["terms"])
def bound_variable(goal: GoalFacts, context: Context) -> Offers:
    """State a bound that the hypotheses seem to give, and take each case below it."""
    is_new = (
        Effect.STATES_FACT not in context.path.effects[-2:] and context.uses_of(bound_variable) < 2
    )
    if (
        is_new
        and "interval_cases" not in context.lacking
        and goal.hypotheses
        and _numbers(goal)
        and shapes.mentions(goal, *shapes.PRODUCTS)
    ):
        yield Question(Solver[Bound]("bounds"), 0.55, _bounding)


@rule(tactics=["interval_cases x"], lemmas=itertools.chain(*REMAINDERS.values()), facts=["symbols"])
def remainders(goal: GoalFacts, context: Context) -> Offers:
    """Take each remainder of a variable, and reduce powers and products by the modulus."""
    moduli = [n for n in goal.moduli if 1 < n <= MAX_MODULUS]
    if context.uses_of(remainders) > 1 or not shapes.mentions(goal, *shapes.PRODUCTS):
        return
    for x in _numbers(goal)[:2] if moduli else ():
        modulus, lemmas = moduli[0], context.present(REMAINDERS[x.head])
        rest = f"{x.name} % {modulus}"
        bounds = [f"{rest} < {modulus}", *([f"0 ≤ {rest}"] if x.head == "Int" else [])]
        stated = [Raw("have", f": {bound} := by omega") for bound in bounds]
        cases = Raw("interval_cases", f"hr : {rest}")
        place = " ".join([*(h.name for h in goal.hypotheses if x.name in h.mentions), "⊢"])
        simp = Simp(at="" if place == "⊢" else place).given(lemmas, ["hr"])
        yield Move(steps(*stated, OnAll(cases, simp)), 0.6, 0.3, Effect.CHANGES, INTERPRETED)
    if moduli and not _numbers(goal):
        yield Move(Raw("norm_num", lemmas=REMAINDERS["Nat"][:3]), 0.6, budget=INTERPRETED)


@rule(tactics=["norm_num"])
def compute(goal: GoalFacts, context: Context) -> Offers:
    """The kernel computes much further than `decide` does by itself."""
    is_closed = not any(x.in_target for x in goal.locals) and goal.head != "False"
    if is_closed and "norm_num" not in context.lacking:
        yield Move(Raw("decide", "+kernel"), 0.6, budget=USUAL.up_to(2000))


@rule(tactics=["fin_cases x"])
def fin_cases(goal: GoalFacts, context: Context) -> Offers:
    if context.is_after(fin_cases, within=3):
        return
    for x in (x for x in goal.values if x.in_target and x.head in ("Fin", "ZMod")):
        yield Move(Raw("fin_cases", x.name), 0.7, 0.2, Effect.CHANGES, INTERPRETED)
        yield Move(Raw("decide", "+revert"), 0.6)
    for x in [x for x in goal.hypotheses[::-1] if x.head == "Membership.mem"][:2]:
        if shapes.mentions(goal, "Insert.insert", "Finset.range", "Finset.Icc", "List.cons"):
            yield Move(Raw("fin_cases", x.name), 0.9, 0.3, Effect.CHANGES, INTERPRETED)
