import contextlib
import subprocess
from dataclasses import replace

import pytest

from lean_pool.backend.goals import Trial
from lean_pool.backend.process import Kills
from lean_pool.native.backend import Native
from lean_pool.search.moves import Effect
from lean_pool.search.proof.polish import SLOW_BEATS, Polisher
from lean_pool.search.proof.script import Script
from lean_pool.search.tactics import Sequence, read
from messages import pool
from messages.lean import Place
from messages.tactics import indent

PROOFS = {
    "a flexible step in the middle": (
        "(a b : List Nat) (h : a.length < b.length) : a.reverse.length ≤ b.length",
        ["simp", "exact Nat.le_of_lt h"],
        "simp only [List.length_reverse]\nexact Nat.le_of_lt h",
    ),
    "one goal before a chain": (
        "(a b : Nat) (h : a < b) : a ≤ b",
        ["apply Nat.le_of_lt <;> assumption"],
        "apply Nat.le_of_lt\nassumption",
    ),
    "two goals before a chain": (
        "(p q : Prop) (hp : p) (hq : q) : p ∧ q",
        ["apply And.intro <;> assumption"],
        "apply And.intro <;> assumption",
    ),
    "a lemma that `simp only` does not use": (
        "(a b : Nat) (h : a < b) : a + 0 ≤ b",
        ["simp only [Nat.mul_one, Nat.add_zero]", "omega"],
        "simp only [Nat.add_zero]\nomega",
    ),
    "a term that `simpa` does not need": (
        "(a : Nat) : a + 0 = a",
        ["simpa using Nat.add_zero a"],
        "simp",
    ),
}

WARNED = {
    "a term that `simpa` does not need": (
        "(a : Nat) : a + 0 = a",
        "simpa [Nat.mul_one] using Nat.add_zero a",
        "simp",
    ),
    "unused lemmas, after letters of several bytes": (
        "(α β : Nat) (h : α < β) : α + 0 ≤ β",
        "show α + 0 ≤ β\nsimp only [Nat.mul_one, Nat.add_zero,\n  Nat.zero_mul]\nomega",
        "show α + 0 ≤ β\nsimp only [Nat.add_zero]\nomega",
    ),
    "a lemma that `grind` has already": (
        "(a b : List Nat) : (a ++ b).length = b.length + a.length",
        "grind [= List.length_append]",
        "grind",
    ),
    "a lemma that only one of two goals uses": (
        "(a : Nat) : a + 0 = a ∧ a * 1 = a",
        "constructor <;> simp only [Nat.add_zero, Nat.mul_one, Nat.zero_mul]",
        "constructor <;> simp only [Nat.add_zero, Nat.mul_one]",
    ),
}

HELPERS = {
    "one": (
        "(a : Nat) : a = a + 0",
        "have key7 : a + 0 = a := rfl\nexact key7.symm",
        "have key : a + 0 = a := rfl\nexact key.symm",
    ),
    "two": (
        "(a : Nat) : a = a ∧ a ≤ a",
        "have key4 : a = a := rfl\nhave key1 : a ≤ a := Nat.le_of_eq key4\nexact ⟨key4, key1⟩",
        "have key1 : a = a := rfl\nhave key2 : a ≤ a := Nat.le_of_eq key1\nexact ⟨key1, key2⟩",
    ),
    "beside a variable of the plain name": (
        "(key : Nat) : key = key",
        "have key3 : key = key := rfl\nexact key3",
        "have key1 : key = key := rfl\nexact key1",
    ),
    "whose name is also a variable's": (
        "(key3 : Nat) : key3 = key3",
        "have key3 : key3 = key3 := rfl\nexact key3",
        "have key3 : key3 = key3 := rfl\nexact key3",
    ),
}


def said(lean, text):
    run = subprocess.run([lean, "--stdin"], input=text, capture_output=True, text=True, timeout=60)
    assert run.returncode == 0, run.stdout
    return run.stdout


def script_of(screen, goal, steps):
    goal.key = screen.key(goal)
    trial = Trial(goal, steps[0], 5000, keep=True)
    outcome = screen.attempt([trial])[trial]
    children = tuple(script_of(screen, each, steps[1:]) for each in outcome.goals)
    return replace(
        Script.of(goal, read(outcome.text), outcome, "", Effect.CHANGES), children=children
    )


@pytest.mark.parametrize(("statement", "steps", "polished"), PROOFS.values(), ids=PROOFS)
def test_a_polished_proof_draws_no_warning(source, lean, statement, steps, polished):
    above = f"example {statement} := by\n"
    file = source(f"{above}  sorry\n")
    request = pool.Explore(
        job="j", place=Place(source=file.digest(), hole=0), heartbeats=50_000, seconds=200
    )
    with contextlib.closing(Native(Kills())) as backend:
        screen = backend.screen(file, request, lambda: False)
        proof = str(Polisher(screen).polish(script_of(screen, screen.roots()[0], steps)))
    assert proof == polished
    assert said(lean, above + indent(proof, "  ")) == ""


@pytest.mark.parametrize(("statement", "proof", "linted"), WARNED.values(), ids=WARNED)
def test_what_lean_warns_of_goes_even_with_no_time_to_shorten(ask, lean, statement, proof, linted):
    above = f"example {statement} := by\n"
    assert ask(f"{above}  sorry\n", pool.Tidy, proof=proof, seconds=0) == linted
    assert "warning" in said(lean, above + indent(proof, "  "))
    assert said(lean, above + indent(linted, "  ")) == ""


@pytest.mark.parametrize(("statement", "proof", "renamed"), HELPERS.values(), ids=HELPERS)
def test_helpers_are_numbered_in_the_order_of_the_proof(ask, statement, proof, renamed):
    text = f"example {statement} := by\n  sorry\n"
    assert ask(text, pool.Tidy, proof=proof, seconds=0) == renamed


def test_a_proof_does_not_repeat_the_programs_deprecated_name(ask, lean):
    above = """def twice (s : String) : String := String.mk (s.toList ++ s.toList)
example (s : String) : (twice s).toList.length = 2 * s.toList.length := by
"""
    proof = ask(f"{above}  sorry\n", pool.Explore, heartbeats=30_000, seconds=200).proof
    assert said(lean, above + indent(proof, "  ")).count("deprecated") == 1


def test_an_induction_that_its_long_case_does_not_need_is_dropped(source):
    file = source("example (n : Nat) (p : Nat → Prop) (h : ∀ k, p k) : p n ∧ n = n := sorry")
    request = pool.Explore(job="", place=Place(source=file.digest(), hole=0), heartbeats=0)
    with contextlib.closing(Native(Kills())) as backend:
        screen = backend.screen(file, request, lambda: False)
        root = screen.roots()[0]
        trial = Trial(root, "induction n", 5000, keep=True)
        zero, succ = screen.attempt([trial])[trial].goals
        cases = (
            script_of(screen, zero, ["exact ⟨h 0, rfl⟩"]),
            script_of(screen, succ, ["refine ⟨?_, rfl⟩", "apply h"]),
        )
        script = Script(root, read("induction n"), cases, effect=Effect.INDUCTS)
        assert str(Polisher(screen).polish(script)) == "refine ⟨?_, rfl⟩\napply h"


@pytest.mark.parametrize(
    ("given", "polished"),
    [
        ("grind [List.perm_iff_count, double, = List.range_succ]", "grind [double]"),
        ("grind [double, = List.length_append]", "grind [double]"),
    ],
)
def test_a_slow_grind_keeps_only_the_lemmas_in_its_proof(source, given, polished):
    file = source(
        "def double (n : Nat) := n + n\n"
        "example (a b : List Nat) : double (a ++ b).length = 2 * (a.length + b.length) := sorry"
    )
    request = pool.Explore(job="", place=Place(source=file.digest(), hole=0), heartbeats=0)
    with contextlib.closing(Native(Kills())) as backend:
        screen = backend.screen(file, request, lambda: False)
        script = replace(script_of(screen, screen.roots()[0], [given]), heartbeats=2 * SLOW_BEATS)
        assert str(Polisher(screen).polish(script)) == polished


def test_a_needless_chain_after_another_step_is_undone(source):
    file = source("example (a b : Nat) (h : a < b) : b < a ∨ a ≤ b := sorry")
    request = pool.Explore(job="", place=Place(source=file.digest(), hole=0), heartbeats=0)
    tactic = Sequence(read("right"), read("apply Nat.le_of_lt <;> assumption"))
    with contextlib.closing(Native(Kills())) as backend:
        screen = backend.screen(file, request, lambda: False)
        script = Polisher(screen).polish(Script(screen.roots()[0], tactic))
    assert str(script) == "right\napply Nat.le_of_lt\nassumption"
