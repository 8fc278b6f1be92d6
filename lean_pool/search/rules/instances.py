"""Uses hypotheses and lemmas at the goal's own terms, and closes the gap that is left."""

import functools
import itertools
from collections.abc import Callable, Sequence

from lean_pool.backend.terms import Instance
from lean_pool.search.moves import INTERPRETED, MAIN_GRIND, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Moves, Offers, Question, rule
from lean_pool.search.rules.mathlib.shapes import ARITHMETIC, ORDERS, PRODUCTS, is_mathematics
from lean_pool.search.sources.instances import Instances
from lean_pool.search.sources.lemmas import with_lemmas
from lean_pool.search.tactics import Raw, Simp, Tactic, grind_for, have, steps
from messages.lean import GoalFacts, Lemma

LEMMAS = 12
COMPARISONS = ("Eq", *ORDERS)
# By a constant in the goal, what everyone knows of a term that has it.
STANDARD_FACTS = {
    "Finset.card": (
        "Finset.card_union_add_card_inter", "Finset.card_le_univ",
    ),
    "Finset.sum": ("Finset.add_sum_erase", "Finset.sum_add_sum_compl"),
    "abs": ("le_abs_self", "neg_abs_le", "abs_nonneg", "abs_add_le", "sq_abs"),
    "Real.sqrt": ("Real.sq_sqrt", "Real.sqrt_nonneg", "Real.sqrt_pos_of_pos"),
    "Real.exp": ("Real.exp_pos", "Real.add_one_le_exp"),
    "Real.log": ("Real.log_pos", "Real.log_le_sub_one_of_pos"),
    "Real.sin": (
        "Real.sin_sq_add_cos_sq", "Real.sin_le_one", "Real.neg_one_le_sin",
        "Real.sin_pos_of_pos_of_lt_pi",
    ),
    "Real.cos": ("Real.sin_sq_add_cos_sq", "Real.cos_le_one", "Real.neg_one_le_cos"),
    "Equiv.symm": ("Equiv.apply_symm_apply", "Equiv.symm_apply_apply"),
    "Int.floor": ("Int.floor_le", "Int.lt_floor_add_one"),
    "Int.ceil": ("Int.le_ceil", "Int.ceil_lt_add_one"),
    "Nat.gcd": ("Nat.gcd_mul_lcm", "Nat.gcd_dvd_left", "Nat.gcd_dvd_right"),
    "Nat.Prime": ("Nat.Prime.two_le", "Nat.Prime.eq_two_or_odd"),
    "Dvd.dvd": ("Nat.le_of_dvd",),
}  # fmt: skip
# Likewise of a constant itself.
CONSTANT_FACTS = {
    "Complex.I": ("Complex.I_sq",),
    "Real.pi": ("Real.two_le_pi", "Real.pi_le_four", "Real.pi_gt_three", "Real.pi_lt_four"),
}
# Those whose facts are worth noting before anything calls for them.
NOTED = ("Real.sqrt", "Real.exp", "Real.sin", "Real.cos", "Int.floor", "Int.ceil", "Equiv.symm")

InstanceMoves = Callable[[GoalFacts, Context, Sequence[Instance]], Offers]


def _cost(goal: GoalFacts, context: Context) -> float:
    """Finding them takes as long as a few tactics do. `grind` finds a program's by itself."""
    if is_mathematics(goal):
        return 0.6 if context.path else 0.4
    return 0.5 if not context.path else 1.4 if context.path.is_in_program else 1.2


def with_instances(moves: InstanceMoves) -> Moves:
    """For a rule that takes the instances, best first, as a third argument."""

    def answered(goal: GoalFacts, context: Context, found: Sequence[Instance]) -> Offers:
        return moves(goal, context, sorted(found, key=lambda x: -x.score - 0.5 * x.is_local))

    @with_lemmas
    @functools.wraps(moves)
    def asking(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
        standard = (name for symbol in goal.symbols for name in STANDARD_FACTS.get(symbol, ()))
        best = (lemma.name for lemma in lemmas[:LEMMAS])
        source = Instances(tuple(dict.fromkeys((*standard, *best))))
        yield Question(source, _cost(goal, context), answered)

    return asking


def _selections(found: Sequence[Instance]) -> list[tuple[str, ...]]:
    """The goal's own, the best few, and many."""
    proved = [each for each in found if each.term]
    own = [each for each in proved if each.is_local]
    laws = [each for each in own if each.head == "forall"][:6]
    groups = (own[:8] + laws, proved[:4], proved[:12])
    return list(
        dict.fromkeys(tuple(dict.fromkeys(x.term for x in group)) for group in groups if group)
    )


def _after(terms: Sequence[str], closer: Tactic) -> Tactic:
    return steps(*map(have, terms), closer)


@rule(tactics=["linarith", "nlinarith"], facts=["terms"])
@with_instances
def arithmetic_with_instances(
    goal: GoalFacts, context: Context, found: Sequence[Instance]
) -> Offers:
    if goal.head not in ARITHMETIC:
        return
    comparisons = [each for each in found if each.head in COMPARISONS]
    is_whole = any(name in ("Nat", "Int") for name, _ in goal.algebras) or not goal.algebras
    start = _cost(goal, context)
    for terms in _selections(comparisons)[-1:]:
        if is_whole:
            yield Move(_after(terms, Raw("omega")), start)
        yield Move(Raw("linarith", lemmas=terms), start + 0.05, budget=INTERPRETED)
    if any(name in goal.symbols for name in PRODUCTS):
        for terms in _selections(comparisons)[:2]:
            yield Move(Raw("nlinarith", lemmas=terms), start + 0.25, budget=INTERPRETED)


@rule(facts=["terms"])
@with_instances
def grind_with_instances(goal: GoalFacts, context: Context, found: Sequence[Instance]) -> Offers:
    """Or `simp_all`."""
    own = goal.definitions_without_lemmas
    for position, terms in enumerate(_selections(found)):
        cost = _cost(goal, context) + 0.1 + 0.15 * position
        yield Move(_after(terms, grind_for(goal, own)), cost, budget=MAIN_GRIND)
        yield Move(_after(terms, Simp(all=True).given(goal.for_simp(own))), cost + 0.2)


@rule(tactics=["convert x", "grw [x]"], facts=["terms"])
@with_instances
def near_instance(goal: GoalFacts, context: Context, found: Sequence[Instance]) -> Offers:
    """One that nearly says what the target does."""
    proved = [each for each in found if each.term and each.head != "forall"]
    own = goal.for_simp((*context.path.carried, *goal.definitions_without_lemmas))
    laws = [each.term for each in proved if each.is_local and " " not in each.term][:3]
    for position, each in enumerate(sorted(proved, key=lambda x: x.head != goal.head)[:8]):
        cost = _cost(goal, context) + 0.1 + rank_cost(position)
        listed = ", ".join((*own, *(law for law in laws if law != each.term), "*"))
        yield Move(Raw("simpa", f"using {each.term}"), cost)
        if own or goal.hypotheses:
            yield Move(Raw("simpa", f"[{listed}] using {each.term}"), cost + 0.3)
        if each.head == goal.head == "LE.le" and position < 4:
            for way in ("le_trans ({}) ?_", "le_trans ?_ ({})"):
                yield Move(Raw("refine", way.format(each.term)), cost - 0.2, cost, Effect.GUESSES)
            yield Move(Raw("grw", lemmas=(each.term,)), cost, cost, Effect.GUESSES, INTERPRETED)
        if each.head == goal.head and position < 3:
            convert = Raw("convert", f"{each.term} using 1")
            yield Move(convert, cost + 0.2, cost, Effect.GUESSES, INTERPRETED)


@rule(facts=["terms"])
@with_instances
def reason_forwards(goal: GoalFacts, context: Context, found: Sequence[Instance]) -> Offers:
    """Take the witness or the cases that a fact gives, or just note the fact."""
    if (again := context.uses_of(reason_forwards)) > 2:
        return
    start = _cost(goal, context) + 0.3 * again
    opened = [each for each in found if each.term and each.head in ("Exists", "Or", "And")]
    for position, each in enumerate(opened[:3]):
        pattern = {"Exists": "⟨w, hw⟩", "Or": "hc | hc", "And": "⟨hl, hr⟩"}[each.head]
        tactic = Raw("obtain", f"{pattern} := {each.term}")
        yield Move(tactic, start, start - 0.3 + rank_cost(position), Effect.CHANGES)
    # Rewriting can use an equation without its being noted first, so only the best one is.
    others = [x for x in found if x.term and x not in opened]
    others[1:] = [x for x in others[1:] if x.head not in ("Eq", "Iff")]
    for position, each in enumerate(others[:3]):
        yield Move(have(each.term), start + 0.3, start + 0.3 + rank_cost(position), Effect.CHANGES)


def _noting(goal: GoalFacts, context: Context, found: Sequence[Instance]) -> Offers:
    known = context.present(name for x in goal.symbols for name in CONSTANT_FACTS.get(x, ()))
    known += [each.term for each in found if each.term and not each.is_local][:8]
    if known:
        yield Move(steps(*map(have, known)), 0.15, 0.0, Effect.NOTES)


@rule(lemmas=itertools.chain(*CONSTANT_FACTS.values()), facts=["terms"])
def standard_facts(goal: GoalFacts, context: Context) -> Offers:
    """Note what everyone knows of its roots, sines and constants. The rest is often algebra."""
    if context.uses_of(standard_facts) or goal.head not in ARITHMETIC:
        return
    if names := [name for x in NOTED if x in goal.symbols for name in STANDARD_FACTS[x]]:
        yield Question(Instances(tuple(dict.fromkeys(names))), 0.3, _noting)
    else:
        yield from _noting(goal, context, ())


@rule(facts=["terms"])
@with_instances
def missing_condition(goal: GoalFacts, context: Context, found: Sequence[Instance]) -> Offers:
    """Split on the one premise that a near lemma lacks."""
    if context.uses_of(missing_condition) > 1:
        return
    for position, each in enumerate([x for x in found if x.missing and "∀" not in x.missing][:2]):
        cost = _cost(goal, context) + 0.2 + rank_cost(position)
        tactic = Raw("by_cases", f"hc : {each.missing}")
        yield Move(
            tactic, cost, cost - 0.3 * is_mathematics(goal), Effect.SPLITS, is_long_shot=True
        )
