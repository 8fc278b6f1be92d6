import json
import re
import subprocess
from collections import Counter

import pytest

from tests.cluster import ISOLATED
from tests.command import ROOT, objects
from tests.submission import FILES


@pytest.fixture(scope="module")
def story(tmp_path_factory, lean):
    command = [*ISOLATED, "-m", "tests.submission", tmp_path_factory.mktemp("cluster"), lean]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=500)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.strip().rpartition("\n")[2])


def test_both_nodes_check_proofs_though_the_second_cannot_see_the_project(story):
    assert len(set(re.findall(r"Node .* answered \d+ check", story["log"]))) == 2, story["log"]
    statuses = Counter(result["status"] for result in objects(story["fetched"]))
    assert statuses == {"solved": FILES + 1, "disproved": 1}


def test_the_job_fails_while_a_hole_is_left_and_its_results_outlive_it(story):
    assert story["status"] == 1 and "exit code 1" in story["log"]
    assert "--out results would not outlive this Ray job" in story["log"]


def test_the_patch_is_applied_at_home_and_reaches_no_other_folder(story):
    assert story["mine"] == "theorem t : 1 = 1 := by rfl\ntheorem u : 1 = 2 := sorry\n"
    assert story["applied"].count("is not a Lean file below this folder") == FILES


def test_an_evaluation_runs_as_a_ray_job(story):
    assert "pass@1 50.0%" in story["scored"], story["scored"]


def test_a_server_has_its_snippets_checked_on_the_cluster(story):
    assert story["served"] == [number == 3 for number in range(24)]


def test_a_full_disk_stops_the_job_with_a_clear_message_and_the_log_opens(story):
    status, said = story["full"]
    assert status == 2 and "events.jsonl cannot be written: No space left on device." in said
    assert re.match(r"run 0\.\d+: Many\.lean:", story["shown"])


def test_a_cluster_with_another_python_is_refused_in_one_sentence(story):
    status, said = story["mismatch"]
    versions = r"it runs Ray \S+ on Python 3\.9\.1, and proofhive has Ray \S+ on Python 3\.1"
    cause, advice = said.splitlines()
    assert status == 2 and re.search(versions, cause) and "proofhive resume" in advice
