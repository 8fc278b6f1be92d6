import json
import subprocess

from tests.command import objects

TEXT = """theorem α (a b : Nat) : a + b = b + a := sorry
theorem b (l : List Nat) : l.reverse.length = l.length ∧ True := by
  constructor
  · sorry
  · sorry
opaque p : Prop
theorem c : p := sorry
"""


def task(commit, line, column, path="A.lean"):
    where = {"start_line": line, "start_column": column, "end_line": line, "end_column": column + 5}
    repo = {"remote": "r", "branch": "main", "commit": commit, "lean_version": "v4.33.0"}
    return {
        "repo": repo,
        "location": {"path": path, **where},
        "debug_info": {"goal": "⊢"},
        "id": "i",
    }


def test_a_list_of_tasks_gives_a_list_of_proofs_that_fit_their_spans(hive):
    hive.write("repo/A.lean", TEXT)
    hive.write("repo/lakefile.toml", 'name = "p"')
    git = ["git", "-C", hive.folder / "repo", "-c", "user.name=t", "-c", "user.email=t@t.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *step], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    ours = [task(head, 1, 41), task(head, 4, 4), task(head, 7, 17)]
    others = [task("f" * 40, 5, 4), task(head, 2, 0), task(head, 1, 41, "../Outside.lean")]
    hive.write("Outside.lean", TEXT)
    hive.write("tasks.json", json.dumps({"documentation": "", "sorries": [*others, *ours]}))
    run = hive("prove", "tasks.json", "--project", "repo", "--timeout", "3", "--out", "j", "--json")
    assert len(objects(run.stdout)) == 3 and "1 are for another commit, and 2 are" in run.stderr
    proofs = json.loads((hive.folder / "j/sorrydb_proofs.json").read_text())
    assert [each["sorry"] for each in proofs] == ours and proofs[2]["proof"] is None
    for each in proofs[:2]:
        at, lines = each["sorry"]["location"], TEXT.split("\n")
        line = lines[at["start_line"] - 1]
        lines[at["start_line"] - 1] = (
            line[: at["start_column"]] + each["proof"] + line[at["end_column"] :]
        )
        hive.write("Patched.lean", "\n".join(lines))
        assert set(hive.complaints("Patched.lean")) == {"declaration uses `sorry`"}
    hive.write("tasks.json", json.dumps({"sorries": others[:1]}))
    run = hive("prove", "tasks.json", "--project", "repo")
    assert run.returncode == 2 and "has no task for the checkout" in run.stderr
