"""Steps for programs and their specifications: arrays, loops, products and bits. Pure.

Each lemma is named only where the hole has it, since Lean's library changes between releases.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace

from lean_pool.search import array_moves
from lean_pool.search.array_moves import INDEXING
from lean_pool.search.conversions import STRINGS
from lean_pool.search.moves import (
    GRIND_BEATS,
    SHORT_CHAINS_FIELD,
    Move,
    Path,
    present,
    short_chains,
    simp_tactic,
)
from messages.lean import Product, Shape
from messages.tactics import NAME, all_definitions, grind, own_definitions, simp_names, using

PROGRAM_BEATS = 30_000
# The weight of a constant that about one lemma in 2,000 mentions.
RARE = 7.5
# The steps that leave a plain statement about a program.
CONDITIONS = ("expose", "invariant", "round", "step", "use", "index", "mirror")

# These turn Boolean tests into propositions, and `do` blocks into loops over lists. A `decide p`
# must go before the program is unfolded in `p`, since its instance would then no longer fit.
NORMAL_FORM = (
    "↓ decide_eq_true_eq", "↓ Bool.and_eq_true", "↓ Bool.or_eq_true", "beq_iff_eq", "bne_iff_ne",
    "↓ List.all_eq_true", "↓ List.any_eq_true", "↓ Array.all_eq_true", "↓ Array.any_eq_true",
    "List.isPerm_iff", "List.elem_eq_mem", "List.contains_iff_mem", "List.mem_range",
    *STRINGS, "String.foldl_eq_foldl_toList",
    "Id.run_bind", "Id.run_pure", "Id.run_map", "pure_bind", "← Array.forIn_toList",
    "← Array.foldl_toList", "Std.Legacy.Range.forIn_eq_forIn_range'", "Std.Legacy.Range.size",
    "Std.Range.forIn_eq_forIn_range'", "Std.Range.size", "Nat.add_sub_cancel", "Nat.div_one",
    "Nat.sub_zero", "Int.ofNat_eq_natCast",
)  # fmt: skip

RANGE_ITEMS = ("List.getElem_range'", "Nat.zero_add", "Nat.one_mul")
# For `for h : i in …`, whose `h` mostly serves only to write `a[i]`.
WITHOUT_BOUND = ("← getElem!_pos", "forIn'_eq_forIn")
# For `for i in a...b` and its like. The library has no lemma that lists such a range.
RANGES = {f"Std.{name}.mk": f"Std.{name}.forIn'_eq_forIn'_toList" for name in ("Rco", "Rcc", "Rio")}
HALF_OPEN = ("Nat.toList_rcc_eq_toList_rco", "Nat.toList_rio_eq_toList_rco")
LISTED_RANGE = """have range (m n : Nat) : (m...n).toList = List.range' m (n - m) := by
  apply List.ext_getElem <;> simp"""

# By a constant in the goal, the lemmas about it that neither `simp` nor `grind` uses unasked.
HINTS = {
    "List.take": ("List.take_succ_eq_append_getElem", "List.take_of_length_le"),
    "List.range": ("List.range_succ",),
    "List.Pairwise": ("List.pairwise_cons",),
    "List.Perm": ("List.perm_iff_count",),
    "BitVec.toNat": ("BitVec.le_def", "BitVec.lt_def"),
}
# Likewise, for a goal that also speaks of positions.
POSITION_HINTS = {
    "List.Pairwise": ("List.pairwise_iff_getElem",),
    "Membership.mem": ("List.getElem_mem", "Array.getElem_mem"),
    "GetElem?.getElem!": ("=_ getElem!_pos",),
    "HMod.hMod": ("Nat.mod_lt", "Int.emod_nonneg", "Int.emod_lt_of_pos"),
}
# These are for `simp` alone, one constant's at a time.
REWRITES = {
    "List.Pairwise": ("List.pairwise_append",),
    "List.Perm": ("List.perm_iff_count", "List.count_cons"),
    "List.find?": ("List.find?_eq_some_iff_getElem", "List.mem_iff_getElem"),
    "Array.find?": ("Array.find?_eq_some_iff_getElem", "Array.mem_iff_getElem"),
    "List.findIdx?": ("List.findIdx?_eq_some_iff_getElem", "List.mem_iff_getElem"),
    "Array.findIdx?": ("Array.findIdx?_eq_some_iff_getElem", "Array.mem_iff_getElem"),
}
SORTING = ("List.pairwise_mergeSort", "List.mergeSort_perm")
MEMBERS = ("List.mem_iff_getElem", "Array.mem_iff_getElem")
BY_POSITION = (*MEMBERS, "Fin.exists_iff", "Fin.forall_iff")
# Facts about `a * b`, and about `a / b` and `a % b`. Each takes `a` and `b` first.
PRODUCT_FACTS = {
    (False, "Nat"): ("Nat.mul_pos",),
    (False, "Int"): (
        "Int.mul_pos", "Int.mul_nonneg", "Int.mul_neg_of_pos_of_neg", "Int.mul_neg_of_neg_of_pos",
        "Int.mul_nonneg_of_nonpos_of_nonpos",
    ),
    (True, "Nat"): ("Nat.div_add_mod", "Nat.mod_lt", "Nat.div_eq_of_lt"),
    (True, "Int"): ("Int.mul_ediv_add_emod", "Int.emod_lt_of_pos", "Int.emod_nonneg"),
}  # fmt: skip
EXTENSIONALITY = {"List": "List.ext_getElem", "Array": "Array.ext", "Nat": "Nat.eq_of_testBit_eq"}
BITWISE = ("HOr.hOr", "HAnd.hAnd", "HXor.hXor", "HShiftLeft.hShiftLeft", "HShiftRight.hShiftRight")

LIBRARY_NAMES = [
    name.split()[-1]
    for names in (
        *(
            names
            for table in (HINTS, POSITION_HINTS, REWRITES, PRODUCT_FACTS)
            for names in table.values()
        ),
        *(NORMAL_FORM, WITHOUT_BOUND, RANGES.values(), HALF_OPEN, EXTENSIONALITY.values()),
        *(RANGE_ITEMS, BY_POSITION, SORTING, array_moves.LIBRARY_NAMES, [SHORT_CHAINS_FIELD]),
    )
    for name in names
]


def is_condition(path: Path) -> bool:
    """Whether the goal is a plain statement about a program, which `simp` has not yet changed."""
    steps = [kind for kind in path.kinds if kind not in ("induction", "split")]
    return bool(steps) and (
        steps[-1] in CONDITIONS or (steps[-1], path.last) == ("have", "induction")
    )


def wrappers(shape: Shape) -> list[str]:
    """The project's definitions that hide the loops and the specification."""
    recursive = any(d.is_local and d.recursive and not d.indirect for d in shape.definitions)
    plain = [d for d in shape.definitions if d.is_local and not d.recursive]
    return [d.name for d in plain if not d.unfinished and not (recursive and d.indirect)]


def _exposing(tactic: str, cost: float = 0.0, toll: float = 0.0) -> Move:
    """All that follows depends on this step, so it gets more heartbeats from the start."""
    return Move(tactic, cost, toll, PROGRAM_BEATS, "expose", normalises=True, retries=1)


def _exposures(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    """Unfold the project's definitions as far as its recursive functions, once."""
    if not (names := wrappers(shape)) or set(path.kinds) - {"intro"}:
        return
    facts = [x.name for x in shape.locals if x.is_proof]
    place = f" at {' '.join(facts)} ⊢" if facts else ""
    lemmas = present(NORMAL_FORM, existing)
    # A definition that has lemmas is first left for them, and above all one that is only called.
    chosen = [d for d in shape.definitions if d.name in names]
    layers = (
        [d.name for d in chosen if not d.lemmas],
        [d.name for d in chosen if not (d.lemmas and d.indirect)],
        names,
        [d.name for d in chosen if not d.indirect],
    )
    for depth, layer in enumerate(dict.fromkeys(map(tuple, layers))):
        if any(d.name in layer and not d.indirect for d in chosen):
            tactic = using("simp? only" if lemmas else "simp only", (*layer, *lemmas))
            move = _exposing(tactic + place, 0.08 + 0.2 * depth, 0.05 + 0.2 * depth)
            yield replace(move, normalises=not any(d.lemmas for d in chosen))


def _plain_loops(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    """Make each `for` a loop over a list, whose body takes no proof."""
    if path.last != "expose" or "forIn'_eq_forIn" not in existing:
        return
    plain = present((*WITHOUT_BOUND, *NORMAL_FORM), existing)
    if ranges := present([RANGES[name] for name in shape.symbols if name in RANGES], existing):
        listed = using("simp only", ("← forIn'_eq_forIn", *ranges))
        rest = using("simp? only", ("range", *present(HALF_OPEN, existing), *plain))
        steps = "\n".join([LISTED_RANGE, listed, rest, "clear range"])
        yield _exposing(steps)
    elif "ForIn'.forIn'" in shape.symbols:
        yield _exposing(using("simp? only", plain))


def _inner_loops(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    """One round of a loop is a goal like any other about the loop that is inside it."""
    if path.last == "invariant" and "ForIn.forIn" in shape.symbols and shape.binders:
        # By the rules in Loops.lean, the goal starts `∀ i s t h inv`, or for `while`, `∀ s t inv`.
        given = shape.binders[: 5 if shape.binders[0].startswith("i") else 3]
        lemmas = present((*NORMAL_FORM, *RANGE_ITEMS), existing)
        steps = [f"intro {' '.join(given)}", f"revert {given[len(given) // 2]}"]
        tactic = "\n".join([*steps, using("simp? only", lemmas)])
        yield _exposing(tactic)


def _looked_up(
    table: dict[str, tuple[str, ...]], shape: Shape, existing: Collection[str]
) -> list[list[str]]:
    found = (present(table[name], existing) for name in shape.symbols if name in table)
    return list(filter(None, found))


def usual_hints(shape: Shape, existing: Collection[str]) -> list[str]:
    return list(itertools.chain(*_looked_up(HINTS, shape, existing)))


def _hints(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    known, usual = (*path.carried, *own_definitions(shape)), usual_hints(shape, existing)
    indexes = any(name in shape.symbols for name in INDEXING)
    positions = list(itertools.chain(*_looked_up(POSITION_HINTS, shape, existing))) * indexes
    if is_condition(path):
        first = usual + [name for name in positions if not name.startswith("=_")]
        tactic = grind(shape, (*known, *first), short_chains(existing))
        yield Move(tactic, 0.07, heartbeats=PROGRAM_BEATS, kind="grind")
    if "have" in path.kinds and path.last in ("have", "induction"):
        # The facts that were stated say what is needed of the functions, which only slow `grind`.
        tactic = grind(shape, usual, short_chains(existing))
        yield Move(tactic, 0.05, heartbeats=GRIND_BEATS // 3, retries=1)
    # In a proof about a program these are what is usually missing. Elsewhere they rarely are.
    start = 0.3 if "expose" in path.kinds or all_definitions(shape) else 1.2
    members = list(MEMBERS) * ("List.getElem_mem" in positions)
    for position, hints in enumerate((usual + positions, usual, usual + members)):
        if hints:
            tactic = grind(shape, (*known, *present(hints, existing)))
            yield Move(tactic, start + 0.25 * position, heartbeats=PROGRAM_BEATS, kind="grind")
    simp, rules = simp_tactic(shape), simp_names(shape, known)
    if rewrites := usual + [name for name in positions if "_iff_" in name]:
        yield Move(using(simp, (*rules, *rewrites)), start + 0.2, start, kind="simp")
    for rewrites in _looked_up(REWRITES, shape, existing):
        yield Move(using(simp, (*rules, *rewrites)), start - 0.15, start - 0.2, kind="simp")


def _library_wrappers(shape: Shape, path: Path) -> Iterator[Move]:
    """A library function that few lemmas mention, such as `Array.eraseIdx!`, must be unfolded."""
    plain = [d for d in shape.definitions if not (d.is_local or d.recursive or d.indirect)]
    rare = sorted(
        (d for d in plain if d.in_target and d.weight > RARE and d.name != "String.mk"),
        key=lambda d: -d.weight,
    )
    if rare and is_condition(path):
        again = 0.3 * max(path.kinds.count("expose") - 1, 0)
        yield Move(f"simp only [{rare[0].name}]", 0.4 + again, 0.1 + again, kind="expose")
    elif rare and not rare[0].lemmas:
        yield Move(f"simp only [{rare[0].name}]", 0.2, 0.2, kind="unfold")


def _product_facts(shape: Shape, existing: Collection[str]) -> Iterator[str]:
    for p in shape.products:
        for name in present(PRODUCT_FACTS.get((p.is_quotient, p.carrier), ()), existing):
            yield f"@{name} {p.left} {p.right}"

    def grows(p: Product) -> bool:
        return p.carrier == "Nat" and not p.is_quotient

    for p, q in itertools.permutations(filter(grows, shape.products), 2):
        yield f"@Nat.mul_le_mul {p.left} {p.right} {q.left} {q.right}"
    for p in filter(grows, shape.products):
        yield f"@Nat.le_mul_of_pos_right {p.right} {p.left}"


def _nonlinear(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    """With what is known of its products and quotients, a goal is often linear in them."""
    if existing and (
        facts := [f"have := {x}" for x in dict.fromkeys(_product_facts(shape, existing))]
    ):
        hints = present(HINTS["BitVec.toNat"], existing) * ("BitVec.toNat" in shape.symbols)
        closer = grind(shape, (*path.carried, *own_definitions(shape), *hints))
        cost = 0.1 if is_condition(path) else 0.6
        yield Move("\n".join([*facts[:12], closer]), cost, heartbeats=GRIND_BEATS)
    if "index" not in path.kinds and set(INDEXING) & set(shape.symbols):
        # A position that wraps around is in range, which `grind` does not see for integers.
        quotients = (p for p in shape.products if p.is_quotient and p.carrier == "Int")
        if bounds := [f"have := @Int.emod_lt_of_pos {p.left} {p.right}" for p in quotients]:
            yield Move("\n".join(bounds), 0.1, 0.0, kind="index")
    # `grind` does not multiply out a `k - 1`, but for `k + 2` there is none.
    factors = (f for p in shape.products if p.carrier == "Nat" for f in (p.left, p.right))
    names = {name for factor in factors if " - " in factor for name in NAME.findall(factor)}
    for x in (x for x in shape.locals if x.head == "Nat" and x.name in names):
        tactic = f"rcases {x.name} with _ | _ | {x.name} <;> {grind(shape, path.carried)}"
        yield Move(tactic, 0.08 if is_condition(path) else 0.6, heartbeats=GRIND_BEATS, retries=1)


def _sorted_lists(shape: Shape, existing: Collection[str]) -> Iterator[Move]:
    """What `mergeSort` gives is any sorted permutation."""
    sorts = (call.text for call in shape.calls if call.function.endswith("List.mergeSort"))
    if (call := next(sorts, None)) and set(SORTING) <= set(existing):
        term = call if " fun " in call else f"({call})"
        steps = [
            f"have sorted : {term}.Pairwise _ := {SORTING[0]} (by grind) (by grind) _",
            f"have same : {term}.Perm _ := {SORTING[1]} ..",
            f"generalize {call} = result at *",
        ]
        yield Move("\n".join(steps), 0.03, 0.0, kind="use", normalises=True)


def _whole_inductions(shape: Shape, path: Path) -> Iterator[Move]:
    """Where `grind` closes each case of a function, one step does for a whole subtree."""
    own = own_definitions(shape)
    if path.last == "expose" and "invariant" not in path.kinds:
        for call in [call for call in shape.calls if call.recursive and call.function in own][:2]:
            tactic = f"fun_induction {call.text} <;> {grind(shape, own)}"
            yield Move(tactic, 0.25, heartbeats=GRIND_BEATS, retries=1)


def _induction_steps(shape: Shape, path: Path) -> Iterator[Move]:
    """In a loop's step, the goal is what the hypothesis concludes, from the next state."""
    if path.last != "round":
        return
    items = [x.name for x in shape.locals if not x.is_proof and x.name in _walked(shape)]
    for ih in (x.name for x in shape.locals if x.is_proof and x.name.startswith("ih")):
        for use in [f"{ih} (done ++ [{item}])" for item in items] or [ih]:
            yield Move(f"apply {use} <;> clear {ih}", 0.03, 0.0, kind="step", normalises=True)
            if items:
                yield Move(f"specialize {use} (by simp_all)", 0.3, 0.1, kind="step")


def _single_facts(shape: Shape, path: Path) -> Iterator[Move]:
    """Each part of an invariant mostly follows from itself, and the others only slow `grind`."""
    quantified = [x.name for x in shape.locals if x.is_proof and x.head == "forall"]
    if path.last == "step" and shape.head == "forall" and len(quantified) > 2:
        for kept in quantified:
            cleared = " ".join(name for name in quantified if name != kept)
            yield Move(f"clear {cleared}\ngrind", 0.06, heartbeats=GRIND_BEATS // 2, retries=1)


def _walked(shape: Shape) -> tuple[str, ...]:
    """The variables in the hypothesis that splits the input into what is `done` and the rest."""
    splits = (x.mentions for x in shape.locals if x.head == "Eq" and "done" in x.mentions)
    return next((names[names.index("done") + 1 :] for names in splits), ())


def _positions(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    """Compare things position by position, and write `a[i]` and `a[i]!` in one way."""
    symbols, lemma = set(shape.symbols), EXTENSIONALITY.get(shape.carrier)
    clues = BITWISE if shape.carrier == "Nat" else INDEXING
    if lemma in existing and "ext" not in path.kinds and symbols.intersection(clues):
        yield Move(f"apply {lemma}", 0.5, 0.3, kind="ext")
    if {"Membership.mem", "Fin"} <= symbols and (rules := present(BY_POSITION, existing)):
        yield Move(using(simp_tactic(shape), rules), 0.8, 0.7, kind="simp")
    if "GetElem?.getElem!" in symbols and "index" not in path.kinds:
        if "GetElem.getElem" in symbols:
            yield Move("simp? only [← getElem!_pos, exists_prop] at *", 0.2, 0.05, kind="index")
        yield Move("simp +contextual only [getElem!_pos] at *", 0.7, 0.3, kind="index")


def program_moves(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    for source in (_exposures, _plain_loops, _inner_loops, _hints, _nonlinear, _positions):
        yield from source(shape, path, existing)
    yield from array_moves.array_moves(shape, path, existing, 0.05 if is_condition(path) else 0.9)
    yield from _library_wrappers(shape, path)
    yield from _whole_inductions(shape, path)
    yield from _induction_steps(shape, path)
    yield from _sorted_lists(shape, existing)
    yield from _single_facts(shape, path)
