"""Arrays and lists, position by position."""

from dataclasses import replace

from lean_pool.search.moves import LONG, LONG_GRIND, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.programs.hints import (
    SHORT_CHAINS_FIELD,
    indexes,
    with_short_chains,
)
from lean_pool.search.tactics import OnAll, Raw, Rewrite, Simp, grind_for, steps
from lean_pool.text.lexer import last_part
from messages.lean import GoalFacts

READS = (
    "← getElem!_pos", "exists_prop", "List.pairwise_iff_getElem",
    "List.getElem!_eq_getElem?_getD", "List.getD_eq_getElem?_getD", "Array.getElem!_eq_getD",
    "Array.getD_eq_getD_getElem?", "Array.getElem?_toList", "Array.length_toList",
    "List.getElem?_toArray", "List.size_toArray", "Array.set!_eq_setIfInBounds",
    "Array.getElem?_setIfInBounds", "Array.size_setIfInBounds", "Array.getElem?_set",
    "Array.size_set", "List.getElem?_set", "List.length_set", "Array.getElem?_push",
    "Array.size_push", "Array.take_eq_extract", "Array.drop_eq_extract", "Array.getElem?_extract",
    "Array.size_extract", "List.getElem?_take", "List.length_take", "List.getElem?_drop",
    "List.length_drop", "Array.getElem?_append", "Array.size_append", "List.getElem?_append",
    "List.length_append", "Array.getElem?_replicate", "Array.size_replicate",
    "List.getElem?_replicate", "List.length_replicate", "Array.getElem?_map", "Array.size_map",
    "List.getElem?_map", "List.length_map", "List.length_range", "List.length_range'",
    "List.length_reverse", "Array.size_reverse", "List.length_cons", "List.length_nil",
    "↓ List.getElem_range", "↓ List.getElem_range'", "Nat.one_mul", "List.mem_iff_getElem",
    "Array.mem_iff_getElem", "forall_exists_index", "and_imp", "forall_apply_eq_imp_iff₂",
)  # fmt: skip
# By a constant in the goal, what `grind` is given, since it needs a bound or a case split.
BOUNDED_READS = {
    "List.range": "List.getElem?_range",
    "List.range'": "List.getElem?_range'",
    "List.reverse": "List.getElem?_reverse",
    "Array.reverse": "Array.getElem?_reverse",
    "List.cons": "List.getElem?_cons",
    "List.map": "Option.map_some",
    "Array.map": "Option.map_some",
    "HMod.hMod": "getElem?_pos",
    "Id.run": "Id.run_pure",
    "Min.min": "Int.min_def",
    "Max.max": "Int.max_def",
}
ALWAYS = ("Option.getD_some", "Nat.min_def", "Nat.max_def")
EXTENSIONALITY = {"List": "List.ext_getElem", "Array": "Array.ext", "Nat": "Nat.eq_of_testBit_eq"}
BITWISE = ("HOr.hOr", "HAnd.hAnd", "HXor.hXor", "HShiftLeft.hShiftLeft", "HShiftRight.hShiftRight")
# The functions that are simplest to describe by where each item goes.
BY_POSITION = ("take", "drop", "extract", "set", "swap", "eraseIdx", "insertIdx", "ofFn")
# By a type, the lemma that compares two of its values by what they wrap.
UNWRAPPING = {"Array": "Array.toList_inj", "Vector": "Vector.toArray_inj"}


@rule(lemmas=[*READS, *BOUNDED_READS.values(), SHORT_CHAINS_FIELD], facts=["symbols"])
def array_reads(goal: GoalFacts, context: Context) -> Offers:
    """Read arrays and lists as an SMT solver would: each is a size, and a function of the position.

    `grind` with all of the library's lemmas gets lost among the three ways to write `a[i]`. With
    every read written as `a[i]?`, and each update as an `if`, it needs almost no lemma.
    """
    reads = indexes(goal) or "List.getD" in goal.symbols or "Array.getD" in goal.symbols
    if not reads or context.uses_of(array_reads):
        return
    bounded = context.present(BOUNDED_READS[x] for x in goal.symbols if x in BOUNDED_READS)
    grind = grind_for(goal, goal.own_definitions, (f"= {name}" for name in (*ALWAYS, *bounded)))
    grind = with_short_chains(replace(grind, only=True, options=("(splits := 20)",)), context)
    closer = Move(grind, 0.0, budget=LONG_GRIND.up_to(12_000))
    simp = Simp(only=True, asks=True, options=("+zetaDelta",), at="*").given(context.present(READS))
    cost = 0.05 if context.path.is_condition else 0.9
    yield Move(simp, cost, 0.0, Effect.TRANSLATES, LONG, next_moves=((closer,),))


@rule(lemmas=EXTENSIONALITY.values(), facts=["symbols"])
def ext_by_position(goal: GoalFacts, context: Context) -> Offers:
    """Compare two lists or arrays item by item, and two numbers bit by bit."""
    is_bitwise = any(name in goal.symbols for name in BITWISE)
    moves_items = any(last_part(name) in BY_POSITION for name in goal.target_symbols)
    fits = is_bitwise if goal.carrier == "Nat" else indexes(goal) or moves_items
    lemma = EXTENSIONALITY.get(goal.carrier)
    if fits and lemma in context.existing and Effect.EXTENDS not in context.path:
        yield Move(Raw("apply", str(lemma)), 0.5, 0.3, Effect.EXTENDS)
    if goal.head == "Eq" and goal.congruent and indexes(goal) and Effect.EXTENDS in context.path:
        # Both sides read the same list, at positions that are written differently.
        positions = OnAll(Raw("congr", "1"), Raw("omega"))
        yield Move(positions, 0.1)
        yield Move(steps(Simp(at="*"), positions), 0.15)


@rule(facts=["symbols"])
def one_way_to_index(goal: GoalFacts, context: Context) -> Offers:
    """Write `a[i]` and `a[i]!` alike."""
    if "GetElem?.getElem!" not in goal.symbols or Effect.RESTATES in context.path:
        return
    if "GetElem.getElem" in goal.symbols:
        tactic = Simp(only=True, asks=True, at="*", lemmas=("← getElem!_pos", "exists_prop"))
        yield Move(tactic, 0.2, 0.05, Effect.RESTATES)
    tactic = Simp(only=True, options=("+contextual",), at="*", lemmas=("getElem!_pos",))
    yield Move(tactic, 0.7, 0.3, Effect.RESTATES)


@rule(lemmas=UNWRAPPING.values())
def unwrap(goal: GoalFacts, context: Context) -> Offers:
    """Compare two arrays as lists, and two vectors as arrays."""
    if goal.head == "Eq" and goal.carrier in UNWRAPPING and not context.uses_of(unwrap):
        for lemma in context.present([UNWRAPPING[goal.carrier]]):
            yield Move(Rewrite(lemma, backwards=True), 0.7, 0.5, Effect.TRANSLATES)
