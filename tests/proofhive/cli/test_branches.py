"""Places in a file, unsaved text, and what a pull request needs."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.command import PROGRAM, ROOT, objects
from tests.programs import program

BASE = """\
def limit := 3
theorem old_hole : limit = 3 := sorry
theorem kept (n : Nat) : n + 0 = n := rfl
theorem weakened (n : Nat) : n ≤ n + 1 := by omega
theorem emptied : 2 = 2 := rfl
"""


def git(hive, *arguments):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *who, *arguments], cwd=hive.folder, check=True, capture_output=True)


@pytest.fixture
def repository(hive):
    hive.write("A.lean", BASE)
    hive.write("Untouched.lean", "theorem open_ : 1 = 1 := sorry\ntheorem bad : 2 = 2 := gone\n")
    git(hive, "init", "--initial-branch", "main")
    git(hive, "add", ".")
    git(hive, "commit", "--message", "Base")
    git(hive, "switch", "--create", "topic")
    return hive


def test_a_hole_is_named_by_its_declaration_its_module_or_its_column(hive):
    hive.write("lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "P"\n')
    text = "theorem N.a : 1 = 1 := sorry\ntheorem b : 2 = 2 ∧ 3 = 3 := ⟨sorry, sorry⟩\n"
    hive.write("P/Q.lean", text)

    def found(*targets):
        return [
            (each["line"], each["column"])
            for each in objects(hive("holes", *targets, "--json").stdout)
        ]

    assert found("P/Q.lean:a") == found("P.Q:N.a") == [(1, 23)]
    assert found("P/Q.lean:2:39") == [(2, 37)] and found("P.Q:b") == [(2, 30), (2, 37)]
    (result,) = hive.prove("P/Q.lean:2:30")
    assert [result[name] for name in ("end_line", "end_column", "replacement")] == [2, 35, "by rfl"]


def test_unsaved_text_uses_its_files_project_and_leaves_the_file_alone(hive):
    options = "leanOptions = { autoImplicit = false }"
    hive.write("lakefile.toml", f'name = "p"\n[[lean_lib]]\nname = "P"\n{options}\n')
    hive.write("P/Base.lean", "def limit := 3")
    saved = hive.write("P/Top.lean", "-- nothing yet\n")

    def run(command, text, path="P/Top.lean"):
        arguments = [PROGRAM, command, "-", "--as", path, "--json"]
        variables = os.environ | {"PROOFHIVE_HOME": str(hive.home)}
        done = subprocess.run(
            arguments, input=text.encode(), cwd=hive.folder, env=variables, capture_output=True
        )
        return objects(done.stdout.decode()), done.stderr.decode()

    claim = "import P.Base\ntheorem t : limit = 3 := by\n  "
    for path in ("P/Top.lean:t", "P/New.lean"):
        assert [each["replacement"] for each in run("prove", f"{claim}sorry\n", path)[0]] == ["rfl"]
    (mended,), _ = run("repair", f"{claim}rfl\n  rfl\n")
    assert [mended[name] for name in ("line", "end_line", "replacement")] == [3, 4, "rfl"]
    assert "Unknown identifier `n`" in run("prove", "import P.Base\nexample : n = 3 := sorry")[1]
    assert saved.read_text() == "-- nothing yet\n"


def test_prove_and_repair_take_only_what_the_branch_changed(repository):
    hive = repository
    assert hive("prove", "--changed-since", "main").returncode == 0
    hive.write("A.lean", BASE + "theorem added : 4 = 4 := sorry\n")
    git(hive, "commit", "--all", "--message", "Add")
    hive.write("New.lean", "theorem untracked : 5 = 5 := sorry\ntheorem broken : 6 = 6 := gone")
    found = hive.prove("--changed-since", "main")
    assert [result["declaration"] for result in found] == ["added", "untracked"]
    mended = objects(hive("repair", "--changed-since", "main", "--json").stdout)
    assert [result["declaration"] for result in mended] == ["broken"]
    run = hive("prove", "--changed-since", "nowhere")
    assert run.returncode == 2 and "nowhere" in run.stderr
    hive.write("lake-manifest.json", "{}")
    git(hive, "add", "lake-manifest.json")
    upgraded = objects(hive("repair", "--changed-since", "main", "--json").stdout)
    assert {result["declaration"] for result in upgraded} == {"broken", "bad"}


def test_verify_lists_changes_of_meaning_and_new_holes_but_not_old_ones(repository):
    def review():
        run = repository("verify", "--changed-since", "main", "--json")
        found = objects(run.stdout)
        assert run.returncode == bool(found), run.stderr
        return {re.search("`(.+?)`", each["message"])[1]: each["line"] for each in found}

    honest = BASE.replace("n + 0 = n := rfl", "n + 0 = n := by simp")
    repository.write("A.lean", honest + "theorem uses_old : 3 = limit := old_hole.symm\n")
    assert review() == {}
    changed = BASE.replace("n + 1", "n + 2").replace("2 = 2 := rfl", "2 = 2 := sorry")
    repository.write("A.lean", changed + "theorem fresh : 7 = 7 := sorry\n")
    assert review() == {"weakened": 4, "emptied": 5, "fresh": 6}


def test_verify_lists_a_new_axiom_and_what_a_deleted_file_stated(repository):
    repository.write("A.lean", BASE + "axiom trust : False\n")
    (repository.folder / "Untouched.lean").unlink()
    assert repository("verify", "--changed-since", "main").stdout.splitlines() == [
        "A.lean:6: `trust` is a new axiom",
        "Untouched.lean:1: `open_` is missing",
        "Untouched.lean:1: `bad` is missing",
    ]


def test_users_text_stays_text_in_annotations_and_the_summary(repository):
    name, summary = "«a\n::stop-commands::x <b>%0A ##[error]»", repository.folder / "summary"
    repository.write("a,b.lean", f"theorem {name} : 1 = 2 := sorry")
    flags = ("a,b.lean", "--format", "github", "--exit-zero")
    run = repository("prove", *flags, GITHUB_STEP_SUMMARY=str(summary))
    (line,) = run.stdout.splitlines()
    assert run.returncode == 0 and line.startswith("::error file=a%2Cb.lean,line=2,col=")
    assert "%0A%3A%3Astop-commands%3A%3Ax <b>%250A" in line
    assert not re.search(r"(?m)^\s*::|##\[", run.stderr)
    assert "&lt;b&gt;" in summary.read_text() and "<b>" not in summary.read_text()


def test_the_time_limit_stops_the_job_and_keeps_what_is_proved(hive):
    easy = hive.write("A.lean", "example : 1 = 1 := sorry")
    hive.write("B.lean", "#eval (do repeat IO.sleep 10 : IO Unit)\nexample : 1 = 1 := sorry")
    run = hive("prove", ".", "--write", "--time-limit", "12")
    assert run.returncode == 1 and "The time limit was reached" in run.stderr
    assert "sorry" not in easy.read_text()
    for words in ("repair", "B.lean"), ("verify", "B.lean", "B.lean"):
        run = hive(*words, "--time-limit", "2")
        assert run.returncode and "The time limit was reached" in run.stderr
        assert "found." not in run.stderr


def test_the_example_workflow_passes_actionlint_with_the_actions_inputs(repository):
    workflow = (ROOT / "examples/pull-request.yml").read_text()
    repository.write(".github/workflows/p.yml", workflow.replace("OWNER/proofhive@main", "./"))
    repository.write("action.yml", (ROOT / "action.yml").read_text())
    run = subprocess.run([program("actionlint")], cwd=repository.folder, capture_output=True)
    assert run.returncode == 0, run.stdout


def test_the_actions_steps_run_on_a_repository(repository, tmp_path_factory):
    temporary, action = (
        tmp_path_factory.mktemp("runner"),
        yaml.safe_load((ROOT / "action.yml").read_text()),
    )
    (temporary / "proofhive").symlink_to(Path(PROGRAM).parent.parent)
    repository.write(
        "A.lean", BASE + "theorem added : 4 = 4 := sorry\ntheorem no : 1 = 2 := sorry\n"
    )

    def run(variables=(), **given):
        inputs = {name: about["default"] for name, about in action["inputs"].items()}
        inputs |= {"changed-since": "main"} | {k.replace("_", "-"): v for k, v in given.items()}
        runner = {"RUNNER_TEMP": temporary, "GITHUB_OUTPUT": temporary / "output"}
        for step in action["runs"]["steps"]:
            own = {
                k: inputs[re.search(r"inputs\.(\S+)", v)[1]] for k, v in step.get("env", {}).items()
            }
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=repository.folder,
                env=os.environ
                | runner
                | own
                | dict(variables)
                | {"PROOFHIVE_HOME": repository.home},
                capture_output=True,
                text=True,
            )
        found = re.findall(r"(?m)^::(\w+) file=\w+.lean,line=(\d+)", done.stdout)
        return done.returncode, sorted(found, key=lambda annotation: annotation[1])

    assert run() == (0, [("notice", "6"), ("error", "7")])
    assert run(fail_on_holes="true")[0] == 1
    assert run(command="verify") == (1, blamed := [("error", "6"), ("error", "7")])
    git(repository, "commit", "--all", "--message", "Topic")
    named = subprocess.check_output(["git", "rev-parse", "main"], cwd=repository.folder, text=True)
    git(repository, "switch", "main")
    repository.write("Theirs.lean", "theorem theirs : 3 = 3 := sorry")
    git(repository, "add", "Theirs.lean")
    git(repository, "commit", "--message", "Theirs")
    git(repository, "merge", "--no-ff", "--message", "Merge", "topic")
    merge = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository.folder, text=True)
    event = {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_SHA": merge.strip()}
    assert run(event, command="verify", changed_since=named.strip())[1] == blamed
    git(repository, "apply", (temporary / "output").read_text().split()[0].removeprefix("patch="))
    assert "4 = 4 := by rfl" in (repository.folder / "A.lean").read_text()
