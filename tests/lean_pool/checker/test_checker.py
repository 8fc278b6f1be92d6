"""What a checker answers, on each back end."""

import pytest

from actors.prover.critic import classify
from messages import pool
from messages.lean import BrokenProof
from messages.tactics import unknown_name


@pytest.fixture
def ask(ask_any):
    return ask_any


GOAL = "theorem t (a b : Nat) (h : a ≤ b) : a < b + 1 ∧ a = a := by\n  sorry\n"


def test_holes_are_found_through_lean(ask):
    text = """/- sorry -/ def word := "sorry" -- sorry
theorem «sorry?» : 1 = 1 ∧ "𝔸" = "𝔸" := ⟨sorry, by admit⟩
def value : Nat := sorry
theorem later : True := sorry
theorem broken : 1 = 1 := by
  exact nothing
  sorry
"""
    found = [(h.line, h.column, h.word, h.obstacle) for h in ask(text, pool.Open).holes]
    assert found == [
        (2, 41, "sorry", None),
        (2, 51, "admit", None),
        (3, 19, "sorry", "data_hole"),
        (4, 24, "sorry", "true_placeholder_goal"),
        (7, 2, "sorry", "unreachable"),
    ]


def test_the_critic_classifies_leans_own_messages(ask):
    expected = {
        "exact Nat.made_up h": "unknown_identifier",
        "exact h": "type_mismatch",
        "constructor": "unsolved_goals",
        "rw [Nat.mul_comm]": "tactic_failed",
        "sorry": "sorry",
        "repeat rw [Nat.add_comm]": "timeout",
        "exact (": "other",
    }
    verdicts = ask(GOAL, pool.Check, candidates=tuple(expected), heartbeats=200)
    assert {verdict.candidate: classify(verdict) for verdict in verdicts} == expected
    assert unknown_name(verdicts[0].message) == "Nat.made_up"


def test_a_theorem_does_not_prove_itself(ask):
    text = "@[simp] theorem t (a b : Nat) : a - b + b = a := by\n  sorry\n"
    assert all(verdict.tag for verdict in ask(text, pool.Check, candidates=("simp", "simp_all")))


def test_a_candidate_that_would_run_code_is_turned_down_unrun(ask, tmp_path):
    write = f'IO.FS.writeFile "{tmp_path}/ran" ""'
    candidates = (f"run_tac {write}", f"exact by_elab do {write}; return default", "native_decide")
    verdicts = ask(f"import Lean\n{GOAL}", pool.Check, candidates=candidates)
    assert [verdict.tag for verdict in verdicts] == ["forbidden"] * 3
    assert not list(tmp_path.iterdir())


def test_a_candidate_that_hangs_costs_only_itself(ask):
    verdicts = ask(GOAL, pool.Check, candidates=("sleep 600000", "omega"), seconds=9)
    assert [verdict.tag for verdict in verdicts] == ["timeout", None]


def test_a_search_tactic_is_replaced_by_what_it_found(ask):
    text = "example (a b : Nat) : a * b = b * a := by\n  sorry\n"
    (verdict,) = ask(text, pool.Check, candidates=("exact?",))
    assert (verdict.tag, verdict.candidate) == (None, "exact Nat.mul_comm a b")


def test_lemmas_come_from_the_environment_at_the_hole(ask):
    text = """opaque f : Nat → Nat
axiom above (n : Nat) : f (f n) = n
theorem t (n : Nat) : f (f (f n)) = f n := sorry
axiom below (n : Nat) : f (f (f n)) = f n
"""
    outline = ask(text, pool.Describe, count=10)
    assert (outline.lemmas[0].name, outline.lemmas[0].type) == ("above", "∀ (n : Nat), f (f n) = n")
    assert not {"t", "below"} & {lemma.name for lemma in outline.lemmas}
    assert "rw [above]" in [candidate.text for candidate in outline.offer.candidates]


def test_the_working_part_of_a_failed_proof_is_kept(ask):
    proof = "have k : a < b + 1 := by exact Nat.made_up\nconstructor\n· exact k\n· exact h"
    (verdict,) = ask(GOAL, pool.Check, candidates=(proof,), salvage=True)
    assert verdict.sketch.count("sorry") == 2
    assert "· exact k" in verdict.sketch
    assert [goal.rpartition("⊢ ")[2] for goal in verdict.goals] == ["a < b + 1", "a = a"]


def test_unused_lemmas_and_steps_are_dropped(ask):
    text = "example (xs : List Nat) : (xs ++ []).length = xs.length := by\n  sorry\n"
    assert ask(text, pool.Tidy, proof="skip\nsimp [Nat.mul_assoc, Nat.pow_succ]") == "simp"


def test_a_repair_tells_its_fix_and_tries_a_known_one_first(ask):
    def mend(**known):
        proof = "rw [Nat.mul_comm_assoc]"
        broken = BrokenProof(line=2, column=2, text=proof, is_term=False, error="", error_line=2)
        text = "theorem t (a b c : Nat) : a * b * c = a * (b * c) := by\n  sorry\n"
        return ask(text, pool.Mend, broken=broken, **known)

    (fix,) = mend().fixes
    assert (fix.old, fix.new) == ("Nat.mul_comm_assoc", "Nat.mul_assoc")
    assert mend(fixes=(fix,)).steps == 2 < mend().steps
