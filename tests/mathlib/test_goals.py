"""Whole searches, counterexamples and lemmas, on Mathlib's types."""

import pytest

from messages import pool

PROVED = {
    "a fact behind a definition": """
def Steep (g : ℕ → ℝ) := ∀ n, g n + 2 ≤ g (n + 1)
example (g : ℕ → ℝ) (h : Steep g) (k : ℕ) : g k + 3 < g (k + 1 + 1)""",
    "standard facts about its terms": """
example {α : Type} [Fintype α] [DecidableEq α] (s t : Finset α) :
    s.card + t.card ≤ Fintype.card α + (s ∩ t).card""",
    "a sum, term by term": """
example (s : Finset ℕ) (g : ℕ → ℝ) (h : ∀ i, g i ≤ 3) : ∑ i ∈ s, g i ≤ 3 * s.card""",
    "a sum, by induction": """
example (n : ℕ) : ∑ i ∈ Finset.range n, (2 * (i : ℝ) + 1) = n ^ 2""",
    "squares after clearing denominators": """
example (x y : ℝ) (hx : 0 < x) (hy : 0 < y) : 4 / (x + y) ≤ 1 / x + 1 / y""",
    "squares that no pattern gives": """
example (x y : ℝ) : 0 ≤ 2 * x ^ 4 + 2 * x ^ 3 * y - x ^ 2 * y ^ 2 + 5 * y ^ 4""",
    "squares under an equation": """
example (a b c : ℝ) (h : a + 2 * b + 3 * c = 14) : 14 ≤ a ^ 2 + b ^ 2 + c ^ 2""",
    "a root": """
example (x : ℝ) (h : x ^ 3 + 6 = 7 * x) (k : x < 0) : |x| = 3""",
    "two roots of one number": """
example (x : ℝ) (h : 0 < x) (k : 2 * x ^ 2 = 24) : x = √27 - √3""",
    "a bound and its cases": """
example (m n : ℕ) (h : m * m + n * n = 25) (k : m < n) (p : 0 < m) : m + n = 7""",
    "bounds behind definitions": """
example {α : Type} [Preorder α] (s t : Set α) (a b : α) (h : s ⊆ t) (k : a ∈ upperBounds t)
    (l : a ≤ b) : s ⊆ Set.Iic b""",
    "remainders": "example (n : ℤ) : n ^ 4 % 5 ≠ 2",
}
FALSE = {
    "(x : ℝ) : x < x ^ 2": "x = 0",
    "(x : ℚ) (h : 0 < x) : x * x ≥ x": "x = 1 / 2",
    "(s t : Finset ℕ) : (s ∪ t).card = s.card + t.card": "s = {0}, t = {0}",
    "(x : ZMod 5) : x ^ 2 = x": "x = 2",
    "{R : Type} [CommRing R] (a : R) : a + a = a": "R = ℤ, a = ",
}


@pytest.mark.parametrize("name", PROVED)
def test_the_search_proves(ask, name):
    text = f"{PROVED[name]} := by\n  sorry\n"
    found = ask(text, pool.Explore, heartbeats=150_000, seconds=300)
    (verdict,) = ask(text, pool.Check, candidates=(found.proof,))
    assert (verdict.tag, verdict.deprecations) == (None, ())


@pytest.mark.parametrize(("statement", "values"), FALSE.items())
def test_a_false_statement_gets_values_as_a_person_writes_them(ask, statement, values):
    text = f"example {statement} := by\n  sorry\n"
    found, hole = ask(text, pool.Falsify), ask(text, pool.Open).holes[0]
    assert str(found).startswith(f"false for {values}")
    assert not ask(
        text, lambda **given: pool.Refute(**given, hole=hole, counterexample=found)
    ).fault


def names(lemmas):
    return [lemma.name for lemma in lemmas]


def test_no_lemma_is_offered_for_another_type_or_with_an_instance_that_is_lacking(ask):
    real = "example (a b x : ℝ) (h : 0 < x) : (a + b) ^ 2 / x ≤ a ^ 2 / x := sorry\n"
    assert not [n for n in names(ask(real, pool.Describe, count=30).lemmas) if n.startswith("Nat.")]
    sums = "example {α : Type} [Fintype α] (g : α → α → ℤ) : ∑ a, ∑ b, g a b = ∑ b, ∑ a, g a b"
    found = names(ask(f"{sums} := sorry", pool.Describe, count=30).lemmas)
    assert found[0] == "Finset.sum_comm"
    assert not {"Fintype.sum_unique", "Fintype.sum_empty"} & set(found)


@pytest.mark.parametrize(
    ("query", "is_pattern", "lemma"),
    [
        ("swap the order of two sums", False, "Finset.sum_comm"),
        ("triangle inequality", False, "abs_add_le"),
        ("card_insert_of_not_mem", False, "Finset.card_insert_of_notMem"),
        ("0 < ∑ _ ∈ _, _", True, "Finset.sum_pos"),
    ],
)
def test_a_lemma_is_found_as_a_person_asks_for_it(ask, query, is_pattern, lemma):
    found = ask("example : True := sorry", pool.Find, query=query, count=5, is_pattern=is_pattern)
    assert lemma in names(found)


def test_a_pattern_whose_field_cannot_be_read_is_an_error(ask):
    query = "(_ ∪ _).card + (_ ∩ _).card = _"
    with pytest.raises(pool.LeanError, match=r"before a dot|field"):
        ask("example : True := sorry", pool.Find, query=query, count=5, is_pattern=True)


def test_a_type_built_on_a_quotient_is_not_taken_apart(ask):
    text = "example (r : ℝ) (s : Finset ℕ) (p : ℕ × ℕ) : r = p.1 + s.card := sorry"
    goal = ask(text, pool.Describe, count=0).goal
    assert {x.name: x.constructors for x in goal.locals} == {"r": (), "s": (), "p": (2,)}


def test_a_lemma_is_used_at_a_numeral_whose_type_only_the_goal_tells(ask):
    text = """opaque shift {R : Type} [Semiring R] (x : R) (n : ℕ) : R := x
axiom shift_mul_cast {R : Type} [Semiring R] (x : R) (n : ℕ) : shift (x * n) n = x
theorem shift_cast {R : Type} [Semiring R] (n : ℕ) : shift (n : R) n = 1 := sorry"""
    steering = pool.Steering(without=("rewrite_chain",))
    found = ask(text, pool.Explore, heartbeats=50_000, seconds=300, steering=steering)
    assert "shift_mul_cast (1 : R) n" in found.proof
