"""Equations, normal forms and casts."""

from collections.abc import Callable, Sequence

from lean_pool.search.algebra.answers import Consequence
from lean_pool.search.moves import DECIDING, INTERPRETED, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, Question, Rule, rule
from lean_pool.search.rules.mathlib import shapes
from lean_pool.search.rules.mathlib.shapes import PRODUCTS, computes_in
from lean_pool.search.sources.solvers import Solver
from lean_pool.search.tactics import Grind, Raw, Simp, Tactic, steps
from messages.lean import NO_HEAD, GoalFacts


def _has_equations(goal: GoalFacts, context: Context) -> bool:
    is_usable = "linear_combination" not in context.lacking and computes_in(goal, "Add", "Mul")
    return is_usable and any(x.head in ("Eq", "And") for x in goal.hypotheses)


def _combining(goal: GoalFacts, context: Context, found: Sequence[str]) -> Offers:
    for term in found:
        yield Move(Raw("linear_combination", term), 0.0, budget=INTERPRETED)


@rule(tactics=["linear_combination x"], facts=["terms"])
def linear_combination(goal: GoalFacts, context: Context) -> Offers:
    if goal.head == "Eq" and _has_equations(goal, context):
        cost = 0.02 if context.path.last is Effect.STATES_FACT else 0.45
        yield Question(Solver[str]("combinations"), cost, _combining)


def _by_factors(count: int) -> Tactic:
    if count == 2:
        return Raw("obtain", "hx | hx := mul_eq_zero.1 hx")
    pattern = "(" * (count - 2) + "hx | hx" + ") | hx" * (count - 2)
    return steps(
        Simp(only=True, at="hx", lemmas=("mul_eq_zero",)), Raw("obtain", f"{pattern} := hx")
    )


def _stating(goal: GoalFacts, context: Context, found: Sequence[Consequence]) -> Offers:
    for position, each in enumerate(found[:3]):
        uses = [_by_factors(each.factors)] if each.factors > 1 else []
        uses += [Raw("subst", "hx")] if each.is_variable else []
        uses += [Raw("norm_cast", at="hx")] if each.is_cast else []
        following = tuple(Move(use, 0.0, 0.0, Effect.CHANGES) for use in uses)
        tactic, toll = Raw("have", f"hx : {each.claim} := ?_"), 0.15 + rank_cost(position)
        yield Move(tactic, 0.0, toll, Effect.STATES_FACT, next_moves=(following,))


@rule(tactics=["linear_combination x"], facts=["terms"])
def solve_equations(goal: GoalFacts, context: Context) -> Offers:
    """State the value that the hypotheses give an unknown, or a product that they make 0."""
    if _has_equations(goal, context) and context.path.last is not Effect.STATES_FACT:
        yield Question(Solver[Consequence]("values"), 0.5, _stating)


@rule(tactics=["exact_mod_cast x"])
def exact_mod_cast(goal: GoalFacts, context: Context) -> Offers:
    for x in goal.hypotheses[::-1][:3] if goal.casts else ():
        yield Move(Raw("exact_mod_cast", x.name), 0.7, budget=INTERPRETED)


def _normal_form(name: str, cost: float, toll: float, suits: Callable[[GoalFacts], bool]) -> Rule:
    """In the target, and everywhere. A normal form is reached once."""

    def moves(goal: GoalFacts, context: Context) -> Offers:
        if context.is_after(made, within=3) or not suits(goal):
            return
        lemmas = goal.for_simp(goal.own_definitions) if name == "norm_num" else ()
        for place in ("", "*") if goal.hypotheses else ("",):
            tactic, is_quick = Raw(name, at=place, lemmas=lemmas), cost < 0.5 and not place
            yield Move(tactic, cost, toll, Effect.CHANGES, INTERPRETED, is_quick=is_quick)

    made = Rule(name, moves, tactics=(name,))
    return made


def _is_polynomial(goal: GoalFacts) -> bool:
    return computes_in(goal, "Add", "Mul") and shapes.mentions(goal, *PRODUCTS, "HSub.hSub")


def _is_in_naturals(goal: GoalFacts) -> bool:
    return [name for name, _ in goal.algebras] == ["Nat"] and shapes.mentions(goal, *PRODUCTS)


def _has_numbers(goal: GoalFacts) -> bool:
    """In a ring that is a variable, `norm_num` only repeats `simp`, unless it has fractions."""
    is_concrete = not goal.algebras or any(name != NO_HEAD for name, _ in goal.algebras)
    return computes_in(goal, "Add", "Mul") and (is_concrete or shapes.has_fractions(goal))


norm_num = _normal_form("norm_num", 0.35, 0.5, _has_numbers)
field_simp = _normal_form("field_simp", 0.4, 0.15, shapes.has_fractions)
ring_nf = _normal_form("ring_nf", 0.8, 0.6, _is_polynomial)
push_cast = _normal_form("push_cast", 0.25, 0.05, lambda goal: goal.casts)
norm_cast = _normal_form("norm_cast", 0.6, 0.4, lambda goal: goal.casts)
zify = _normal_form("zify", 1.1, 0.5, _is_in_naturals)


@rule(tactics=["norm_num"])
def use_defining_equations(goal: GoalFacts, context: Context) -> Offers:
    """A hypothesis such as `∀ x, f x = …` defines a function."""
    names = [x.name for x in goal.hypotheses if x.head == "forall"]
    is_usable = "norm_num" not in context.lacking and computes_in(goal, "Add", "Mul")
    if names and is_usable and not context.uses_of(use_defining_equations):
        others = [x.name for x in goal.hypotheses if x.name not in names]
        place = " ".join([*others, "⊢"]) if others else ""
        yield Move(Simp(only=True, at=place).given(names), 0.1, 0.05, Effect.CHANGES)
        yield Move(Raw("norm_num", at=place).given(names), 0.5, 0.3, Effect.CHANGES, INTERPRETED)


@rule(tactics=["norm_num"], facts=["symbols"])
def special_values(goal: GoalFacts, context: Context) -> Offers:
    """See what a hypothesis about all numbers says of the first few."""
    is_usable = "norm_num" not in context.lacking and computes_in(goal, "Add", "Mul")
    if is_usable and max(goal.numerals, default=0) > 1 and not context.uses_of(special_values):
        for x in [x for x in goal.hypotheses if x.head == "forall"][-2:]:
            facts = {f"{x.name}_{n}": f"{x.name} {n}" for n in range(3)}
            stated = (Raw("have", f"{name} := {term}") for name, term in facts.items())
            tactic = steps(*stated, Raw("norm_num", at=" ".join(facts)))
            yield Move(tactic, 0.5, 0.15, Effect.TRANSLATES, INTERPRETED)
            yield Move(steps(tactic, Grind()), 0.55, budget=INTERPRETED)


@rule(tactics=["field_simp", "ring_nf"], facts=["symbols"])
def prepared_arithmetic(goal: GoalFacts, context: Context) -> Offers:
    """Clear the denominators for `ring`, or multiply out for `omega`. Inductions often need it."""
    is_step = context.path.last is Effect.TRANSLATES and Effect.INDUCTS in context.path
    cost = 0.05 if is_step else 0.5
    if goal.head == "Eq" and shapes.has_fractions(goal):
        casts = [Raw("push_cast")] if goal.casts else []
        yield Move(steps(*casts, Raw("field_simp"), Raw("ring")), cost, budget=DECIDING)
    if _is_in_naturals(goal) and shapes.mentions(
        goal, "HSub.hSub", "HDiv.hDiv", "Dvd.dvd", "HMod.hMod"
    ):
        expand = Raw("ring_nf", at="*" if goal.hypotheses else "")
        yield Move(steps(expand, Raw("omega")), cost, budget=DECIDING)
