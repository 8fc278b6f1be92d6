"""Brings loops into the form that invariants are for, and proves that one keeps its invariant."""

from lean_pool.search.moves import LONG_GRIND, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.programs.unfolding import NORMAL_FORM, exposing
from lean_pool.search.tactics import OnAll, Raw, Simp, grind_for, simp_for, steps
from messages.lean import GoalFacts

ASKING = Simp(only=True, asks=True)
RANGE_ITEMS = ("List.getElem_range'", "Nat.zero_add", "Nat.one_mul")
# For `for h : i in …`, whose `h` mostly serves only to write `a[i]`.
WITHOUT_BOUND = ("← getElem!_pos", "forIn'_eq_forIn")
# For `for i in a...b` and its like. The library has no lemma that lists such a range.
RANGES = {f"Std.{name}.mk": f"Std.{name}.forIn'_eq_forIn'_toList" for name in ("Rco", "Rcc", "Rio")}
HALF_OPEN = ("Nat.toList_rcc_eq_toList_rco", "Nat.toList_rio_eq_toList_rco")
LISTED_RANGE = """range (m n : Nat) : (m...n).toList = List.range' m (n - m) := by
  apply List.ext_getElem <;> simp"""
# By each way to consume an iterator, the lemma that says it of the iterator's list.
CONSUMERS = {
    **{
        f"Std.Iter.{name}": f"← Std.Iter.{name}_toList"
        for name in ("all", "any", "sum", "find?", "findSome?", "isEmpty", "toArray")
    },
    "Std.Iter.fold": "← Std.Iter.foldl_toList",
    "Std.Iter.length": "← Std.Iter.length_toList_eq_length",
    "Std.Iter.first?": "← Std.Iter.head?_toList",
    "Std.Iter.toListRev": "Std.Iter.toListRev_eq",
}


@rule(lemmas=[*WITHOUT_BOUND, *NORMAL_FORM, *RANGES.values(), *HALF_OPEN], facts=["symbols"])
def loop_over_list(goal: GoalFacts, context: Context) -> Offers:
    """Make each `for` a loop over a list, whose body takes no proof."""
    if context.path.last is not Effect.EXPOSES or "forIn'_eq_forIn" not in context.existing:
        return
    plain = context.present((*WITHOUT_BOUND, *NORMAL_FORM))
    if ranges := context.present(RANGES[name] for name in goal.symbols if name in RANGES):
        listed = Simp(only=True).given(["← forIn'_eq_forIn"], ranges)
        rest = ASKING.given(["range"], context.present(HALF_OPEN), plain)
        yield exposing(steps(Raw("have", LISTED_RANGE), listed, rest, Raw("clear", "range")))
    elif "ForIn'.forIn'" in goal.symbols:
        yield exposing(ASKING.given(plain))


@rule(lemmas=CONSUMERS.values(), facts=["symbols"])
def iterator_as_list(goal: GoalFacts, context: Context) -> Offers:
    if lemmas := context.present(CONSUMERS[name] for name in goal.symbols if name in CONSUMERS):
        yield Move(simp_for(goal).given(lemmas), 0.0, 0.0, Effect.EXPOSES, normalises=True)


@rule(lemmas=[*NORMAL_FORM, *RANGE_ITEMS], facts=["symbols"])
def inner_loop(goal: GoalFacts, context: Context) -> Offers:
    """One round of a loop is a goal like any other about the loop that is inside it."""
    is_round = context.path.last is Effect.STATES_INVARIANT and goal.leading_values
    if is_round and "ForIn.forIn" in goal.symbols:
        # By the rules in Loops.lean, the goal starts `∀ i s t h inv`, or for `while`, `∀ s t inv`.
        given = goal.binders[: 2 * goal.leading_values - 1]
        result = goal.binders[goal.leading_values - 1]
        simp = ASKING.given(context.present((*NORMAL_FORM, *RANGE_ITEMS)))
        yield exposing(steps(Raw("intro", " ".join(given)), Raw("revert", result), simp))


@rule()
def fun_induction_then_grind(goal: GoalFacts, context: Context) -> Offers:
    """Where `grind` closes each case of a function, one step does for a whole subtree."""
    own, path = goal.own_definitions, context.path
    if path.last is Effect.EXPOSES and Effect.STATES_INVARIANT not in path:
        for call in [c for c in goal.target_calls if c.recursive and c.function in own][:2]:
            tactic = OnAll(Raw("fun_induction", call.text), grind_for(goal, own))
            yield Move(tactic, 0.25, budget=LONG_GRIND)


@rule(facts=["tests"])
def next_state(goal: GoalFacts, context: Context) -> Offers:
    """In a loop's step, the goal is what the hypothesis concludes, from the next state."""
    if context.path.last is not Effect.OPENS_LOOP:
        return
    for ih in (x.name for x in goal.induction_hypotheses):
        for use in [f"{ih} ({done} ++ [{item}])" for done, item in goal.walks] or [ih]:
            tactic = OnAll(Raw("apply", use), Raw("clear", ih))
            yield Move(tactic, 0.03, 0.0, Effect.STEPS_LOOP, normalises=True)
            if goal.walks:
                yield Move(Raw("specialize", f"{use} (by simp_all)"), 0.3, 0.1, Effect.STEPS_LOOP)
