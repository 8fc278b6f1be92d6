"""Negations, special cases and filters."""

import itertools
from collections.abc import Sequence

from lean_pool.search.moves import INTERPRETED, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.mathlib import shapes
from lean_pool.search.sources.lemmas import ask_for_lemmas
from lean_pool.search.tactics import Raw, Tactic, steps
from messages.lean import GoalFacts, Lemma

# By the class that a lemma needs, the lemma that splits on it.
ALTERNATIVES = {
    "Nontrivial": "subsingleton_or_nontrivial",
    "Nonempty": "isEmpty_or_nonempty",
    "Finite": "finite_or_infinite",
}
# By a variable's type, its special case.
SPECIAL_CASES = {
    "Set": "eq_empty_or_nonempty",
    "Finset": "eq_empty_or_nonempty",
    "Filter": "eq_or_neBot",
}
EVENTUALLY = ("Filter.Eventually", "Filter.EventuallyEq", "Filter.EventuallyLE")


def _step(tactic: Tactic, cost: float, toll: float) -> Move:
    return Move(tactic, cost, toll, Effect.CHANGES, INTERPRETED)


@rule(tactics=["push Not", "push_neg"])
def push_not(goal: GoalFacts, context: Context) -> Offers:
    """Mathlib has deprecated `push_neg` for `push Not`."""
    if shapes.mentions(goal, "Not") and not context.is_after(push_not, within=3):
        place, is_old = "*" if goal.hypotheses else "", "push" in context.lacking
        yield _step(Raw("push_neg", at=place) if is_old else Raw("push", "Not", place), 0.9, 0.3)


@rule(tactics=["by_contra! x", "contrapose! x"])
def by_contra(goal: GoalFacts, context: Context) -> Offers:
    is_direct = goal.head in ("False", "forall", "Not", "Ne", "And", "Iff")
    if not (is_direct or context.is_after(by_contra, within=3)):
        yield _step(Raw("by_contra!", "hn"), 1.1, 1.2 if goal.head == "Eq" else 0.7)
    if goal.head in ("Not", "Ne", "Exists", "LT.lt") and not context.uses_of(by_contra):
        for x in goal.hypotheses[-1:]:
            yield _step(Raw("contrapose!", x.name), 1.1, 0.7)


def _splitting(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    lacking = dict.fromkeys(lemma.lacks for lemma in lemmas[:10])
    for needed, _, subject in (each.partition(" ") for each in lacking):
        if needed in ALTERNATIVES:
            yield Move(Raw("cases", f"{ALTERNATIVES[needed]} {subject}"), 0.7, 0.5, Effect.SPLITS)


@rule(lemmas=ALTERNATIVES.values(), facts=["terms"])
def missing_instance(goal: GoalFacts, context: Context) -> Offers:
    """Split on the instance that a near lemma lacks."""
    if context.present(ALTERNATIVES.values()) and not context.uses_of(missing_instance):
        yield ask_for_lemmas(context, _splitting)


@rule(lemmas=["eq_or_ne"])
def special_case(goal: GoalFacts, context: Context) -> Offers:
    """Take 0, the empty set, or two variables being equal, as a case of its own."""
    if not context.present(["eq_or_ne"]) or context.uses_of(special_case):
        return
    used = [x for x in goal.values[::-1] if x.in_target and not x.is_type]
    splits = [f"{x.name}.{SPECIAL_CASES[x.head]}" for x in used if x.head in SPECIAL_CASES]
    plain = [x for x in used if x.head not in (*SPECIAL_CASES, "forall")]
    if shapes.target_mentions(goal, *shapes.PRODUCTS, *shapes.QUOTIENTS, "Dvd.dvd", "HMod.hMod"):
        splits += [f"eq_or_ne {x.name} 0" for x in plain[:3]]
    pairs = [
        (a, b)
        for at, b in enumerate(plain)
        for a in plain[at + 1 :]
        if (a.head, a.mentions) == (b.head, b.mentions)
    ]
    splits += [f"eq_or_ne {a.name} {b.name}" for a, b in pairs[:1]]
    for position, split in enumerate(splits):
        tactic = Raw("obtain", f"rfl | hc := {split}")
        yield Move(tactic, 1.0, 0.8 + rank_cost(position), Effect.SPLITS)
    if shapes.target_mentions(goal, "Max.max", "Min.min", "abs", "HSub.hSub"):
        for a, b in pairs[:1]:
            yield Move(
                Raw("obtain", f"hc | hc := le_total {a.name} {b.name}"), 1.0, 0.8, Effect.SPLITS
            )


@rule(tactics=["filter_upwards"])
def filter_upwards(goal: GoalFacts, context: Context) -> Offers:
    heads = (*EVENTUALLY, "Membership.mem")
    if goal.head in EVENTUALLY or (goal.head in heads and "Filter" in goal.target_symbols):
        given = [x.name for x in goal.hypotheses if x.head in heads]
        names = " ".join(["x", *(f"{name}x" for name in given)])
        yield _step(Raw("filter_upwards", f"[{', '.join(given)}] with {names}"), 0.3, 0.2)


@rule(tactics=["linarith"])
def open_hypotheses(goal: GoalFacts, context: Context) -> Offers:
    """Take the witnesses and the parts of all hypotheses at once, and then the target's parts."""
    if "linarith" in context.lacking:
        return
    taken = {x.name for x in goal.locals}
    unused = (name for number in itertools.count() if (name := f"w{number or ''}") not in taken)
    lines = []
    for x in (x for x in goal.hypotheses if x.head in ("Exists", "And")):
        other = f"{x.name}'"
        while other in taken:
            other += "'"
        names = (next(unused), x.name) if x.head == "Exists" else (other, x.name)
        lines.append(Raw("obtain", f"⟨{', '.join(names)}⟩ := {x.name}"))
    if lines:
        yield Move(steps(*lines), 0.08, 0.02, Effect.USES_HYPOTHESIS, normalises=True)
    elif goal.head == "And" and shapes.computes_in(goal, "Add", "Mul") and not goal.own_definitions:
        yield Move(Raw("constructor"), 0.3, 0.05, Effect.DIVIDES)
