import contextlib
import subprocess

import pytest

from lean_pool.backend.process import Kills
from lean_pool.backend.screen import Trial
from lean_pool.native.backend import Native
from lean_pool.search.polish import Polisher
from lean_pool.search.script import Script
from messages import pool
from messages.lean import Place
from messages.tactics import indent

PROOFS = {
    "a lemma that is not used": (
        "(a b : Nat) (h : a < b) : a + 0 ≤ b",
        ["simp only [Nat.add_zero, Nat.mul_one]", "exact Nat.le_of_lt h"],
        "simp only [Nat.add_zero]\nexact Nat.le_of_lt h",
    ),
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
}


def script_of(screen, goal, steps):
    goal.key = screen.key(goal)
    trial = Trial(goal, steps[0], 5000, keep=True)
    outcome = screen.attempt([trial])[trial]
    children = tuple(script_of(screen, each, steps[1:]) for each in outcome.goals)
    return Script(goal, outcome.text, children, heartbeats=outcome.heartbeats)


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
    text = above + indent(proof, "  ")
    run = subprocess.run([lean, "--stdin"], input=text, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout) == (0, "")
