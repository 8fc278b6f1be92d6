"""The solvers, on goals that are true by construction. In tests/mathlib, Lean checks theirs."""

import functools
import re
from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lean_pool.backend.terms import Arithmetic, Relation, Unknown
from lean_pool.search.algebra import bounds, certificates, combinations, values
from lean_pool.search.algebra.polynomials import System

X, Y, Z = (["x", number] for number in range(3))
SMALL = st.integers(-4, 4)


def total(*terms):
    return functools.reduce(lambda a, b: ["+", a, b], terms)


def linear(factors):
    return total(*(["*", n, x] for n, x in zip(factors, (X, Y, 1), strict=True)))


FORMS = st.tuples(SMALL.filter(bool), SMALL, SMALL).map(linear)


def system(target, *hypotheses, carrier="ℝ"):
    stated = [("", *target)] if target else []
    stated += [(f"h{number}", *each) for number, each in enumerate(hypotheses)]
    kinds = carrier, carrier != "ℕ", carrier == "ℝ"
    relations = tuple(Relation(name, kind, a, b, *kinds) for name, a, kind, b in stated)
    return System.of(Arithmetic(tuple(Unknown(x, True, False) for x in "xyz"), relations))


def value_of(text, **variables):
    exact = re.sub(r"(?<![\w^])(?<!\^ )\d+", r"F(\g<0>)", text).replace("^", "**")
    return eval(exact, {"F": Fraction, **variables})


def side(tree, x, y):
    if isinstance(tree, int):
        return tree
    if tree[0] == "x":
        return (x, y)[tree[1]]
    a, b = (side(each, x, y) for each in tree[1:])
    return a + b if tree[0] == "+" else a * b


@given(FORMS, FORMS, FORMS, FORMS, SMALL, SMALL)
def test_a_combination_of_equations_is_found_and_has_the_targets_value(a, b, p, q, x, y):
    target = total(["*", p, a], ["*", q, b])
    goal = system((target, "=", 0), (a, "=", 0), (b, "=", 0))
    assume(not goal.target.polynomial.is_zero())
    (found,) = combinations.solve(goal)
    assert value_of(found, x=x, y=y, h0=side(a, x, y), h1=side(b, x, y)) == side(target, x, y)


@settings(max_examples=25)
@given(FORMS, FORMS)
def test_a_sum_of_squares_gets_a_certificate_and_a_false_inequality_none(a, b):
    squares = total(["^", a, 2], ["^", b, 2])
    (found,) = certificates.solve(system((0, "≤", squares)))
    assert found.hints and all(hint.startswith("sq_nonneg ") for hint in found.hints)
    assert not list(certificates.solve(system((squares, "≤", 1))))


def test_a_product_of_bounds_is_cited_as_one():
    goal = system((total(X, Y), "≤", total(["*", X, Y], 1)), (1, "≤", X), (1, "<", Y))
    (found,) = certificates.solve(goal)
    assert found.hints == ("mul_nonneg (sub_nonneg.2 h0) (sub_pos.2 h1).le",)


@given(SMALL, SMALL)
def test_equations_are_solved_for_their_values(x, y):
    goal = system(None, (total(X, Y), "=", x + y), (["-", X, Y], "=", x - y))
    assert [each.claim for each in values.solve(goal)] == [f"x = {x}", f"y = {y}"]


def test_an_equation_is_factored():
    (found,) = values.solve(system(None, (total(["^", X, 2], 6), "=", ["*", 5, X])))
    assert sorted(found.claim.removesuffix(" = 0").split(" * ")) == ["(x - 2)", "(x - 3)"]


def test_only_a_variable_with_no_large_value_is_bounded():
    goal = system(None, (["*", X, X], "≤", 50), (X, "<", Y), carrier="ℕ")
    assert [each.claim for each in bounds.solve(goal)] == ["x ≤ 7"]


def test_a_polynomial_that_is_too_large_is_left_out():
    huge = ["^", ["^", total(X, Y, Z, 1), 12], 12]
    assert system((huge, "≤", 0), (0, "≤", X)).target is None
