"""Restates a goal about iterators, arrays, text or words as one about lists and numbers. Pure."""

import re
from collections.abc import Collection, Iterator

from lean_pool.search.moves import GRIND_BEATS, Move, Path, present, simp_tactic
from messages.lean import Shape
from messages.tactics import all_definitions, simp_names, using

STRINGS = ("String.toList_ofList", "← String.length_toList")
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
CHARACTER_FUNCTIONS = (
    "Char.isLower", "Char.isUpper", "Char.isAlpha", "Char.isDigit", "Char.isAlphanum",
    "Char.isWhitespace", "Char.toLower", "Char.toUpper",
)  # fmt: skip
CODE_POINTS = (
    "← Char.toNat_inj", "Char.le_def", "Char.lt_def", "UInt32.le_iff_toNat_le",
    "UInt32.lt_iff_toNat_lt",
)  # fmt: skip
# The library has no such lemma. The bound is where the surrogates start.
SMALL_CODE_POINT = """have toNat_ofNat (n : Nat) (h : n < 0xd800) : (Char.ofNat n).toNat = n := by
  simp [Char.ofNat, Char.ofNatAux, Nat.isValidChar, h]"""

# By a type, the lemma that compares two of its values by what they wrap.
UNWRAPPING = {"Array": "← Array.toList_inj", "Vector": "← Vector.toArray_inj"}
# By a relation, what it says of the two lengths.
LENGTHS = {
    **dict.fromkeys(
        ("List.Sublist", "List.IsPrefix", "List.IsSuffix", "List.IsInfix"), "length_le"
    ),
    "List.Perm": "length_eq",
    "Array.Perm": "size_eq",
}

LIBRARY_NAMES = [
    name.split()[-1] for name in (*STRINGS, *CONSUMERS.values(), *CODE_POINTS, *UNWRAPPING.values())
]


def _iterators(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    if lemmas := present([CONSUMERS[x] for x in shape.symbols if x in CONSUMERS], existing):
        tactic = using(simp_tactic(shape), lemmas)
        yield Move(tactic, 0.0, 0.0, kind="expose", normalises=True)


def _characters(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    if not any(x.head == "Char" for x in shape.locals) or "Char.toNat_inj" not in existing:
        return
    if "characters" in path.kinds:
        if "Char.ofNat" in shape.symbols:
            yield Move(f"{SMALL_CODE_POINT}\ngrind", 0.1, heartbeats=GRIND_BEATS, retries=1)
        return
    own = simp_names(shape, all_definitions(shape))
    pushed = ("apply_ite Char.toNat", "apply_dite Char.toNat")
    step = using("simp", (*own, *CHARACTER_FUNCTIONS, *present(CODE_POINTS, existing), *pushed))
    yield Move(f"{step} at *", 0.3, 0.05, kind="characters", retries=1)


def _strings(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    # No lemma speaks of `String.mk`, a deprecated copy of `String.ofList`. Lean warns of each use
    # of that name, but not of its equation.
    if "String.mk" in shape.symbols and (lemmas := present(STRINGS, existing)):
        tactic = using("simp? only", ("String.mk.eq_def", "← String.ofList.eq_def", *lemmas))
        yield Move(tactic, 0.01, 0.0, kind="expose", normalises=True)
    if "String.toList" in shape.symbols and "generalize" not in path.kinds:
        for x in (x for x in shape.locals if x.head == "String" and x.in_target):
            yield Move(f"generalize {x.name}.toList = chars at *", 0.5, 0.1, kind="generalize")


def _words(shape: Shape) -> Iterator[Move]:
    if any(x.head == "BitVec" for x in shape.locals):
        yield Move("bv_omega", 0.6)
    for word in dict.fromkeys(x.head for x in shape.locals if re.fullmatch(r"U?Int\d+", x.head)):
        yield Move(f"simp only [← {word}.toBitVec_inj, ne_eq]", 0.5, 0.1, kind="index")


def _collections(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    if shape.head == "Eq" and shape.carrier in UNWRAPPING and "unwrap" not in path.kinds:
        for lemma in present([UNWRAPPING[shape.carrier]], existing):
            yield Move(f"rw [{lemma}]", 0.7, 0.5, kind="unwrap")
    related = (x for x in shape.locals if x.is_proof and x.head in LENGTHS)
    if "lengths" not in path.kinds and (
        facts := [f"have := {x.name}.{LENGTHS[x.head]}" for x in related]
    ):
        yield Move("\n".join(facts), 0.7, 0.4, kind="lengths")


def conversions(shape: Shape, path: Path, existing: Collection[str]) -> Iterator[Move]:
    for source in (_iterators, _characters, _strings, _collections):
        yield from source(shape, path, existing)
    yield from _words(shape)
