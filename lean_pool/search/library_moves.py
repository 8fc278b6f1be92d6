"""The steps that Mathlib's users take. The search drops those whose tactics a file lacks. Pure."""

import itertools
from collections.abc import Iterator

from lean_pool.search.moves import Move, Path, rank_cost
from messages.lean import Local, Shape
from messages.tactics import LIBRARY_CLOSERS, own_definitions, using

# These tactics are interpreted, and so cost several times what core Lean's do.
BEATS = 50_000
ORDERS = ("LE.le", "LT.lt", "GE.ge", "GT.gt")
NOT_NUMBERS = ("forall", "[anonymous]", "List", "Array", "Bool", "Option", "Fin", "Set", "Finset")


def _move(tactic: str, cost: float, toll: float | None = None) -> Move:
    return Move(tactic, cost, toll, BEATS, kind=tactic.split()[0], is_library=True)


def _facts(shape: Shape, *heads: str) -> list[Local]:
    return [x for x in reversed(shape.locals) if x.is_proof and (not heads or x.head in heads)]


def _squares(shape: Shape) -> Iterator[list[str]]:
    """Hints for `nlinarith`: the squares of differences, and then of sums and of the variables."""
    numbers = [x for x in shape.locals if not x.is_proof and x.head not in NOT_NUMBERS][-3:]
    pairs = [(a.name, b.name) for a, b in itertools.combinations(numbers, 2) if a.head == b.head]
    differences = [f"sq_nonneg ({a} - {b})" for a, b in pairs]
    alone = [f"sq_nonneg {term}" for x in numbers for term in (x.name, f"({x.name} - 1)")]
    sums = [f"sq_nonneg ({a} + {b})" for a, b in pairs]
    yield from filter(None, (differences, differences + sums + alone))


def _nonlinear(shape: Shape) -> Iterator[Move]:
    """`nlinarith` multiplies hypotheses in pairs itself, so a product as a hint gives triples."""
    for position, hints in enumerate(_squares(shape)):
        yield _move(using("nlinarith", hints), 0.9 + 0.5 * position)
    strict, weak = _facts(shape, "LT.lt", "GT.gt")[:3], _facts(shape, "LE.le", "GE.ge")[:3]
    for lemma, fact, bounds in (("mul_pos", "sub_pos", strict), ("mul_nonneg", "sub_nonneg", weak)):
        products = [
            f"{lemma} ({fact}.2 {a.name}) ({fact}.2 {b.name})"
            for a, b in itertools.combinations(bounds, 2)
        ]
        if products:
            yield _move(using("nlinarith", products), 1.5)


def _combinations(shape: Shape) -> Iterator[Move]:
    equations = [x.name for x in _facts(shape, "Eq")][:3]
    terms = [sign + name for name in equations for sign in ("", "-")]
    for a, b in itertools.combinations(equations, 2):
        terms += [f"{a} + {b}", f"{a} - {b}", f"{b} - {a}"]
    for position, term in enumerate(terms):
        yield _move(f"linear_combination {term}", 0.8 + rank_cost(position))


def _normal_forms(shape: Shape) -> Iterator[Move]:
    everywhere = " at *" if _facts(shape) else ""
    for place in dict.fromkeys(("", everywhere)):
        yield _move(using("norm_num", own_definitions(shape)) + place, 0.6, 0.5)
        yield _move(f"field_simp{place}", 0.7, 0.3)
        yield _move(f"ring_nf{place}", 0.8, 0.6)
        if shape.casts:
            yield _move(f"push_cast{place}", 0.6, 0.4)
            yield _move(f"norm_cast{place}", 0.6, 0.4)
    yield _move(f"push_neg{everywhere}", 0.9, 0.3)


def _finite_cases(shape: Shape) -> Iterator[Move]:
    bounded = bool(_facts(shape, *ORDERS))
    for x in (x for x in shape.locals if not x.is_proof and x.in_target):
        if x.head in ("Nat", "Int") and bounded:
            yield _move(f"interval_cases {x.name}", 0.8, 0.2)
        elif x.head in ("Fin", "ZMod"):
            yield _move(f"fin_cases {x.name}", 0.7, 0.2)
    for x in _facts(shape, "Membership.mem")[:2]:
        yield _move(f"fin_cases {x.name}", 0.9, 0.3)


def _steps(shape: Shape) -> Iterator[Move]:
    yield from _normal_forms(shape)
    yield from _finite_cases(shape)
    if shape.head in ORDERS:
        yield _move("gcongr", 0.7, 0.4)
    if shape.head not in ("False", "forall", "Not", "Ne", "And", "Iff"):
        yield _move("by_contra hn", 1.3, 0.8)


def library_moves(shape: Shape, path: Path) -> Iterator[Move]:
    for position, tactic in enumerate(LIBRARY_CLOSERS):
        yield _move(tactic, 0.4 + rank_cost(position))
    if shape.head in (*ORDERS, "Eq", "False"):
        yield from _nonlinear(shape)
    if shape.head == "Eq":
        yield from _combinations(shape)
    if shape.casts:
        for x in _facts(shape)[:3]:
            yield _move(f"exact_mod_cast {x.name}", 0.7)
    # A normal form is reached once, and a proof by contradiction is not begun twice.
    yield from (move for move in _steps(shape) if move.kind not in path.kinds[-3:])
