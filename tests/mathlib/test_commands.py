"""The command line, in a project that requires Mathlib."""

import subprocess
from pathlib import Path

import pytest

from lean_pool.search.rules import RULES

HOLES = Path(__file__).with_name("Holes.lean").read_text().removeprefix("import Mathlib\n")
COMMUTES = "theorem t (a b : ℝ) : a * b = b * a := "


def test_the_written_proofs_draw_no_word_from_mathlibs_linters(hive, header):
    hive.write("A.lean", header + HOLES)
    assert {result["status"] for result in hive.prove("A.lean", "--write")} == {"solved"}
    lake, path = Path(hive.lean).with_name("lake"), hive.folder / "A.lean"
    linting = ("-Dweak.linter.mathlibStandardSet=true", "-Dweak.linter.style.header=false")
    run = subprocess.run(
        [lake, "env", "lean", *linting, path], cwd=path.parents[2], capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (0, "")


def test_a_deprecated_tactic_of_the_users_is_pointed_out(hive, header):
    hive.write("A.lean", f"{header}example (a : ℝ) (h : ¬a < 0) : 0 ≤ a := by sorry")
    (result,) = hive.prove("A.lean", "--no-search", "--try", "push_neg at h; exact h")
    assert result["status"] == "solved" and "deprecated" in result["warnings"][0]


@pytest.mark.parametrize(
    "added",
    [
        'local notation3 "sq " x:70 => x * x',
        "@[to_dual le_sup_aux] lemma inf_le_aux {α : Type*} [Lattice α] (a b : α) : a ⊓ b ≤ a :="
        " inf_le_left",
        "@[simps!] def swapped : ℝ × ℝ ≃ ℝ × ℝ := Equiv.prodComm ℝ ℝ",
    ],
)
def test_verify_accepts_mathlibs_everyday_commands(hive, header, added):
    hive.write("A.lean", f"{header}{COMMUTES}by sorry")
    hive.write("B.lean", f"{header}{added}\n{COMMUTES}mul_comm a b")
    run = hive("verify", "A.lean", "B.lean")
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_miss_does_not_index_mathlib_a_second_time_for_exact(hive, header):
    hive.write("A.lean", f"{header}opaque p : Prop\nexample : p := sorry\n")
    (result,) = hive.prove("A.lean", *(f"--without={rule.name}" for rule in RULES))
    events = (each for turn in hive.turns(result["job"], result["run"]) for each in turn["events"])
    methods = {each["method"] for each in events if each["kind"] == "proposed"}
    assert "wide" in methods and "library" not in methods


def test_old_syntax_is_brought_up_to_date_or_gets_a_hint(hive, header):
    proofs = """\
theorem stated (n : ℕ) : ∑ i in Finset.range n, 0 * i = 0 := by
  simp
theorem within (n : ℕ) : 0 ≤ n := by
  have h : ∑ i in Finset.range n, 1 = n := by simp
  exact Nat.zero_le n
theorem gone (a b : ℝ) (h : 0 < b) (k : a * b ≤ 1) : a ≤ 1 / b := by
  rwa [le_div_iff h]
"""
    path = hive.write("A.lean", header + proofs)
    run = hive("repair", "A.lean", "--write")
    assert "write `∑ i ∈ Finset.range n` for `∑ i in Finset.range n`" in run.stdout
    mended = proofs.replace("h : ∑ i in", "h : ∑ i ∈").replace("le_div_iff", "le_div_iff₀")
    assert path.read_text() == header + mended


def test_a_long_proof_gets_short_with_no_word_from_the_linters(hive, header):
    text = """\
theorem long (x y : ℝ) (h : x + y = 7) (k : x - y = 1) : x = 4 := by
  have first : 2 * x = 8 := by
    -- Add the equations.
    ring_nf at h k ⊢ <;> (try norm_num) <;> linarith
  have main : x = 4 := by
    apply mul_left_cancel₀ (show (2 : ℝ) ≠ 0 by norm_num)
    linarith
  exact main
"""
    path = hive.write("A.lean", header + text)
    assert hive("shorten", "A.lean", "--write").returncode == 0
    assert path.read_text() == header + text.partition("have")[0] + "linarith\n"
