"""Guesses bounds for whole numbers, from the small values at which the hypotheses hold."""

import math
from collections.abc import Iterator

import numpy as np

from lean_pool.search.algebra.answers import Bound
from lean_pool.search.algebra.polynomials import Statement, System, exponents

# By the number of variables, how far from 0 each is tried.
REACH = {1: 2000, 2: 200, 3: 36}
MAX_CASES = 100


def _values(statement: Statement, grids: dict[int, np.ndarray]) -> np.ndarray | None:
    """Of a multiple of its polynomial, unless that has an unknown which is no variable."""
    terms = exponents(statement.polynomial)
    if any(power and at not in grids for powers in terms for at, power in enumerate(powers)):
        return None
    factors = statement.polynomial.coeffs()
    whole = math.lcm(*(int(factor.q) for factor in factors))
    products = (math.prod(grids[at] ** powers[at] for at in grids) for powers in terms)
    return np.asarray(
        sum(float(int(c * whole)) * p for c, p in zip(factors, products, strict=True))
    )


def solve(system: System) -> Iterator[Bound]:
    """A variable that is large at none of those values is taken to have no large value.

    An equation counts only as one of its two inequalities at a time. A bound that follows from so
    little is a wider one, but has a short proof.
    """
    variables = [at for at, each in enumerate(system.unknowns) if each.is_variable]
    if system.is_field or len(variables) not in REACH:
        return
    reach = REACH[len(variables)]
    values = np.arange(-reach if system.is_ring else 0, reach + 1, dtype=float)
    grids = dict(zip(variables, np.meshgrid(*[values] * len(variables), sparse=True), strict=True))
    holds = np.ones((len(values),) * len(variables), dtype=bool)
    halves = []
    for each in system.hypotheses:
        if (total := _values(each, grids)) is None or each.kind == "≠":
            continue
        system.entries += holds.size * len(each.polynomial) // 1000
        if each.kind == "=":
            halves += [total >= 0, total <= 0]
        else:
            holds &= total > 0 if each.kind == "<" else total >= 0
    regions = [region for region in (holds, *(holds & half for half in halves)) if region.any()]
    for at, grid in grids.items() if regions else ():
        possible = [np.broadcast_to(grid, holds.shape)[region] for region in regions]
        least, most = max(int(p.min()) for p in possible), min(int(p.max()) for p in possible)
        is_cut_off, name = max(-least, most) > reach * 0.75, system.unknowns[at].text
        if not is_cut_off and most - (least if system.is_ring else 0) <= MAX_CASES:
            lower = f"{least} ≤ {name} ∧ " if system.is_ring else ""
            yield Bound(name, f"{lower}{name} ≤ {most}")
