"""Guesses bounds for whole numbers, from the small values at which the hypotheses hold."""

import itertools
import math
import operator
from collections.abc import Iterator

import numpy as np

from lean_pool.search.algebra.answers import Bound
from lean_pool.search.algebra.polynomials import System, exponents, primitive

# By the number of variables, how far from 0 each is tried.
REACH = {1: 2000, 2: 200, 3: 36}
MAX_CASES = 60
RELATIONS = {"=": operator.eq, "≠": operator.ne, "≤": operator.le, "<": operator.lt}


def solve(system: System) -> Iterator[Bound]:
    """A variable that is large at none of those values is taken to have no large value."""
    variables = [at for at, each in enumerate(system.unknowns) if each.is_variable]
    if system.is_field or len(variables) not in REACH:
        return
    reach = REACH[len(variables)]
    values = np.arange(-reach if system.is_ring else 0, reach + 1, dtype=float)
    grids = dict(zip(variables, np.meshgrid(*[values] * len(variables), sparse=True), strict=True))
    holds = np.ones((len(values),) * len(variables), dtype=bool)
    for each in system.hypotheses:
        terms = exponents(each.polynomial)
        if all(
            at in grids for powers in terms for at in itertools.compress(itertools.count(), powers)
        ):
            whole = primitive(each.polynomial) * (1 if each.polynomial.coeffs()[0] > 0 else -1)
            total = sum(
                int(factor.p) * math.prod(grids[at] ** powers[at] for at in grids)
                for powers, factor in zip(terms, whole.coeffs(), strict=True)
            )
            holds &= RELATIONS[each.kind](0, total)
            system.entries += holds.size * len(terms) // 1000
    for at, grid in grids.items() if holds.any() else ():
        possible, name = np.broadcast_to(grid, holds.shape)[holds], system.unknowns[at].text
        least, most = int(possible.min()), int(possible.max())
        is_cut_off = max(-least, most) > reach * 0.75
        if not is_cut_off and most - (least if system.is_ring else 0) <= MAX_CASES:
            lower = f"{least} ≤ {name} ∧ " if system.is_ring else ""
            yield Bound(name, f"{lower}{name} ≤ {most}")
