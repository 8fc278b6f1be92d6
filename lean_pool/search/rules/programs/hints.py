"""The library's lemmas that neither `simp` nor `grind` uses unasked, by the goal's constants."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

from lean_pool.search.moves import LONG_GRIND, MAIN_GRIND, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import Grind, grind_for, simp_for
from messages.lean import GoalFacts

Table = Mapping[str, tuple[str, ...]]

CONDITION = MAIN_GRIND.up_to(30_000)
INDEXING = ("GetElem.getElem", "GetElem?.getElem!", "GetElem?.getElem?")
# A hypothesis such as `∀ i, a[i]! = a[n - i]!` matches what it yields, and `grind` goes round.
# Newer releases can cut that short, and have a field for it.
SHORT_CHAINS, SHORT_CHAINS_FIELD = "(genLocal := 2)", "Lean.Grind.Config.genLocal"

HINTS: Table = {
    "List.take": ("List.take_succ_eq_append_getElem", "List.take_of_length_le"),
    "List.range": ("List.range_succ",),
    "List.Pairwise": ("List.pairwise_cons",),
    "List.Perm": ("List.perm_iff_count",),
    "BitVec.toNat": ("BitVec.le_def", "BitVec.lt_def"),
}
# For a goal that also speaks of positions.
POSITION_HINTS: Table = {
    "List.Pairwise": ("List.pairwise_iff_getElem",),
    "Membership.mem": ("List.getElem_mem", "Array.getElem_mem"),
    "GetElem?.getElem!": ("=_ getElem!_pos",),
    "HMod.hMod": ("Nat.mod_lt", "Int.emod_nonneg", "Int.emod_lt_of_pos"),
}
MEMBERS = ("List.mem_iff_getElem", "Array.mem_iff_getElem")
# For `simp` alone, one constant's at a time.
REWRITES: Table = {
    "List.Pairwise": ("List.pairwise_append",),
    "List.Perm": ("List.perm_iff_count", "List.count_cons"),
    **{
        f"{type}.{function}": (f"{type}.{function}_eq_some_iff_getElem", f"{type}.mem_iff_getElem")
        for function in ("find?", "findIdx?")
        for type in ("List", "Array")
    },
}
HINT_LEMMAS = (
    *itertools.chain(*HINTS.values(), *POSITION_HINTS.values()), *MEMBERS, SHORT_CHAINS_FIELD,
)  # fmt: skip


def indexes(goal: GoalFacts) -> bool:
    return any(name in goal.symbols for name in INDEXING)


def with_short_chains(grind: Grind, context: Context) -> Grind:
    if SHORT_CHAINS_FIELD not in context.existing:
        return grind
    return replace(grind, options=(SHORT_CHAINS, *grind.options))


def _looked_up(table: Table, goal: GoalFacts, context: Context) -> list[list[str]]:
    return list(filter(None, (context.present(table[x]) for x in goal.symbols if x in table)))


def usual_hints(goal: GoalFacts, context: Context) -> list[str]:
    return list(itertools.chain(*_looked_up(HINTS, goal, context)))


def _position_hints(goal: GoalFacts, context: Context) -> list[str]:
    found = _looked_up(POSITION_HINTS, goal, context) if indexes(goal) else []
    return list(itertools.chain(*found))


def _start(goal: GoalFacts, context: Context) -> float:
    """In a proof about a program these are what is usually missing. Elsewhere they rarely are."""
    return 0.3 if context.path.is_in_program or goal.all_definitions else 1.2


@rule(lemmas=HINT_LEMMAS)
def grind_condition(goal: GoalFacts, context: Context) -> Offers:
    """`grind` at a program's condition, before `simp` changes it."""
    path, usual = context.path, usual_hints(goal, context)
    if path.is_condition:
        positions = (name for name in _position_hints(goal, context) if not name.startswith("=_"))
        grind = grind_for(goal, path.carried, goal.own_definitions, usual, positions)
        yield Move(with_short_chains(grind, context), 0.07, budget=CONDITION)
    if Effect.STATES_LEMMA in path and path.last in (Effect.STATES_LEMMA, Effect.INDUCTS):
        # The facts that were stated say what is needed of the functions, which only slow `grind`.
        grind = with_short_chains(grind_for(goal, usual), context)
        yield Move(grind, 0.05, budget=LONG_GRIND.up_to(2000))


@rule(lemmas=HINT_LEMMAS, facts=["symbols"])
def grind_with_hints(goal: GoalFacts, context: Context) -> Offers:
    usual, positions = usual_hints(goal, context), _position_hints(goal, context)
    members = context.present(MEMBERS) if "List.getElem_mem" in positions else []
    for position, hints in enumerate((usual + positions, usual, usual + members)):
        if hints:
            tactic = grind_for(goal, context.path.carried, goal.own_definitions, hints)
            yield Move(tactic, _start(goal, context) + 0.25 * position, budget=CONDITION)


@rule(lemmas=[*HINT_LEMMAS, *itertools.chain(*REWRITES.values())], facts=["symbols"])
def simp_with_hints(goal: GoalFacts, context: Context) -> Offers:
    simp = simp_for(goal).given(goal.for_simp((*context.path.carried, *goal.own_definitions)))
    equivalences = [name for name in _position_hints(goal, context) if "_iff_" in name]
    start = _start(goal, context)
    if rewrites := usual_hints(goal, context) + equivalences:
        yield Move(simp.given(rewrites), start + 0.2, start, Effect.SIMPLIFIES)
    for rewrites in _looked_up(REWRITES, goal, context):
        yield Move(simp.given(rewrites), start - 0.15, start - 0.2, Effect.SIMPLIFIES)
