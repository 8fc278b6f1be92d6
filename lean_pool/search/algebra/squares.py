"""Proposes the squares of a certificate, by semidefinite programming.

The solver's answer is only near a real one. So it is rounded in several ways, and the linear
program of `certificates.py` then finds an exact sum of some of those squares, if there is one.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import clarabel
import numpy as np
from flint import fmpq
from scipy import linalg, sparse

from lean_pool.search.algebra.matrices import matrix_of
from lean_pool.search.algebra.polynomials import Polynomial, System, primitive

MAX_ITERATIONS = 60
# An eigenvalue that is smaller than this share of the largest is taken for 0.
NEGLIGIBLE = 2e-5
DENOMINATORS = (4, 24, 400)
MAX_PAIRED = 8

Block = tuple[Polynomial, Sequence[Polynomial]]
"""What a sum of squares is multiplied by, and the monomials that its squares are made of."""


def _rounded(row: np.ndarray, basis: Sequence[Polynomial], denominator: int) -> Polynomial:
    fractions = (Fraction(float(each)).limit_denominator(denominator) for each in row)
    terms = (
        each * fmpq(f.numerator, f.denominator) for each, f in zip(basis, fractions, strict=True)
    )
    return sum(terms, basis[0] * 0)


def _roots(gram: np.ndarray, monomials: Sequence[Polynomial], largest: float) -> list[Polynomial]:
    """In a tight inequality only some polynomials can be squared. They have a rational basis."""
    sizes, vectors = np.linalg.eigh(gram)
    span = vectors[:, sizes > NEGLIGIBLE * largest].T
    if not len(span):
        return []
    pivots = np.sort(linalg.qr(span, pivoting=True, mode="r")[1][: len(span)])
    rows = np.linalg.solve(span[:, pivots], span)
    basis = [_rounded(row, monomials, DENOMINATORS[1]) for row in rows]
    inner = gram[np.ix_(pivots, pivots)] + 1e-9 * largest * np.eye(len(pivots))
    triangle = linalg.ldl(inner)[0].T
    found = [*basis, *(_rounded(row, basis, n) for n in DENOMINATORS for row in triangle)]
    for a, b in itertools.combinations(basis, 2) if len(basis) <= MAX_PAIRED else ():
        found += [a - b, a + b]
    return [primitive(each) for each in found if not each.is_zero()]


def _triangle(size: int) -> Iterator[tuple[int, int, float]]:
    """The entries of a symmetric matrix in the solver's order, each with the solver's scale."""
    for column in range(size):
        for row in range(column + 1):
            yield row, column, 1.0 if row == column else math.sqrt(2)


def proposed(
    system: System, wanted: Polynomial, blocks: Sequence[Block], free: Sequence[Polynomial]
) -> list[list[Polynomial]]:
    """For each block, what to square so that all add up to `wanted`, with multiples of `free`."""
    entries = [(block, *entry) for block in blocks for entry in _triangle(len(block[1]))]
    columns = [factor * basis[row] * basis[column] for (factor, basis), row, column, _ in entries]
    matrix = matrix_of([*columns, *free, wanted]).tocsc()
    scales = [scale for *_, scale in entries] + [1.0] * len(free)
    count, values = len(scales), matrix[:, [-1]].toarray().ravel()
    constraints = sparse.vstack(
        [matrix[:, :-1] @ sparse.diags_array(scales), -sparse.eye_array(len(entries), count)]
    )
    cones = [clarabel.PSDTriangleConeT(len(basis)) for _, basis in blocks]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, MAX_ITERATIONS, 1
    # With free multiples the sums can grow without end, so the smallest is asked for.
    trace = [float(bool(free) and row == column) for _, row, column, _ in entries]
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix((count, count)),
        np.array(trace + [0.0] * len(free)),
        sparse.csc_matrix(constraints),
        np.concatenate([values / np.abs(values).max(), np.zeros(len(entries))]),
        [clarabel.ZeroConeT(len(values)), *cones],
        settings,
    ).solve()
    system.entries += 20 * count + sum(len(basis) ** 4 for _, basis in blocks) // 20
    if "Infeasible" in str(solution.status) or not np.isfinite(solution.x).all():
        return []
    grams, found = [np.zeros((len(basis),) * 2) for _, basis in blocks], iter(solution.x)
    for gram in grams:
        for row, column, scale in _triangle(len(gram)):
            gram[row, column] = gram[column, row] = next(found) / scale
    largest = max(np.abs(gram).max() for gram in grams)
    return [_roots(gram, basis, largest) for gram, (_, basis) in zip(grams, blocks, strict=True)]
