"""A goal's equations and inequalities as polynomials, and polynomials as Lean's text."""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from lean_pool.backend.terms import Arithmetic, Relation, Unknown

Polynomial = fmpq_mpoly
Exponents = tuple[int, ...]
MAX_UNKNOWNS, MAX_DEGREE, MAX_TERMS = 10, 12, 400
OPERATORS: dict[str, Callable[..., Polynomial]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "neg": operator.neg,
}  # fmt: skip


class TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Statement:
    """That 0 stands in the relation to the polynomial, which is the right side less the left."""

    relation: Relation
    polynomial: Polynomial

    @property
    def kind(self) -> str:
        return self.relation.kind


def degree(polynomial: Polynomial) -> int:
    return int(polynomial.total_degree())


def exponents(polynomial: Polynomial) -> list[Exponents]:
    return [tuple(map(int, each)) for each in polynomial.monoms()]


def _numbers(side: Any) -> set[int]:
    """Of the unknowns in one side of a relation."""
    if isinstance(side, int):
        return set()
    return {side[1]} if side[0] == "x" else set().union(*map(_numbers, side[1:]))


def _related(relations: Sequence[Relation]) -> tuple[list[Relation], list[int]]:
    """The first, and those that share unknowns with it, as far as there is room for theirs."""
    chosen: list[Relation] = []
    numbers: set[int] = set()
    for is_last_round, relation in itertools.product((False, False, True), relations):
        own = _numbers(relation.left) | _numbers(relation.right)
        is_near = own & numbers or not numbers or is_last_round
        if relation not in chosen and is_near and len(own | numbers) <= MAX_UNKNOWNS:
            chosen.append(relation)
            numbers |= own
    return chosen, sorted(numbers)


def _expanded(side: Any, unknowns: dict[int, Polynomial], ring: fmpq_mpoly_ctx) -> Polynomial:
    if isinstance(side, int):
        return ring.constant(side)
    if side[0] == "x":
        return unknowns[side[1]]
    parts = [_expanded(each, unknowns, ring) for each in side[1:]]
    if side[0] == "^" and math.comb(len(parts[0]) + side[2], side[2]) > 10 * MAX_TERMS:
        raise TooLargeError
    result = parts[0] ** side[2] if side[0] == "^" else OPERATORS[side[0]](*parts)
    if len(result) > MAX_TERMS or degree(result) > MAX_DEGREE:
        raise TooLargeError
    return result


@dataclass
class System:
    """The relations in one type: the target's, or else the one that most hypotheses are in."""

    ring: fmpq_mpoly_ctx
    unknowns: Sequence[Unknown]
    target: Statement | None
    hypotheses: Sequence[Statement]
    type: str
    is_ring: bool
    is_field: bool
    entries: int = 0
    """The work that has been done on it, in entries of matrices."""

    @classmethod
    def of(cls, arithmetic: Arithmetic) -> Self | None:
        if not (relations := arithmetic.relations):
            return None
        types = Counter(each.type for each in relations if each.proof)
        is_bare_equation = relations[0].kind == "=" and relations[0].type not in types
        has_target = not (relations[0].proof or (is_bare_equation and types))
        chosen = relations[0].type if has_target else types.most_common(1)[0][0]
        related, numbers = _related([each for each in relations if each.type == chosen])
        if not numbers:
            return None
        ring = fmpq_mpoly_ctx.get(("x", len(numbers)), "deglex")
        unknowns, statements = dict(zip(numbers, ring.gens(), strict=True)), []
        for each in related:
            try:
                left, right = (_expanded(side, unknowns, ring) for side in (each.left, each.right))
            except TooLargeError:
                continue
            statements.append(Statement(each, right - left))
        target = next((each for each in statements if not each.relation.proof), None)
        hypotheses = [s for s in statements if s.relation.proof and degree(s.polynomial) > 0]
        texts, first = [arithmetic.unknowns[number] for number in numbers], related[0]
        return cls(ring, texts, target, hypotheses, chosen, first.is_ring, first.is_field)

    @property
    def equations(self) -> list[Statement]:
        return [each for each in self.hypotheses if each.kind == "="]

    def monomials(self, most: int) -> Iterator[Polynomial]:
        """Up to a degree, the lowest first."""
        for size in range(most + 1):
            for factors in itertools.combinations_with_replacement(self.ring.gens(), size):
                yield math.prod(factors, start=self.ring.constant(1))

    def count_monomials(self, most: int) -> int:
        return math.comb(len(self.unknowns) + most, most) if most >= 0 else 0

    def text(self, polynomial: Polynomial) -> str:
        """With a positive term first, if it has one."""
        terms = list(zip(exponents(polynomial), polynomial.coeffs(), strict=True))
        first = next((term for term in terms if term[1] > 0), None)
        text = ""
        for powers, factor in sorted(terms, key=lambda term: term is not first):
            named = zip(self.unknowns, powers, strict=True)
            parts = [x.text + (f" ^ {n}" if n > 1 else "") for x, n in named if n]
            size = str(abs(factor)).replace("/", " / ")
            sign = (" - " if factor < 0 else " + ") if text else "-" if factor < 0 else ""
            text += sign + " * ".join(parts if size == "1" and parts else [size, *parts])
        return text or "0"

    def argument(self, polynomial: Polynomial) -> str:
        """In brackets, unless it is one unknown or a numeral."""
        text = self.text(polynomial)
        is_whole = text.isdecimal() or any(text == each.text for each in self.unknowns)
        return text if is_whole else f"({text})"


def primitive(polynomial: Polynomial) -> Polynomial:
    """Its multiple with the smallest whole coefficients, and a positive first one."""
    factors = polynomial.coeffs()
    whole = polynomial * math.lcm(*(int(each.q) for each in factors))
    return whole / (
        math.gcd(*(int(each.p) for each in whole.coeffs())) * (1 if factors[0] > 0 else -1)
    )
