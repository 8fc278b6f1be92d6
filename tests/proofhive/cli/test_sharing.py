"""Waiting, stopping and damage, on a warm team."""

import json
import os
import shutil
import signal
import subprocess

import psutil

from tests.command import PROGRAM, objects, wait_for

EASY = "theorem easy (n : Nat) : 0 + n = n := sorry\n"
ENDLESS = """
    #eval show IO Unit from do
      IO.FS.writeFile "pid" (toString (← IO.Process.getPID))
      repeat IO.sleep 10
    theorem t : 1 = 1 := sorry
    """


def test_an_endless_file_keeps_no_one_waiting_and_ctrl_c_ends_its_lean(hive):
    hive.write("Endless.lean", ENDLESS)
    hive.write("Easy.lean", EASY)
    endless = hive.start("prove", "Endless.lean", "--jobs", "1")
    mark = hive.folder / "pid"
    lean = psutil.Process(int(wait_for(lambda: mark.exists() and mark.read_text())))
    assert [result["status"] for result in hive.prove("Easy.lean", "--jobs", "1")] == ["solved"]
    assert endless.poll() is None
    endless.send_signal(signal.SIGINT)
    endless.communicate(timeout=120)
    assert endless.returncode == 130
    wait_for(lambda: not lean.is_running())


def test_ctrl_c_in_a_long_file_keeps_what_was_proved_and_says_little(hive):
    holes = 1200
    text = "".join(f"example (a : Nat) : a + {n} = {n} + a := by\n  sorry\n" for n in range(holes))
    path = hive.write("Many.lean", text)
    process = hive.start("prove", "Many.lean", "--write", "--jobs", "1")
    assert any("solved" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    out, said = process.communicate(timeout=120)
    assert 0 < path.read_text().count("sorry") < holes
    assert "interrupted" not in out and f"{holes} holes in" in said


def test_a_stop_keeps_the_proofs_that_wait_for_the_gate(hive):
    slow = """
        #eval show IO Unit from do
          if ← System.FilePath.pathExists "opened" then IO.FS.writeFile "gating" ""; IO.sleep 1000
          IO.FS.writeFile "opened" ""
        """
    path = hive.write("A.lean", slow + EASY)
    process = hive.start("prove", "A.lean", "--write", "--json")
    wait_for((hive.folder / "gating").exists)
    process.send_signal(signal.SIGINT)
    (result,) = objects(process.communicate(timeout=120)[0])
    assert result["status"] == "solved" and "sorry" not in path.read_text()


def test_a_proof_that_was_reported_stays_though_a_later_pass_refuses_it(hive, server):
    path = hive.write(
        "A.lean",
        """
        import Lean
        elab "fickle" : tactic => do
          if ← System.FilePath.pathExists "spoilt" then throwError "no longer"
          Lean.Elab.Tactic.evalTactic (← `(tactic| rfl))
        theorem slow (n : Nat) : 0 + n = n := sorry
        theorem quick : 1 = 1 := sorry
        """,
    )
    server.script = [lambda _: wait_for((hive.folder / "spoilt").exists) and "omega"]
    flags = "--provider", "local", "--base-url", server.url, "--model", "m", "--samples", "1"
    flags += "--no-search", "--try", "fickle", "--iterations", "2"
    process = hive.start("prove", "A.lean", "--write", "--json", *flags)
    first = json.loads(process.stdout.readline())
    hive.write("spoilt", "")
    (later,) = objects(process.communicate(timeout=120)[0])
    assert [(r["declaration"], r["status"]) for r in (first, later)] == [
        ("quick", "solved"),
        ("slow", "no_progress"),
    ]
    assert path.read_text().endswith("= n := sorry\ntheorem quick : 1 = 1 := by fickle\n")


def test_a_reader_that_leaves_does_not_stop_the_writing(hive):
    for name in "ABC":
        hive.write(f"{name}.lean", EASY)
    reads, writes = os.pipe()
    os.close(reads)
    environment = os.environ | {"PROOFHIVE_HOME": str(hive.home)}
    command = [PROGRAM, "prove", ".", "--write", "--json"]
    run = subprocess.run(command, cwd=hive.folder, env=environment, stdout=writes, timeout=300)
    os.close(writes)
    assert run.returncode == 141
    assert not any("sorry" in path.read_text() for path in hive.folder.glob("*.lean"))


def test_a_damaged_job_gets_a_sentence(hive):
    hive.write("A.lean", EASY)
    hive.write("B.lean", EASY)
    assert (
        "run 0.0, turn 4. verifier → success"
        in hive("prove", ".", "--out", "job", "--verbose").stderr
    )
    targets, log = hive.folder / "job/targets.jsonl", hive.folder / "job/events.jsonl"
    targets.write_bytes(targets.read_bytes()[:-20])
    assert "it has 1 of its 2 targets" in hive("resume", "job").stderr
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(line for line in lines if '"run":"0.0","number":0' not in line))
    for command in ("show", "report"):
        run = hive(command, "job")
        assert run.returncode == 2 and "is damaged" in run.stderr


def test_the_patch_of_a_linked_file_or_one_above_applies(hive):
    top = hive.folder
    real, above = hive.write("real/A.lean", EASY), hive.write("B.lean", EASY)
    hive.folder = top / "here"
    hive.folder.mkdir()
    (hive.folder / "Link.lean").symlink_to(real)
    assert f"patch.diff, for {top};" in hive("prove", "Link.lean", "../B.lean", "--out", "j").stderr
    subprocess.run(["git", "apply", "here/j/patch.diff"], cwd=top, check=True)
    assert "sorry" not in real.read_text() + above.read_text()


def test_clean_frees_space_and_keeps_what_can_be_resumed_or_was_not_delivered(hive, cold, tmp_path):
    hive.write("A.lean", EASY)
    job = hive.home / "jobs" / hive.prove("A.lean")[0]["job"]
    for name, finished in (("done", "true"), ("open", "false")):
        record = shutil.copytree(job, cold.home / "jobs" / name) / "job.json"
        record.write_text(record.read_text().replace('"finished": true', f'"finished": {finished}'))
    index, lean = (
        hive.write(f"cache/{name}", "x" * 2000) for name in ("lake/a", "lean-4/bin/lean")
    )

    def left(*flags):
        assert cold("clean", *flags, PROOFHIVE_CACHE=str(tmp_path / "cache")).returncode == 0
        paths = (cold.home / "jobs/done", cold.home / "jobs/open", index, lean)
        return [path.name for path in paths if path.exists()]

    assert left("--dry-run", "--all") == ["done", "open", "a", "lean"]
    assert left() == ["done", "open", "lean"]
    assert cold("apply", cold.home / "jobs/done").returncode == 0
    assert left("--unfinished") == ["open", "lean"]
    assert left("--unfinished", "--undelivered", "--all") == []
