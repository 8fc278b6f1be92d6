"""Reads arrays and lists as an SMT solver would: each is a size, and a function of the position.

`grind` with all of the library's lemmas gets lost among the three ways to write `a[i]`. With every
read written as `a[i]?`, and each update as an `if`, it needs almost no lemma. Pure.
"""

from collections.abc import Collection, Iterator

from lean_pool.search.moves import GRIND_BEATS, Move, Path, present, short_chains
from messages.lean import Shape
from messages.tactics import grind, own_definitions, using

INDEXING = ("GetElem.getElem", "GetElem?.getElem!", "GetElem?.getElem?")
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
# A list is compared with a reversed one position by position.
MIRRORED = ("List.ext_getElem_iff", "List.getElem_reverse")
LIBRARY_NAMES = [*READS, *BOUNDED_READS.values(), *MIRRORED]


def array_moves(shape: Shape, path: Path, existing: Collection[str], cost: float) -> Iterator[Move]:
    indexes = any(name in shape.symbols for name in (*INDEXING, "List.getD", "Array.getD"))
    if "reads" in path.kinds or not existing:
        return
    if "List.reverse" in shape.symbols and "mirror" not in path.kinds:
        yield Move(using("simp only", present(MIRRORED, existing)), cost, 0.0, kind="mirror")
    if not indexes:
        return
    bounded = present([BOUNDED_READS[x] for x in shape.symbols if x in BOUNDED_READS], existing)
    names = (*own_definitions(shape), *(f"= {name}" for name in (*ALWAYS, *bounded)))
    options = f"{short_chains(existing)} (splits := 20) only".strip()
    closer = Move(grind(shape, names, options), 0.0, heartbeats=2 * GRIND_BEATS, retries=1)
    step = using("simp? +zetaDelta only", present(READS, existing)) + " at *"
    yield Move(step, cost, 0.0, kind="reads", retries=1, next_moves=((closer,),))
