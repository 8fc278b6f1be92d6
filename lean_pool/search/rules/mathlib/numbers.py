"""Whole numbers: finitely many cases, bounds and remainders."""

import itertools
from collections.abc import Iterator, Sequence

from lean_pool.search.algebra.answers import Bound
from lean_pool.search.moves import INTERPRETED, USUAL, Budget, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, Question, rule
from lean_pool.search.rules.induction import induction_on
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
COMPUTING = Budget(2000, share=2)
# How far the members of a set are looked for, at least and at most.
SMALL_SET, LARGE_SET = 50, 2000
COUNTING = ("Finset.range", "Finset.Icc", "Finset.Ico", "Nat.factorial")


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
    if "norm_num" in context.lacking:
        return
    if not any(x.in_target for x in goal.locals) and goal.head != "False":
        yield Move(Raw("decide", "+kernel"), 0.2, budget=USUAL.up_to(2000))
    is_bounded = any(x.head in ("LT.lt", "LE.le") for x in goal.hypotheses)
    if is_bounded and [x.head for x in goal.values] == ["Nat"]:
        yield Move(Raw("decide", "+revert +kernel"), 0.5, budget=USUAL.up_to(1000))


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


@rule(tactics=["norm_num"], lemmas=["Finset.filter_mem_eq_inter"], facts=["symbols"])
def listed_set(goal: GoalFacts, context: Context) -> Offers:
    """A set of numbers that is given by `∀ n, n ∈ S ↔ …` is bounded, and then computed."""
    if not context.present(["Finset.filter_mem_eq_inter"]) or context.uses_of(listed_set):
        return
    sets = [x.name for x in goal.values if x.head == "Finset" and x.in_target]
    size = max([SMALL_SET, *(n + 1 for n in goal.numerals if n <= LARGE_SET)])
    ranges = {"Nat": f"Finset.range {size}", "Int": f"Finset.Icc (-{size}) {size}"}
    for name, h in itertools.product(sets, goal.hypotheses):
        if h.head != "forall" or h.mentions != (name,):
            continue
        listing = Raw("rw", lemmas=("← Finset.inter_eq_right.2 hs", "← Finset.filter_mem_eq_inter"))
        computing = steps(listing, Simp(only=True).given([h.name]), Raw("decide", "+kernel"))
        members = Simp(only=True, asks=True, at="hx ⊢")
        opening = steps(
            Raw("intro", "x hx"), members.given([h.name, "Finset.mem_range", "Finset.mem_Icc"])
        )
        following = (
            (Move(computing, 0.0, budget=COMPUTING),),
            (Move(opening, 0.0, 0.0, Effect.TRANSLATES),),
        )
        for numbers in (ranges[type] for type in ranges if type in goal.symbols):
            tactic = Raw("have", f"hs : {name} ⊆ {numbers} := ?_")
            yield Move(tactic, 0.25, 0.1, Effect.STATES_FACT, next_moves=following)


@rule(tactics=["norm_num"], facts=["symbols"])
def induction_on_number(goal: GoalFacts, context: Context) -> Offers:
    """Where it counts the terms of a sum or the factors of a power, from its lower bound."""
    counts = goal.powers or shapes.target_mentions(goal, *COUNTING)
    is_start = context.path.has_only(Effect.INTRODUCES, Effect.USES_HYPOTHESIS)
    if not (counts and is_start and goal.numerals) or "norm_num" in context.lacking:
        return
    for x in [x for x in goal.values if x.head == "Nat" and x.in_target][:2]:
        about = [h for h in goal.hypotheses if x.name in h.mentions]
        if not about:
            yield Move(induction_on(x.name), 0.3, 0.15, Effect.INDUCTS)
        elif len(about) == 1 and about[0].head in ORDERS:
            tactic = Raw("induction", f"{x.name}, {about[0].name} using Nat.le_induction")
            yield Move(tactic, 0.3, 0.15, Effect.INDUCTS)
