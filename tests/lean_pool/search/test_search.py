import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.native.screen import NativeScreen
from lean_pool.search.engine.loop import Search
from lean_pool.search.proof.tidy import shorter
from lean_pool.search.rule import Context
from lean_pool.search.rules import RULES
from lean_pool.search.rules.induction import induction
from lean_pool.search.rules.precedents import analogy
from lean_pool.search.rules.programs.unfolding import unfold_program
from lean_pool.text.blocks import Span
from lean_pool.text.editing import without_items
from messages import pool
from messages.lean import Lemma
from messages.tactics import using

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
    "an induction whose cases `simp` would spoil": (
        "(a b : List Bool) (h : a.Sublist b) :\n"
        "    (b.filter id).length - (b.length - a.length) ≤ (a.filter id).length",
        "induction h <;> grind",
    ),
}


@pytest.mark.parametrize(("goal", "step"), GOALS.values(), ids=GOALS)
def test_the_search_invents_what_a_proof_needs(ask, goal, step):
    text = f"{PROGRAM}example {goal} := by\n  sorry\n"
    steering = pool.Steering(without=("grind_with_instances",))  # It would find a lemma instead.
    proof = ask(text, pool.Explore, heartbeats=60_000, seconds=200, steering=steering).proof
    assert step in proof
    assert ask(text, pool.Check, candidates=(proof,))[0].tag is None


@pytest.mark.parametrize("name", ["n", "k"])
def test_a_similar_proof_above_is_adapted_to_the_names_of_this_goal(ask, name):
    text = f"""theorem odd (n : Nat) : ∃ a b, a * a = b * b + (2 * n + 77) := by
  exact ⟨n + 39, n + 38, by grind⟩
theorem odd' ({name} : Nat) : ∃ a b, b * b + 77 + {name} * 2 = a * a := by
  sorry
"""
    assert f"{name} + 39" in ask(text, pool.Explore, heartbeats=5000, seconds=200).proof


def test_a_similar_proofs_lemmas_follow_the_name_of_this_theorem():
    assert analogy("map_take", "map_drop", "simp [length_take]") == "simp [length_drop]"


def test_a_definition_that_has_lemmas_stays_folded(ask):
    text = """def pack (a b : Nat) : Nat := 2 ^ a * (2 * b + 1)
def twice (a b : Nat) : Nat := pack a b + pack b a
@[simp] theorem pack_zero (b : Nat) : pack 0 b = 2 * b + 1 := by simp [pack]
example : twice 0 0 + n = n + pack 0 0 + 1 := by
  sorry
"""
    goal = ask(text, pool.Describe, count=0).goal
    assert {d.name: d.lemmas for d in goal.definitions if d.is_local} == {"twice": 0, "pack": 1}
    first = min(unfold_program.moves(goal, Context()), key=lambda move: move.cost)
    assert first.tactic.text == "simp only [twice]"


def test_a_call_in_dot_notation_can_be_given_to_fun_induction(ask):
    text = """inductive Tree | leaf | fork (left right : Tree)
def Tree.size : Tree → Nat
  | leaf => 1
  | fork left right => left.size + right.size
example (t : Tree) : 0 < t.size := by
  sorry
"""
    (call,) = ask(text, pool.Describe, count=0).goal.calls
    proof = f"fun_induction {call.text} <;> omega"
    assert ask(text, pool.Check, candidates=(proof,))[0].tag is None


def test_an_induction_generalises_only_what_lean_lets_it(ask):
    text = """inductive Row : Nat → Type
  | nil : Row 0
  | cons (x : Nat) (rest : Row n) : Row (n + 1)
example (p : ∀ n, Row n → Nat → Prop) (n a : Nat) (row : Row n) : p n row a := by
  sorry
"""
    moves = induction.moves(ask(text, pool.Describe, count=0).goal, Context())
    tactics = [move.tactic.text for move in moves]
    assert {"induction n generalizing a", "induction row generalizing a"} <= set(tactics)


def test_a_lemma_whose_rewrite_would_leave_an_unknown_is_not_offered_for_that(ask):
    text = """opaque f : Nat → Nat
theorem f_same (a b : Nat) : f a = f b := sorry
theorem f_succ (a : Nat) : f a = f (a + 1) := sorry
example (a : Nat) : f a < 5 := by
  sorry
"""
    lemmas = {lemma.name: lemma for lemma in ask(text, pool.Describe, 2, count=8).lemmas}
    assert (lemmas["f_succ"].forward, lemmas["f_same"].forward) == (True, False)
    assert lemmas["f_succ"].score > lemmas["f_same"].score


def test_a_budget_of_heartbeats_gives_the_same_search_again(ask):
    text = "example (a b c : Nat) (h : a ^ 3 + b ^ 3 = c ^ 3) : a * b * c = 0 := by\n  sorry\n"
    _, first, second = (ask(text, pool.Explore, heartbeats=1500, seconds=200) for _ in range(3))
    assert first.proof is None and first.steps > 5
    assert first == second


def test_a_search_leaves_a_sketch_unless_another_can_follow(ask):
    text = """example (a b c : Nat) (h : a ^ 3 + b ^ 3 = c ^ 3) :
    a + b = b + a ∧ a * b * c = 0 := by
  sorry
"""

    def sketch(**limits):
        return ask(text, pool.Explore, wants_sketch=True, **limits).sketch

    assert sketch(heartbeats=6000, seconds=200, is_last=False) is None
    assert sketch(heartbeats=6000, seconds=200)
    assert sketch(heartbeats=10**9, seconds=8, is_last=False)


def test_a_counterexample_has_its_values(ask):
    text = f"{PROGRAM}example (xs : List Nat) : sort xs = xs := by\n  sorry\n"
    assert str(ask(text, pool.Falsify)) == "false for xs = [1, 0]"
    assert ask(text.replace("sort xs = xs", "total (sort xs) = total xs"), pool.Falsify) is None


def test_a_hypothesis_that_cannot_be_computed_has_to_be_proved(ask):
    text = "example (n : Nat) (h : ∀ k, k < k + 1) : n < 2 := by\n  sorry\n"
    assert str(ask(text, pool.Falsify)) == "false for n = 2"
    assert ask(text.replace("k < k + 1", "n < k + 1"), pool.Falsify) is None


def test_grind_goes_on_without_a_lemma_that_it_refuses(ask):
    text = """opaque f : Nat → Nat
axiom plain : True
axiom f_small (n : Nat) : f n < 3
example (n : Nat) : f n ≠ 5 := by
  sorry
"""
    others = tuple(rule.name for rule in RULES if rule.name != "old_lemmas")
    steering = pool.Steering(without=others, hints=pool.Hints(lemmas=("plain", "f_small")))
    assert ask(text, pool.Check, candidates=("grind [plain, f_small]",))[0].tag == "error"
    assert ask(text, pool.Explore, heartbeats=5000, steering=steering).proof == "grind [f_small]"


def test_a_wide_search_takes_a_step_that_leaves_many_goals(ask):
    cases = " ".join(f"| c{number}" for number in range(20))
    text = f"inductive T {cases}\ndef n : T → Nat | .c0 => 0 | _ => 1\n"
    text += "example (t : T) : n t < 2 := by\n  sorry\n"
    others = tuple(rule.name for rule in RULES if rule.name not in ("cases_of_variable", "decide"))
    narrow, wide = (
        ask(text, pool.Explore, heartbeats=9000, steering=pool.Steering(without=others, is_wide=w))
        for w in (False, True)
    )
    assert (narrow.proof, narrow.ran_dry) == (None, True)
    assert (wide.proof, wide.used) == ("cases t <;> decide", ("cases_of_variable", "decide"))


@given(st.lists(st.sampled_from(["simp [a, b]", "· rfl", "  omega", "rw [c]", "induction n"])))
def test_shortening_only_shortens(lines):
    proof = "\n".join(lines)
    assert all(len(text) < len(proof) for text in shorter(proof))


def test_a_step_is_dropped_or_merged_with_the_next():
    assert {"simp [b]", "simp [a, b]"} <= set(shorter("simp [a]\nsimp [b]"))


def test_cases_are_merged_into_a_grind_without_the_lemmas_of_arithmetic():
    proof = "induction xs\n· simp\n· simp_all only [total, Nat.add_zero]\n  omega"
    assert "induction xs <;> grind [total]" in shorter(proof)


@given(st.lists(st.booleans(), min_size=1, max_size=5), st.sampled_from([", ", ",\n  "]))
def test_any_items_of_a_list_can_be_dropped(dropped, separator):
    items = [f"← lemma{number}" for number in range(len(dropped))]
    proof = f"simp only [{separator.join(items)}] at h"
    gone = [item for item, drop in zip(items, dropped, strict=True) if drop]
    spans = [Span(proof.index(item), proof.index(item) + len(item)) for item in gone]
    kept = using("simp only", (item for item in items if item not in gone))
    assert without_items(proof, [Span(0, 4), *spans]).split() == f"{kept} at h".split()


def test_a_definition_may_have_the_name_of_a_tactic_that_the_file_lacks(ask):
    text = "@[irreducible] def group (n : Nat) := n + 1\nexample : n < group n := by\n  sorry\n"
    assert "group" in ask(text, pool.Explore, heartbeats=5000, seconds=200).proof


def test_a_guessed_constructor_is_spelt_so_that_newer_releases_do_not_warn(ask, monkeypatch):
    text = """macro "constructor!" : tactic => `(tactic| constructor)
opaque p : Prop
inductive Either : Prop | one : p → Either | other : False → Either
example (h : p) : Either := by
  sorry
"""
    tried = []
    monkeypatch.setattr(Search, "_try", lambda _self, _node, move: tried.append(move.tactic.text))
    ask(text, pool.Explore, heartbeats=3000, seconds=200)
    assert "constructor!" in tried and "constructor" not in tried


def test_a_fault_of_leans_during_the_search_is_reported(ask, monkeypatch):
    def lost(*_, **__):
        raise pool.LeanError("the worker ended")

    monkeypatch.setattr(NativeScreen, "evidence", lost)
    found = ask("opaque p : Prop\nexample : p := by\n  sorry\n", pool.Explore, heartbeats=2000)
    assert (found.proof, found.faults[:1]) == (None, ("the worker ended",))


def test_a_suggestion_for_one_goal_is_not_run_on_the_others(ask):
    text = f"{PROGRAM}example (a b) : total (a ++ b) = total a + total b := by\n  sorry\n"
    candidate = "induction a <;> simp_all? [total, Nat.add_assoc]"
    (verdict,) = ask(text, pool.Check, candidates=(candidate,))
    assert verdict.tag is None and "?" not in verdict.candidate
    assert ask(text, pool.Check, candidates=(verdict.candidate,))[0].tag is None


def test_a_lemma_that_the_agents_name_is_used_though_the_ranker_would_not_find_it(ask):
    text = "opaque p : Prop\nexample (h : ¬¬p) : p := by\n  sorry\n"
    others = tuple(rule.name for rule in RULES if rule.name != "apply_lemma")
    named = (Lemma(name="Classical.byContradiction"),)
    plain, steered = (
        ask(text, pool.Explore, heartbeats=600, steering=pool.Steering(without=others, lemmas=each))
        for each in ((), named)
    )
    assert "apply Classical.byContradiction" in steered.proof != plain.proof


def test_a_tactic_that_has_ended_is_not_run_again_with_more_heartbeats(ask, monkeypatch):
    ended, take = [], Search._take

    def noting(self, node, move, trial, outcome):
        if outcome.tag == "error" or (outcome.goals and trial.keep):
            ended.append((node, trial.tactic))
        take(self, node, move, trial, outcome)

    monkeypatch.setattr(Search, "_take", noting)
    text = "opaque f : Nat → Nat\ndef g (n : Nat) := f n\nexample (n : Nat) : g n = n := sorry"
    ask(text, pool.Explore, heartbeats=3000, seconds=200)
    assert ended and len(ended) == len(set(ended))
