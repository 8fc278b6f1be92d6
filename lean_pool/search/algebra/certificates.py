"""Finds the squares and products from which an inequality follows by linear arithmetic.

The hypotheses and the negated target contradict each other if some of their products, each times a
square, add up to 0 with multiples of the equations, though one of the products is above 0.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import optimize, sparse

from lean_pool.backend.terms import Unknown
from lean_pool.search.algebra import squares
from lean_pool.search.algebra.answers import Certificate
from lean_pool.search.algebra.matrices import matrix_of
from lean_pool.search.algebra.polynomials import Polynomial, Statement, System, degree, exponents

NEGATION, NATURALS, INTEGERS = "hn", "ℕ", "ℤ"
MAX_BOUNDS, MAX_FACTORS, MAX_PRODUCTS = 8, 3, 90
MAX_BASIS, MAX_COLUMNS, MAX_HINTS = 28, 2500, 24
# Of the entries that the linear programs of one goal may have in all.
MAX_ENTRIES = 70_000


@dataclass(frozen=True)
class Term:
    """A polynomial that is at least 0, with the proof of that."""

    polynomial: Polynomial
    weak: str
    strict: str = ""
    """A proof that it is above 0, if it is."""
    is_given: bool = False
    """`linarith` knows it without a hint."""

    def times(self, other: "Term") -> "Term":
        if self.polynomial.is_one():
            return other
        strict = f"(mul_pos {self.strict} {other.strict})" if self.strict and other.strict else ""
        weak = f"(mul_nonneg {self.weak} {other.weak})"
        return Term(self.polynomial * other.polynomial, weak, strict)


def _bound(system: System, stated: Statement) -> Term:
    """Among whole numbers, `a < b` says that `a + 1 ≤ b`."""
    polynomial, proof, is_strict = stated.polynomial, stated.relation.proof, stated.kind == "<"
    if is_strict and system.type == INTEGERS:
        return Term(polynomial - 1, f"(sub_nonneg.2 (Int.add_one_le_of_lt {proof}))", is_given=True)
    lemma = "sub_pos" if is_strict else "sub_nonneg"
    text = proof if stated.relation.left == 0 else f"({lemma}.2 {proof})"
    weak, strict = (f"{text}.le", text) if is_strict else (text, "")
    return Term(polynomial, weak, strict, is_given=True)


def _bounds(system: System) -> list[Term]:
    found = [_bound(system, each) for each in system.hypotheses if each.kind in ("≤", "<")]
    for unknown, described in zip(system.ring.gens(), system.unknowns, strict=True):
        if described.is_cast:
            found.append(Term(unknown, f"(Nat.cast_nonneg _ : 0 ≤ {described.text})"))
    return found[:MAX_BOUNDS]


def _products(one: Term, bounds: Sequence[Term], most: int) -> list[Term]:
    """A bound times itself is a square, and needs no product."""
    found = [one]
    for count in range(1, MAX_FACTORS + 1):
        for factors in itertools.combinations(bounds, count):
            if count == 1 or sum(degree(each.polynomial) for each in factors) <= most:
                product = one
                for each in factors:
                    product = product.times(each)
                found.append(product)
    return found[:MAX_PRODUCTS]


class _Problem:
    """Sums up to one degree."""

    def __init__(
        self, system: System, negated: Term | None, most: int, *, multiplies: bool
    ) -> None:
        self._system, self._negated, self._most = system, negated, most
        one = Term(system.ring.constant(1), "", "one_pos", is_given=True)
        given = [negated] if negated else []
        self._products = _products(one, _bounds(system) + (given if multiplies else []), most)
        self._given = [] if multiplies else given
        self._free = [
            (each, monomial)
            for each in system.equations
            for monomial in itertools.islice(
                system.monomials(max(most - degree(each.polynomial), 0)), MAX_COLUMNS // 10
            )
        ]
        parts = [each.polynomial for each in (*self._products, *given)]
        parts += [each.polynomial for each in system.equations]
        self._is_homogeneous = all(len(set(map(sum, exponents(each)))) <= 1 for each in parts)

    def _basis(self, product: Term) -> list[Polynomial]:
        half, odd = divmod(self._most - degree(product.polynomial), 2)
        found = itertools.islice(self._system.monomials(max(half, 0)), 8 * MAX_BASIS)
        if self._is_homogeneous and self._negated:
            return [] if odd else [each for each in found if degree(each) == half][:MAX_BASIS]
        return list(found)[:MAX_BASIS]

    def _squared(self, product: Term, roots: Iterable[Polynomial]) -> Iterator[Term]:
        texts = {self._system.argument(root): root for root in roots if degree(root) > 0}
        for text, root in texts.items():
            yield product.times(Term(root * root, f"(sq_nonneg {text})"))

    def with_plain_squares(self) -> list[str] | None:
        """Those of monomials, and of the sums and differences of two."""
        terms: list[Term] = []
        for product in self._products:
            basis = self._basis(product)
            pairs = itertools.combinations(basis[::-1], 2)
            roots = [*basis, *(root for a, b in pairs for root in (b - a, b + a))]
            terms += itertools.islice(self._squared(product, roots), MAX_COLUMNS - len(terms))
        return self._hints(terms)

    def with_any_squares(self) -> list[str] | None:
        used = [each for each in self._products if self._basis(each)]
        blocks = [(each.polynomial, self._basis(each)) for each in used]
        size = sum(len(basis) ** 2 for _, basis in blocks)
        if size == len(blocks) or size > 2 * MAX_COLUMNS:
            return None
        wanted = -(self._given[0] if self._given else self._products[0]).polynomial
        if self._given and self._system.type == INTEGERS:
            wanted -= 1
        free = [each.polynomial * monomial for each, monomial in self._free]
        found = squares.proposed(self._system, wanted, blocks, free) if degree(wanted) >= 0 else []
        terms = [
            t for each, roots in zip(used, found, strict=False) for t in self._squared(each, roots)
        ]
        return self._hints(terms) if terms else None

    def _multiple(self, equation: Statement, cofactor: Polynomial) -> str:
        factor = self._system.argument(cofactor)
        return f"mul_eq_zero_of_right {factor} (sub_eq_zero.2 {equation.relation.proof})"

    def _hints(self, with_squares: Sequence[Term]) -> list[str] | None:
        """A short hint costs less, so the proof is a short one."""
        terms = [*self._given, *self._products, *with_squares]
        multiples = [each.polynomial * monomial for each, monomial in self._free]
        matrix = matrix_of([*(each.polynomial for each in terms), *multiples]).tocsc()
        self._system.entries += 500 + matrix.nnz
        sizes = np.maximum(abs(matrix).max(axis=0).toarray().ravel(), 1e-9)
        matrix = matrix @ sparse.diags_array(1 / sizes)
        matrix = sparse.hstack([matrix, -matrix[:, len(terms) :]])
        costs = [0 if each.is_given else len(each.weak) for each in terms]
        costs += 2 * [10 * degree(monomial) for _, monomial in self._free]
        strict = [float(bool(each.strict)) for each in terms] + [0.0] * 2 * len(multiples)
        found = optimize.linprog(
            costs,
            A_eq=sparse.vstack([matrix, sparse.coo_array([strict])]),
            b_eq=[0] * matrix.shape[0] + [1],
            method="highs-ds",
            options={"maxiter": 3000},
        )
        if not found.success:
            return None
        is_used = found.x > 1e-10
        used = [each for each in itertools.compress(terms, is_used) if not each.is_given]
        hints = [(each.strict or each.weak).removeprefix("(").removesuffix(")") for each in used]
        for equation, monomial in itertools.compress(self._free * 2, is_used[len(terms) :]):
            if degree(monomial) > 0:
                hints.append(self._multiple(equation, monomial))
        hints = [
            f"({hint})" if " : " in hint and hint.startswith("Nat.") else hint for hint in hints
        ]
        return hints if len(hints) <= MAX_HINTS else None


def _refute(system: System, negated: Term | None, *, may_multiply: bool) -> Certificate | None:
    stated = [each.polynomial for each in system.hypotheses]
    own = degree(negated.polynomial) if negated else 0
    least = max([2, own, *(min(degree(each), max(own, 4)) for each in stated)])
    stages = [(least, False), (least + 1, False), (2 * math.ceil(least / 2) + 2, False)]
    if negated and may_multiply:
        stages[1:1] = [(least, True)]
        stages += [(least + 1, True), (least + 2, True)]
    for most, multiplies in stages:
        problem = _Problem(system, negated, most, multiplies=multiplies)
        for attempt in (problem.with_plain_squares, problem.with_any_squares):
            if system.entries > MAX_ENTRIES:
                return None
            if (hints := attempt()) is not None:
                return Certificate(tuple(hints), NEGATION if multiplies else "")
    return None


def _negated(system: System, target: Statement, sign: int = -1) -> Term:
    """Of an inequality; or of an equation, that it fails in the direction of `sign`."""
    kind: Literal["≤", "<"] = "≤" if target.kind == "<" else "<"
    relation = replace(target.relation, proof=NEGATION, kind=kind, left=None)
    return _bound(system, Statement(relation, sign * target.polynomial))


def _certificate(system: System) -> Certificate | None:
    """An equation is two inequalities. With no target, the hypotheses may contradict each other."""
    target = system.target
    if not target or target.kind != "=":
        return _refute(system, _negated(system, target) if target else None, may_multiply=True)
    hints: list[str] = []
    for sign in (1, -1):
        if not (half := _refute(system, _negated(system, target, sign), may_multiply=False)):
            return None
        hints += half.hints
    return Certificate(tuple(dict.fromkeys(hints)))


def solve(system: System) -> Iterator[Certificate]:
    """Natural numbers have no differences, so they are taken as integers."""
    if is_cast := system.type == NATURALS:
        system.type, system.is_ring = INTEGERS, True
        system.unknowns = [
            Unknown(f"({x.text} : {INTEGERS})", False, True) for x in system.unknowns
        ]
    is_fit = system.is_ring and not (system.target and system.target.kind == "≠")
    if is_fit and (found := _certificate(system)):
        yield replace(found, is_cast=is_cast)
