import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from lean_pool.project.sources import lean_files
from tests.command import ROOT, objects

SWAP = "theorem swap (m n : Nat) : m * n = n * m := by\n  sorry\n"
DOUBLE = """
    def double : Nat → Nat
      | 0 => 0
      | n + 1 => double n + 2
    theorem double_eq (n : Nat) : double n = 2 * n := by
      sorry
    """
PLACES = """
    theorem pair (n : Nat) : n = n ∧ n ≤ n + 1 := ⟨sorry, by admit⟩
    theorem steps (a b : Nat) : a + b + 0 = b + a := by
      have h : a + b = b + a := sorry
      calc a + b + 0 = a + b := by sorry
        _ = b + a := h
    theorem arms : ∀ n : Nat, 0 < n + 1
      | 0 => sorry
      | _ + 1 => by sorry -- a comment stays
    example (a b : Nat) : a + 0 + b = a + b := by
      conv => lhs; arg 1; tactic => (show _ = a); sorry
    example (b : Bool) : (b || true) = true := by cases b <;> sorry
    example (n : Nat) : n + 0 = n ∧ 0 + n = n := by
      constructor
      sorry
      omega
    class Small (n : Nat) : Prop where bound : n < 9
    instance : Small 3 where bound := sorry
    def halve (n : Nat) : Nat := if h : n = 0 then 0 else halve (n / 2)
    decreasing_by sorry
    theorem outer (n : Nat) : n ≤ n * 1 := inner n
    where inner (k : Nat) : k ≤ k * 1 := by sorry
    """


def test_the_patch_is_shown_and_saved_and_the_file_is_left_alone(hive):
    original = shutil.copyfile(ROOT / "examples/Demo.lean", hive.folder / "Demo.lean").read_text()
    run = hive("prove", "Demo.lean", "--out", "job")
    assert run.returncode == 0
    assert "Demo.lean:4:2: solved: same\n    rfl\n" in run.stdout
    assert (hive.folder / "job/patch.diff").read_text() in run.stdout
    assert (hive.folder / "Demo.lean").read_text() == original
    subprocess.run(["git", "apply", "job/patch.diff"], cwd=hive.folder, check=True)
    assert hive.complaints("Demo.lean") == []
    assert "job already holds a job's" in hive("prove", ROOT / "examples", "--out", "job").stderr


def test_holes_in_every_place_are_written_keeping_crlf_and_the_mode(hive):
    path = hive.write("Places.lean", PLACES.replace("\n", "\r\n").lstrip("\r").rstrip(" "))
    hive.write("Module.lean", "module\npublic theorem t (n : Nat) : n + 0 = n := by\n  sorry\n")
    path.chmod(0o640)
    results = hive.prove(".", "--write")
    assert [result["status"] for result in results] == ["solved"] * 13
    written = path.read_bytes()
    assert written.count(b"\n") == written.count(b"\r\n")
    assert b"-- a comment stays" in written and b"?" not in written
    assert path.stat().st_mode & 0o777 == 0o640
    assert hive.complaints("Places.lean") == hive.complaints("Module.lean") == []


def test_each_status_has_its_reason(hive):
    hive.write(
        "A.lean",
        """
        opaque f : Nat → Nat
        theorem hard (n : Nat) : f n = n := sorry
        theorem borrows : f (f 1) = 1 := sorry
        @[simp] theorem wrong (a b : Nat) : a - b + b = a := sorry
        theorem right (a : Nat) : a - 0 + 0 = a := sorry
        theorem todo : True := sorry
        def value : Nat := sorry
        theorem broken : 1 = 1 := by
          exact nothing
          sorry
        """,
    )
    results = hive.prove("A.lean", "--timeout", "6")
    assert [(result["status"], result["depends_on"]) for result in results] == [
        ("no_progress", []),
        ("sorry_decreased", ["hard"]),
        ("disproved", []),
        ("solved", []),
        ("refused", []),
        ("refused", []),
        ("error", []),
    ]
    assert results[2]["reason"] == "false for a = 0, b = 1"
    assert [result["reason"] for result in results[4:6]] == ["true_placeholder_goal", "data_hole"]


def test_nothing_rests_on_a_disproved_hole(hive):
    text = """
        opaque p : Prop
        theorem wrong : 1 = 2 := sorry
        theorem anything : p := sorry
        """
    hive.write("A.lean", text)
    results = hive.prove("A.lean", "--try", "exact nomatch wrong", "--write")
    assert [result["status"] for result in results] == ["disproved", "no_progress"]
    assert results[1]["reason"].startswith("rests_on_disproved: wrong")
    assert (hive.folder / "A.lean").read_text().count("sorry") == 2


def test_rfl_alone_makes_no_progress(hive):
    hive.write("A.lean", SWAP)
    run = hive(
        "prove",
        "--file",
        "A.lean",
        "--line",
        "2",
        "--mode",
        "autonomous",
        "--try",
        "rfl",
        "--no-search",
        "--json",
    )
    (result,) = objects(run.stdout)
    assert (run.returncode, result["status"], result["proof"]) == (1, "no_progress", None)
    assert result["reason"].startswith(
        "stagnation: 5 iterations without progress; your `rfl` failed"
    )


def test_a_line_picks_its_hole(hive):
    hive.write("A.lean", SWAP + SWAP.replace("swap", "again"))
    assert [result["declaration"] for result in hive.prove("A.lean:2")] == ["swap"]


def test_induction_is_reached_through_critic_coordinator_and_recovery(hive):
    hive.write("A.lean", DOUBLE)
    (cut_short,) = hive.prove("A.lean", "--iterations", "2")
    assert cut_short["reason"] == "iteration_limit: no proof in 2 iterations (--iterations)"
    (result,) = hive.prove("A.lean")
    assert result["status"] == "solved" and "induction" in result["proof"]
    turns = hive.turns(result["job"])
    assert [turn["agent"] for turn in turns[-4:]] == ["critic", "coordinator", "tactic", "verifier"]
    assert turns[-3]["events"][0]["strategy"] == "recovery"


def test_each_routing_policy_gives_its_own_trace(hive):
    hive.write("A.lean", DOUBLE)
    traces = {}
    for policy in ("designation", "phase", "round-robin", "critic-first"):
        (result,) = hive.prove("A.lean", "--routing", policy, "--try", "rfl")
        assert result["status"] == "solved"
        traces[policy] = " ".join(turn["agent"] for turn in hive.turns(result["job"])[1:])
    assert len(set(traces.values())) == 4
    assert traces["round-robin"].startswith("coordinator search tactic verifier critic " * 3)
    assert traces["critic-first"].count("tactic") == traces["critic-first"].count("critic tactic")


def test_show_rebuilds_any_turn_from_the_log_alone(hive):
    hive.write("A.lean", SWAP)
    (result,) = hive.prove("A.lean", "--out", "job")
    (hive.folder / "alone").mkdir()
    shutil.copy(hive.folder / "job/events.jsonl", hive.folder / "alone")
    (last,) = objects(hive("show", "alone", "--json").stdout)
    assert (last["phase"], last["proof"]["proof"]) == ("complete", result["proof"])
    assert len(last["lemmas"]) == result["lemmas_found"] > 0
    (early,) = objects(hive("show", result["job"], "--turn", "2", "--json").stdout)
    assert (early["phase"], early["attempts"]) == ("generate", [])
    assert "4. verifier → success" in hive("show", "job", "--run", "0.0").stdout


def test_bad_files_get_a_sentence_each_and_the_others_still_run(hive):
    hive.write("Good.lean", SWAP)
    hive.write("Bom.lean", "\ufeff" + SWAP)
    hive.write("Imports.lean", "import Nowhere\n" + SWAP)
    (hive.folder / "Latin.lean").write_bytes(b"-- caf\xe9\n" + SWAP.encode())
    hive.write("other/Lines.lean", SWAP)
    names = [
        "Good.lean",
        "Bom.lean",
        "Imports.lean",
        "Latin.lean",
        "Gone.lean",
        "other/Lines.lean:1",
    ]
    run = hive("prove", *names, "--json")
    assert run.returncode == 2
    assert [result["file"] for result in objects(run.stdout)] == ["Good.lean"]
    for sentence in (
        "Bom.lean starts with a byte order mark (BOM), which Lean refuses; save it without one.",
        "Latin.lean is not UTF-8 text (line 1); save it as UTF-8.",
        "Gone.lean does not exist.",
        "other/Lines.lean:1 has no `sorry`; there is one on line 2.",
        "Imports.lean cannot be checked: it imports Nowhere, which is not there; "
        "build it, or run in its Lake project.",
    ):
        assert sentence in run.stderr.split("\n")


def test_a_scan_that_missed_something_never_says_that_all_is_well(hive, tmp_path_factory):
    (elsewhere := tmp_path_factory.mktemp("elsewhere")).joinpath("B.lean").write_text(SWAP)
    hive.write("linked/A.lean", "def a := 1")
    (hive.folder / "linked/more").symlink_to(elsewhere)
    for command in ("prove", "repair"):
        run = hive(command, "linked")
        assert run.returncode == 2 and "linked/more is a link" in run.stderr
        assert "found." not in run.stderr
    hive.write("hidden/Later.lean", 'macro "later" : tactic => `(tactic| sorry)')
    hive.write("hidden/lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "Later"')
    hive.write("hidden/Uses.lean", "import Later\ntheorem t : 1 = 2 := by later")
    hive.write("hidden/Stops.lean", "theorem u : 1 = 2 := by\n  skip\n  stop\n  rfl")
    stopped, hidden = hive.prove("hidden")
    assert (stopped["declaration"], hidden["declaration"]) == ("u", "t")
    assert hidden["reason"].startswith("hidden_sorry")
    alone = hive("prove", "hidden/Uses.lean")
    assert alone.returncode == 1 and "Uses.lean:2: a tactic or a macro" in alone.stderr


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # The tests may run as root, who can read any folder.
        if Path(path).name == "closed":
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path)

    (tmp_path / "closed").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    assert list(lean_files(tmp_path, (said := []).append)) == []
    assert said == [f"{tmp_path}/closed cannot be read, so it was left out: Permission denied."]


@pytest.mark.parametrize("backend", ["native", "portable"])
def test_a_warm_team_reads_an_included_file_again(hive, backend):
    hive.write("A.lean", 'def d := include_str "d.txt"\ntheorem s : d = "a" := by\n  sorry')
    for text, status in ("b", "no_progress"), ("a", "solved"):
        hive.write("d.txt", text)
        (result,) = hive.prove("A.lean", "--backend", backend, "--try", "rfl", "--no-search")
        assert result["status"] == status


def test_verify_gives_the_gates_word_as_its_exit_status(cold):
    cold.write("A.lean", SWAP)
    cold.write("B.lean", SWAP.replace("sorry", "exact Nat.mul_comm m n"))
    accepted = cold("verify", "A.lean", "B.lean", "--json")
    assert (accepted.returncode, objects(accepted.stdout)[0]["accepted"]) == (0, True)
    assert cold("verify", "A.lean", "B.lean", "--ban", "Nat.mul_comm").returncode == 1
    assert cold("verify", "A.lean", "Gone.lean").returncode == 2


def test_doctor_names_what_is_wrong(cold):
    assert cold("doctor").returncode == 0
    run = cold("doctor", PROOFHIVE_LEAN="/nowhere")
    assert run.returncode == 2
    assert "FAIL  Lean     PROOFHIVE_LEAN is /nowhere, which is not a `lean` program." in run.stdout


def test_a_goal_about_a_definition_with_no_body_names_it_and_gets_no_long_search(hive):
    hive.write("A.lean", "def cost (n : Nat) : Nat := sorry\nexample : cost 0 = 0 := by sorry\n")
    _, result = hive.prove("A.lean")
    assert result["status"] == "no_progress" and "`cost`, whose body is still" in result["reason"]
    methods = {event["method"] for event in hive.events(result["job"], "proposed")}
    assert "shallow" in methods and "deep" not in methods


def test_a_lemma_is_invented_only_where_a_plain_induction_fails(hive):
    hive.write(
        "A.lean",
        """
        inductive Odd : List Nat → Prop
          | nil : Odd []
          | cons : x % 2 = 1 → Odd xs → Odd (x :: xs)
        def odds : List Nat → List Nat
          | [] => []
          | x :: xs => if x % 2 = 1 then x :: odds xs else odds xs
        def turned : List Nat → List Nat → List Nat
          | [], done => done
          | x :: xs, done => turned xs (x :: done)
        example (xs : List Nat) : Odd (odds xs) := by sorry
        example (xs : List Nat) : turned xs [] = xs.reverse := by sorry
        """,
    )
    plain, general = (result["proof"] for result in hive.prove("A.lean"))
    assert "induction" in plain and "have" not in plain
    assert "have key :" in general
