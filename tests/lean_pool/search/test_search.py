import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.search.moves import without_item
from lean_pool.search.precedents import analogy
from lean_pool.search.shorten import shorter
from messages import pool

PROGRAM = """
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def totalFrom : List Nat → Nat → Nat
  | [], a => a
  | x :: xs, a => totalFrom xs (a + x)
def place (a : Nat) : List Nat → List Nat
  | [] => [a]
  | x :: xs => if a ≤ x then a :: x :: xs else x :: place a xs
def sort : List Nat → List Nat
  | [] => []
  | x :: xs => place x (sort xs)
"""
GOALS = {
    "an accumulator": ("(xs : List Nat) : totalFrom xs 0 = total xs", "have key"),
    "a function that is called": ("(xs : List Nat) : total (sort xs) = total xs", "total (place "),
    "a witness": ("(n : Nat) : ∃ k, n * n + 2 * n + 1 = k * k", "refine ⟨n + 1"),
}


@pytest.mark.parametrize(("goal", "step"), GOALS.values(), ids=GOALS)
def test_the_search_invents_what_a_proof_needs(ask, goal, step):
    text = f"{PROGRAM}example {goal} := by\n  sorry\n"
    proof = ask(text, pool.Explore, heartbeats=30_000, seconds=200).proof
    assert step in proof
    assert ask(text, pool.Check, candidates=(proof,))[0].tag is None


def test_a_similar_proof_above_is_adapted(ask):
    text = """theorem odd (n : Nat) : ∃ a b, a * a = b * b + (2 * n + 77) := by
  exact ⟨n + 39, n + 38, by grind⟩
theorem odd' (n : Nat) : ∃ a b, b * b + 77 + n * 2 = a * a := by
  sorry
"""
    assert "n + 39" in ask(text, pool.Explore, heartbeats=5000, seconds=200).proof
    assert analogy("map_take", "map_drop", "simp [length_take]") == "simp [length_drop]"


def test_a_budget_of_heartbeats_gives_the_same_search_again(ask):
    text = "example (a b c : Nat) (h : a ^ 3 + b ^ 3 = c ^ 3) : a * b * c = 0 := by\n  sorry\n"
    _, first, second = (ask(text, pool.Explore, heartbeats=1500, seconds=200) for _ in range(3))
    assert first.proof is None and first.steps > 5
    assert first == second


def test_a_counterexample_has_its_values(ask):
    text = f"{PROGRAM}example (xs : List Nat) : sort xs = xs := by\n  sorry\n"
    assert str(ask(text, pool.Falsify)) == "false for xs = [1, 0]"
    assert ask(text.replace("sort xs = xs", "total (sort xs) = total xs"), pool.Falsify) is None


def test_a_hypothesis_that_cannot_be_computed_has_to_be_proved(ask):
    text = "example (n : Nat) (h : ∀ k, k < k + 1) : n < 2 := by\n  sorry\n"
    assert str(ask(text, pool.Falsify)) == "false for n = 2"
    assert ask(text.replace("k < k + 1", "n < k + 1"), pool.Falsify) is None


def test_an_item_is_dropped_by_its_column():
    assert without_item("grind [a, = b, c]", 12) == ("grind [a, c]", "= b")
    assert without_item("grind [a]", 0) is None


@given(st.lists(st.sampled_from(["simp [a, b]", "· rfl", "  omega", "rw [c]", "induction n"])))
def test_shortening_only_shortens(lines):
    proof = "\n".join(lines)
    assert all(len(text) < len(proof) for text in shorter(proof))
