"""Writes a polynomial as a sum of the equations among the hypotheses, each times a cofactor."""

import math
from collections.abc import Iterator, Sequence

from flint import fmpq, fmpq_mat

from lean_pool.search.algebra.polynomials import Polynomial, Statement, System, degree, exponents

MAX_COLUMNS = 300
# The cofactors' degrees may have to be this much higher than the polynomials suggest.
MORE_DEGREES = 2


def multiples(system: System, least: int) -> Iterator[list[tuple[Statement, Polynomial]]]:
    """For each degree from `least` on, every equation with every monomial that keeps it within."""
    equations = system.equations
    start = max([least, *(degree(each.polynomial) for each in equations)])
    for most in range(start, start + MORE_DEGREES + 1) if equations else ():
        room = [most - degree(each.polynomial) for each in equations]
        if sum(map(system.count_monomials, room)) <= MAX_COLUMNS:
            pairs = zip(equations, room, strict=True)
            found = [
                (each, monomial) for each, left in pairs for monomial in system.monomials(left)
            ]
            yield sorted(found, key=lambda pair: degree(pair[1]))


def first_dependence(
    system: System, columns: Sequence[Polynomial], start: int
) -> tuple[int, list[fmpq]] | None:
    """The first column from `start` on that is a combination of earlier ones, and their factors."""
    rows = {each: 0 for column in columns for each in exponents(column)}
    rows = {each: number for number, each in enumerate(rows)}
    matrix = fmpq_mat(len(rows), len(columns))
    for at, column in enumerate(columns):
        for each, factor in zip(exponents(column), column.coeffs(), strict=True):
            matrix[rows[each], at] = factor
    system.entries += len(rows) * len(columns) // 10
    reduced, rank = matrix.rref()
    pivots: list[int] = []
    for at in range(len(columns)):
        if len(pivots) < rank and reduced[len(pivots), at] != 0:
            pivots.append(at)
        elif at >= start:
            factors = {pivot: reduced[row, at] for row, pivot in enumerate(pivots)}
            return at, [factors.get(earlier, fmpq(0)) for earlier in range(at)]
    return None


def _text(system: System, cofactors: Sequence[tuple[Statement, Polynomial]]) -> str:
    text = ""
    for equation, cofactor in cofactors:
        is_negative = all(factor < 0 for factor in cofactor.coeffs())
        size = -cofactor if is_negative else cofactor
        factor = system.text(size) if len(size) == 1 else system.argument(size)
        sign = (" - " if is_negative else " + ") if text else "-" if is_negative else ""
        text += sign + ("" if size.is_one() else f"{factor} * ") + equation.relation.proof
    return text


def solve(system: System) -> Iterator[str]:
    """The argument of a `linear_combination` that proves the target."""
    if not (system.target and system.target.kind == "="):
        return
    wanted = system.target.polynomial
    for pairs in multiples(system, degree(wanted)):
        columns = [each.polynomial * monomial for each, monomial in pairs]
        if found := first_dependence(system, [*columns, wanted], len(columns)):
            terms = list(zip(pairs, found[1], strict=True))
            cofactors = [
                (each, sum((m * c for (other, m), c in terms if other is each), wanted * 0))
                for each in system.equations
            ]
            is_whole = math.lcm(*(int(factor.q) for factor in found[1])) == 1
            if (system.is_field or is_whole) and any(found[1]):
                yield _text(system, [pair for pair in cofactors if not pair[1].is_zero()])
            return
