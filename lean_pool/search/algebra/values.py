"""Solves the equations among the hypotheses for an unknown, or factors one of them."""

import itertools
from collections.abc import Iterator

from lean_pool.search.algebra.answers import Consequence
from lean_pool.search.algebra.combinations import first_dependence, multiples
from lean_pool.search.algebra.polynomials import Polynomial, System, degree, primitive

MAX_ROOTS = 4


def _alone(system: System, unknown: Polynomial) -> Polynomial | None:
    """The polynomial of lowest degree in this unknown alone that the equations make 0."""
    powers, found = [unknown**n for n in range(MAX_ROOTS + 1)], []
    for pairs in multiples(system, 1):
        columns = [each.polynomial * monomial for each, monomial in pairs]
        if dependence := first_dependence(system, [*columns, *powers], len(columns)):
            at, factors = dependence
            lower = zip(powers, factors[len(columns) :], strict=False)
            found.append(powers[at - len(columns)] - sum(power * factor for power, factor in lower))
            if degree(found[-1]) <= 1:
                break
    return min(found, key=degree, default=None)


def _monic(polynomial: Polynomial) -> Polynomial:
    return polynomial / polynomial.coeffs()[0]


def _product(system: System, polynomial: Polynomial) -> Iterator[Consequence]:
    factors = [primitive(factor) for factor, times in polynomial.factor()[1] for _ in range(times)]
    is_known = any(primitive(each.polynomial) in factors for each in system.equations)
    if system.is_ring and 1 < len(factors) <= MAX_ROOTS and not is_known:
        yield Consequence(f"{' * '.join(map(system.argument, factors))} = 0", len(factors))


def solve(system: System) -> Iterator[Consequence]:
    """Values come before products."""
    products = [each.polynomial for each in system.equations]
    # As `x ^ 2 = 2` and `y ^ 2 = 2` give `x ^ 2 - y ^ 2`.
    products += [a - b for a, b in itertools.combinations(map(_monic, products), 2) if a != b]
    stated = [each.relation for each in system.equations]
    for unknown, described in zip(system.ring.gens(), system.unknowns, strict=True):
        if (found := _alone(system, unknown)) is None:
            continue
        if degree(found) > 1:
            products.insert(0, found)
        elif degree(found) == 1:
            value = system.text(unknown - found)
            is_stated = any(
                each.polynomial == -found and relation.left[0] == "x"
                for each, relation in zip(system.equations, stated, strict=True)
                if not isinstance(relation.left, int)
            )
            is_possible = system.is_field or "/" not in value
            if not is_stated and is_possible and (system.is_ring or "-" not in value):
                # Nothing else may tell the type of a term such as `2 ^ x`.
                is_typed = described.is_variable or described.is_cast or "^" not in described.text
                subject = described.text if is_typed else f"{described.text[:-1]} : {system.type})"
                claim = f"{subject} = {value}"
                yield Consequence(claim, 1, described.is_variable, described.is_cast)
    yield from dict.fromkeys(each for product in products for each in _product(system, product))
