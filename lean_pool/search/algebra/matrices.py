"""Polynomials as the columns of a matrix, for the numerical solvers."""

from collections.abc import Sequence

from scipy import sparse

from lean_pool.search.algebra.polynomials import Polynomial


def matrix_of(columns: Sequence[Polynomial]) -> sparse.coo_array:
    """With a row for each monomial that they have."""
    rows: dict[object, int] = {}
    places, numbers, values = [], [], []
    for number, column in enumerate(columns):
        for monomial, factor in column.terms():
            places.append(rows.setdefault(monomial, len(rows)))
            numbers.append(number)
            values.append(int(factor.p) / int(factor.q))
    return sparse.coo_array((values, (places, numbers)), shape=(len(rows), len(columns)))
