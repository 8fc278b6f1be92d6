import textwrap

import pytest

from proofhive import Client
from tests.command import objects
from tests.proofhive.cli.test_lake import lake

TOTAL = """\
def total : List Nat → Nat
  | [] => 0
  | x :: xs => total xs + x
"""
# Each is a text that Lean rejects, and what is replaced in it by what.
MENDED = {
    "a deprecated name": (
        """
        theorem fresh (n : Nat) : n ≤ n + 1 := Nat.le_succ n
        @[deprecated fresh (since := "2026")] theorem gone (n : Nat) : n = n := rfl
        theorem deprecated (n : Nat) : n ≤ n + 1 := by
          exact gone n
        """,
        ("exact gone n", "exact fresh n"),
    ),
    "a renamed lemma": (
        """
        theorem renamed (a b : List Nat) : (a ++ b).reverse = b.reverse ++ a.reverse := by
          -- this comment stays
          rw [List.reverse_of_append]
        """,
        ("reverse_of_append", "reverse_append"),
    ),
    "a term": (
        "theorem term (a b : Nat) : a * b = b * a := Nat.mul_commute a b",
        ("mul_commute", "mul_comm"),
    ),
    "a step with nothing to do": (
        """
        theorem spare (n : Nat) : n + 0 = n := by
          simp
          rfl
        """,
        ("  simp\n  rfl", "  simp"),
    ),
    "a changed definition": (
        """
        theorem changed (a b : List Nat) : total (a ++ b) = total a + total b := by
          induction a with
          | nil => simp [total]
          | cons x xs ih => rw [List.cons_append, total, total, ih, Nat.add_assoc]
        """,
        ("Nat.add_assoc]", "Nat.add_assoc]; omega"),
    ),
    "a lost step": (
        """
        theorem lost (p q : Prop) (hp : p) (hq : q) : True → p ∧ q := by
          constructor
          · exact hp
          · exact hq
        """,
        ("  constructor\n", "  intro h\n  constructor\n"),
    ),
    "a proof in a definition": (
        "def first (a : Array Nat) (h : 1 < a.size) : Nat := a[0]'(by exact h)",
        ("exact h)", "omega)"),
    ),
}
BEYOND = """
    def wrong : Nat := "one"
    theorem unstated (n : Nat) : missing n = n := by
      rfl
    theorem now_false (n : Nat) : n + 1 ≤ n * 2 := by
      omega
    opaque p : Prop
    theorem hard (n : Nat) : n + 0 = n ∧ p := by
      constructor
      · rfl
      · exact gone
    theorem open_hole : p := sorry
    """


def repair(hive, *arguments):
    run = hive("repair", "--json", *arguments)
    return run.returncode, sorted(objects(run.stdout), key=lambda r: (r["file"], r["line"]))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_proof_gets_the_smallest_change_and_all_else_stays(hive, newline):
    texts = [(textwrap.dedent(text), change) for text, change in MENDED.values()]
    before = "\n".join([TOTAL, *(text for text, _ in texts)])
    after = "\n".join([TOTAL, *(text.replace(*change) for text, change in texts)])
    path = hive.folder / "Broken.lean"
    path.write_bytes(before.replace("\n", newline).encode())
    status, results = repair(hive, "Broken.lean", "--write")
    assert path.read_bytes().decode() == after.replace("\n", newline)
    assert (status, [result["status"] for result in results]) == (0, ["solved"] * len(MENDED))
    failing_line = before.split("\n")[results[1]["error_line"] - 1]
    assert "reverse_of_append" in results[1]["error"] and "reverse_of_append" in failing_line
    assert hive.complaints("Broken.lean") == []
    assert "No broken proofs found." in hive("repair", "Broken.lean").stderr


def test_what_cannot_be_mended_is_explained_and_left_as_it_was(hive):
    path = hive.write("Beyond.lean", BEYOND)
    original = path.read_text()
    status, results = repair(hive, "Beyond.lean", "--write", "--timeout", "6")
    assert (status, path.read_text()) == (1, original)
    assert [(result["declaration"], result["status"]) for result in results] == [
        ("wrong", "refused"),
        ("unstated", "refused"),
        ("now_false", "disproved"),
        ("hard", "no_progress"),
    ]
    assert results[0]["reason"].startswith("not_repairable") and "n = 0" in results[2]["reason"]
    assert results[3]["open_goals"][0].endswith("⊢ p")
    repair(hive, "Beyond.lean:9", "--write", "--leave-sorry", "--timeout", "6")
    assert path.read_text() == original.replace("· exact gone", "· sorry\n  -- · exact gone")


def test_one_command_takes_a_project_to_a_passing_build(hive):
    hive.write("lakefile.toml", 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n')
    hive.write("P.lean", "import P.Top")
    hive.write("P/Base.lean", f"{TOTAL}theorem one (x : Nat) : total [x] = x := by rfl")
    hive.write("P/Middle.lean", "import P.Base\ntheorem two : total [2] = 2 := one 2")
    hive.write("P/Top.lean", "import P.Middle\ntheorem top : 2 = total [2] := by\n  rw [twoo]")
    status, results = repair(hive, ".", "--write")
    assert [(result["declaration"], result["status"]) for result in results] == [
        ("one", "solved"),
        ("top", "solved"),
    ]
    assert status == 0 and "sorry" not in lake(hive, hive.folder, "build")
    assert (hive.folder / "P/Top.lean").read_text().endswith("rw [two]")


def test_a_model_is_shown_the_old_proof_and_its_error(hive, server):
    hive.write("T.lean", "theorem t (a b : Nat) : a ≤ 3 * b + 2 * a := by\n  exact vanished a b\n")
    server.script = ["```lean\nomega\n```"]
    model = ("--provider", "local", "--base-url", server.url, "--model", "m", "--samples", "1")
    status, results = repair(hive, "T.lean", "--no-search", *model)
    assert (status, results[0]["proof"]) == (0, "omega")
    assert "exact vanished a b" in str(server.requests[0])
    assert "Unknown identifier `vanished`" in str(server.requests[0])


def test_prove_names_the_errors_and_keeps_its_exit_status(hive):
    broken = "theorem t (n : Nat) : n = n := by\n  exact gone\n"
    hive.write("None.lean", broken)
    hive.write("One.lean", broken + "example : 1 = 1 := sorry\n")
    for name in ("None.lean", "One.lean"):
        run = hive("prove", name)
        assert run.returncode == 0
        assert f"{name}:2: error: Unknown identifier `gone`" in run.stderr
        assert "`proofhive repair`" in run.stderr


@pytest.mark.parametrize("backend", ["native", "portable"])
def test_the_client_repairs_text(warm_home, monkeypatch, backend):
    monkeypatch.setenv("PROOFHIVE_HOME", str(warm_home))
    text, change = MENDED["a renamed lemma"]
    with Client(backend=backend) as client:
        results = client.repair(textwrap.dedent(text))
    assert results.solved and results[0].backend == backend
    assert list(results.texts.values()) == [textwrap.dedent(text).replace(*change)]


def test_a_miss_shows_its_best_sketch_and_can_write_it(hive):
    path = hive.write(
        "Miss.lean",
        """
        opaque p : Nat → Prop
        axiom p_down (n : Nat) : p (n + 1) → p n
        theorem t (a b : Nat) : a + b = b + a ∧ p a := by
          sorry
        theorem f (a : Nat) : a = a ∧ a < 3 := by
          sorry
        """,
    )
    run = hive("prove", "Miss.lean:4", "--timeout", "5")
    assert "The best sketch:" in run.stdout and "⊢ p a" in run.stdout
    missed, false = hive.prove("Miss.lean", "--write-partial", "--timeout", "5")
    assert missed["sketch"].count("sorry") == 1 and missed["lemmas"][0] == "p_down"
    assert [goal.rpartition("\n")[2] for goal in missed["open_goals"]] == ["⊢ p a"]
    assert (false["status"], false["sketch"]) == ("disproved", None)
    assert textwrap.indent(missed["sketch"], "  ") in path.read_text()
    assert hive.complaints("Miss.lean") == ["declaration uses `sorry`"] * 2


def test_search_takes_a_pattern_over_the_users_project(hive):
    hive.write("lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "P"\n')
    hive.write("P.lean", f"{TOTAL}theorem total_nil : total ([] ++ []) = 0 := rfl")

    def names(query):
        return [lemma["name"] for lemma in objects(hive("search", query, "--json").stdout)]

    assert names("_ ++ [] = _")[0] == "List.append_nil"
    assert names("total, _ ++ _") == ["total_nil"]
    assert "List.map_reverse" in names("List.map, List.reverse")
    assert names('"comm", ⊢ (?a : Nat) * ?b = ?b * ?a') == ["Nat.mul_comm"]
    run = hive("search", "nowhere _ = _")
    assert run.returncode == 2 and "cannot be searched for" in run.stderr
