import asyncio
import subprocess
import textwrap

import pytest

from proofhive import AsyncClient, Client
from tests.command import objects
from tests.proofhive.cli.test_repair import TOTAL

# Each is a right proof, and what is replaced in it by what.
SHORTENED = {
    "an unused fact, an idle step and an unused lemma": (
        """
        /-- This stays. -/
        theorem total_append (a b : List Nat) : total (a ++ b) = total a + total b := by
          -- So does this.
          induction a with
          | nil => simp [total]
          | cons x xs ih =>
            simp only [List.cons_append, total, Nat.mul_comm]
            -- This goes with its step.
            have unused : 1 + 1 = 2 := by decide
            skip
            omega
        """,
        ", Nat.mul_comm]\n    -- This goes with its step.\n"
        "    have unused : 1 + 1 = 2 := by decide\n    skip",
        "]",
    ),
    "a fact that only repeats the goal": (
        """
        theorem repeated (p q : Prop) (h : p ∧ q) : q := by
          have main : q := by
            exact h.2
          exact main
        """,
        "have main : q := by\n    exact h.2\n  exact main",
        "exact h.2",
    ),
    "the tail of a chain": (
        """
        theorem chain (n : Nat) : total [n] = n := by
          simp [total] <;> (try omega) <;>
          (try rfl)
        """,
        " <;> (try omega) <;>\n  (try rfl)",
        "",
    ),
    "a term": (
        "theorem term (a b : Nat) : a + b = b + a := Eq.trans (Nat.add_comm a b) (Eq.refl (b + a))",
        "Eq.trans (Nat.add_comm a b) (Eq.refl (b + a))",
        "Nat.add_comm a b",
    ),
}
KEPT = """
    theorem short (a : Nat) : a = a := rfl
    -- `omega` would take far more heartbeats.
    theorem cheap (a b : Nat) (h : a < b) : a ≤ b + 1 := Nat.le_succ_of_le (Nat.le_of_lt h)
    -- Without `k` in its proof, Lean would warn that it is unused.
    theorem needs (p : Prop) (h k : p) : p := (And.intro h k).1
    theorem open_hole (p : Prop) : p → p ∧ p := sorry
    theorem wrong (a : Nat) : a = a + 1 := by
      have h : True := trivial
      omega
    def data : Nat := by
      have h : True := trivial
      exact 1
    """
STEPS = """
    theorem steps (a b c : Nat) (h : a ≤ b) (k : b < c) : a < c + 1 := by
      have first : a < c := by omega
      have second : c < c + 1 := by omega
      have third : a + 0 < c + 1 := by omega
      omega
    """


def shorten(hive, *arguments):
    run = hive("shorten", "--json", "--timeout", "10", *arguments)
    return run.returncode, sorted(objects(run.stdout), key=lambda r: r["line"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_a_proof_does_not_need_goes_and_all_else_stays(hive, newline):
    texts = [(textwrap.dedent(text), old, new) for text, old, new in SHORTENED.values()]
    before = "\n".join([TOTAL, *(text for text, _, _ in texts)])
    after = "\n".join([TOTAL, *(text.replace(old, new) for text, old, new in texts)])
    path = hive.folder / "Long.lean"
    path.write_bytes(before.replace("\n", newline).encode())
    status, results = shorten(hive, "Long.lean", "--write", "--no-search")
    assert path.read_bytes().decode() == after.replace("\n", newline)
    assert (status, [result["status"] for result in results]) == (0, ["solved"] * len(SHORTENED))
    assert all(0 < r["heartbeats_after"] <= 1.2 * r["heartbeats_before"] for r in results)
    assert [(r["tokens_before"], r["tokens_after"]) for r in results[1:3]] == [(12, 4), (14, 4)]
    plain = subprocess.run([hive.lean, path], capture_output=True, text=True)
    assert (plain.returncode, plain.stdout) == (0, "")


def test_a_proof_stays_unless_a_shorter_one_is_within_the_limits(hive):
    path = hive.write("Kept.lean", KEPT)
    original = path.read_text()
    status, results = shorten(hive, "Kept.lean", "--write")
    assert (status, path.read_text()) == (0, original)
    assert [(r["declaration"], r["status"], r["tokens_after"]) for r in results] == [
        (name, "no_progress", None) for name in ("short", "cheap", "needs")
    ]
    assert all(result["reason"].startswith("nothing_shorter") for result in results)
    run = hive("shorten", "Kept.lean:8")
    assert run.returncode == 2 and "Kept.lean:8 is in no theorem with a right proof" in run.stderr


def test_a_shorter_proof_never_rests_on_a_hole_that_the_old_one_did_not(hive):
    path = hive.write(
        "Open.lean",
        """
        opaque p : Nat → Prop
        @[simp] theorem unproved (n : Nat) : p n := sorry
        theorem t (h : p 0) (k : ∀ n, p n → p (n + 1)) : p 1 ∧ p 0 := by
          constructor
          · simp only [k 0 h]
          · simp only [h]
        """,
    )
    _, (result,) = shorten(hive, "Open.lean", "--write")
    assert result["depends_on"] == [] and result["status"] != "sorry_decreased"
    path.write_text(path.read_text() + "#print axioms t\n")
    assert "sorryAx" not in subprocess.check_output([hive.lean, path], text=True)


def test_a_line_picks_its_theorem_and_a_patch_waits_to_be_applied(hive):
    text = textwrap.dedent(STEPS).lstrip("\n")
    path = hive.write("Two.lean", text + text.replace("steps", "again"))
    run = hive("shorten", "Two.lean:8", "--timeout", "10", PROOFHIVE_PROVIDER="openai")
    assert run.returncode == 0 and "solved: again" in run.stdout and "steps" not in run.stderr
    assert "→ 1 token, " in run.stdout and path.read_text().count("have") == 6
    job = run.stderr.rpartition("proofhive apply ")[2].partition("`")[0]
    shorten(hive, "Two.lean:1", "--write")
    assert hive("apply", job).returncode == 0
    assert path.read_text().count(":= by\n  omega\n") == 2 and "have" not in path.read_text()
    assert "shorten Two.lean:8" in hive("jobs").stdout


def test_the_clients_shorten_text(warm_home, monkeypatch):
    async def later():
        async with AsyncClient() as client:
            return await client.shorten(text, timeout=10)

    monkeypatch.setenv("PROOFHIVE_HOME", str(warm_home))
    text = textwrap.dedent(STEPS)
    with Client() as client:
        results = client.shorten(text, timeout=10)
    assert results.solved and results.proof == asyncio.run(later()).proof == "omega"
    assert list(results.texts.values()) == [text.partition("have")[0] + "omega\n"]


def test_the_portable_back_end_says_that_it_cannot(hive):
    path = hive.write("Long.lean", STEPS)
    run = hive("shorten", "Long.lean", "--write", "--backend", "portable")
    assert run.returncode and "needs the native back end" in run.stdout + run.stderr
    assert path.read_text() == textwrap.dedent(STEPS).lstrip("\n")
