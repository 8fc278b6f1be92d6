"""What a release stored must open in every later one. Never change tests/formats; add to it."""

import pytest

from messages.analyst.events import Opened as AnalysisOpened
from messages.notebook.events import Opened as NotebookOpened
from messages.results import Result
from messages.sweeps import Plan
from proofhive.jobs.folder import JobFolder
from proofhive.sweeps.spec import read_spec
from tests.command import ROOT, objects

ONE = ROOT / "tests/formats/1"


@pytest.mark.parametrize(
    ("job", "ended", "reported"),
    [
        ("prove", "success", "| solved |"),
        ("sweep", "iteration_limit", "BEATS: local:small against none"),
        ("analyze", "success", "| answered |"),
        ("notebook", "validated", "| validated |"),
    ],
)
def test_each_kind_of_log_is_folded_and_reported(cold, job, ended, reported):
    assert JobFolder.find(str(ONE / job)).record().command == job
    assert objects(cold("show", ONE / job, "--json").stdout)[0]["ended"] == ended
    assert reported in cold("report", ONE / job, "--format", "md", "-o", "-").stdout


def test_results_targets_tasks_and_specs_keep_every_field(cold):
    for line in (ONE / "prove/results.jsonl").read_text().splitlines():
        assert (
            objects(line)[0].items()
            <= Result.model_validate_json(line).model_dump(mode="json").items()
        )
    assert [target.file for target in JobFolder.find(str(ONE / "prove")).targets()] == ["A.lean"]
    assert "verdict" in {each["kind"] for each in objects(cold("export", ONE / "prove").stdout)}
    assert cold("compare", ONE / "sweep/cells", "--baseline", "none").stdout.startswith("BEATS")
    assert len(Plan.model_validate_json((ONE / "sweep/plan.json").read_text()).arms) == 2
    analysis, notebook = ((ONE / job / "task.json").read_text() for job in ("analyze", "notebook"))
    assert AnalysisOpened.model_validate_json(analysis).question == "Total units?"
    assert NotebookOpened.model_validate_json(notebook).cells[0].id == "a"
    assert read_spec(ONE / "sweep.toml", {}).seeds == (1, 2, 3, 4)
