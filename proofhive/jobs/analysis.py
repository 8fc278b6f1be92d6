"""A question's job: what it starts from, and what is delivered."""

import base64
import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from actors.system.files import write_lines, writing
from messages.analyst.events import Earlier, Opened
from messages.analyst.state import State
from messages.analyst.tables import ReadOptions
from messages.base import ProofhiveError
from messages.kernel import Input
from proofhive.jobs.folder import JobFolder
from proofhive.jobs.single import SingleRunJob
from proofhive.notebooks.analysis import analysis_notebook
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure
from proofhive.targets.data_files import confine, gather_inputs
from proofhive.targets.selection import Complain
from supervisors.analyst.outcome import AnalysisResult, outcome

CHARTS = (".png", ".svg", ".jpg", ".jpeg", ".pdf")


def _state_of(job: str) -> State:
    folder = JobFolder.find(job)
    record = folder.record()
    if record.command != "analyze" or not folder.is_own:
        raise ProofhiveError(f"--after needs an `analyze` job of your own, and {job} is none.")
    earlier = SingleRunJob(folder, record, lambda _: None)
    list(earlier.new_summaries())
    if not earlier.state:
        raise ProofhiveError(f"Job {job} never began, so there is nothing to go on from.")
    state: State = earlier.state
    if gone := [each.path for each in state.task.inputs if not Path(each.path).is_file()]:
        raise ProofhiveError(f"{gone[0]}, which job {job} read, is no longer there.")
    return state


def saved_frames(frames: Mapping[str, Any], folder: Path) -> Iterator[Input]:
    """A DataFrame is kept with the job, as Parquet, which holds its types."""
    for name, frame in frames.items():
        path = folder / f"{name}.parquet"
        folder.mkdir(exist_ok=True)
        try:
            has_labels = frame.index.dtype.kind != "i" and not any(frame.index.names)
            (frame.reset_index() if has_labels else frame).rename(columns=str).to_parquet(path)
        except Exception as error:  # pyarrow's errors share no base class with pandas'.
            raise ProofhiveError(f"The DataFrame {name} cannot be saved: {error}") from error
        yield Input(name=path.name, path=str(path))


def create(
    question: str,
    files: Sequence[str],
    options: Mapping[str, Any],
    complain: Complain,
    *,
    spelling: ReadOptions,
    frames: Mapping[str, Any],
    after: str | None,
    python: str | None,
    unsafe: bool,
    **places: Any,
) -> SingleRunJob:
    question = question.encode(errors="replace").decode().strip()
    if not question or (len(question) < 200 and Path(question).is_file()):
        raise ProofhiveError('The question comes first: proofhive analyze "QUESTION" FILE...')
    if not (files or frames or after):
        raise ProofhiveError("Name a data file, or an earlier job with --after.")
    inputs, earlier = gather_inputs(files), tuple[Earlier, ...]()
    if before := after and _state_of(after):
        last = Earlier(
            question=before.task.question, code=before.code, answer=outcome(before).answer
        )
        inputs, earlier = (*before.task.inputs, *inputs), (*before.task.earlier, last)
        spelling = before.task.spelling.model_copy(
            update=spelling.model_dump(exclude_defaults=True)
        )
        python = python or before.task.confinement.python
    config = configure(read_layers(options), "analyst")
    confinement = confine(unsafe=unsafe, python=python)
    job = SingleRunJob.create(
        config, [*(each.name for each in inputs), *frames], complain, **places
    )
    named = {
        each.name: each for each in (*inputs, *saved_frames(frames, job.folder.path / "inputs"))
    }
    job.save_task(
        Opened,
        question=question,
        folder=str(job.folder.path / "runs"),
        inputs=tuple(named.values()),
        earlier=earlier,
        confinement=confinement,
        spelling=spelling,
    )
    return job


def _save_notebook(job: SingleRunJob, found: AnalysisResult) -> str:
    """Links to the inputs lie beside the job's copy, so that it runs where it is."""
    own = job.folder.path / "analysis" / "analysis.ipynb"
    place = job.deliver(analysis_notebook(job.state, found), own)
    for each in job.state.task.inputs:
        with contextlib.suppress(OSError):
            (own.parent / each.name).parent.mkdir(parents=True, exist_ok=True)
            (own.parent / each.name).symlink_to(each.path)
    return str(place)


def _save_charts(state: State, folder: Path) -> Iterator[str]:
    """Those that the code saved or, if it saved none, those that it showed."""
    assert state.executed
    made = Path(state.task.folder, str(len(state.codes)))
    saved = [name for name in state.executed.files if name.lower().endswith(CHARTS)]
    shown = (output.get("data", {}).get("image/png") for output in state.executed.run.outputs)
    pictures = {name: (made / name).read_bytes() for name in saved if (made / name).is_file()} or {
        f"chart-{number}.png": base64.b64decode(data)
        for number, data in enumerate(filter(None, shown), 1)
    }
    for name, data in pictures.items():
        with writing(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        yield str(folder / name)


def conclude(job: SingleRunJob) -> AnalysisResult:
    """Delivers the notebook and the charts of a job that has a state."""
    state: State = job.state
    if state.ended in ("input", "kernel") and state.halt:
        job.complain(state.halt.message)
    found = outcome(state)
    try:
        if found.status == "answered":
            charts = tuple(_save_charts(state, job.folder.path / "charts"))
            found = found.model_copy(update={"charts": charts})
        if state.executed:
            found = found.model_copy(update={"notebook": _save_notebook(job, found)})
    except ProofhiveError as error:
        job.complain(str(error))
    write_lines(job.folder.path / "result.json", [found.model_dump_json(indent=1)])
    return found


def in_words(found: AnalysisResult) -> str:
    answer = found.answer
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    shown = "" if answer is None and found.charts else f"Answer: {text}"
    lines = [shown, found.sentence] if found.status == "answered" else [found.reason]
    lines += [f"Chart: {each}" for each in found.charts]
    lines += [f"Checked: {each}" for each in found.checked]
    lines += [f"Not checked: {each}" for each in found.judged]
    lines += [f"Note: {each}" for each in found.notes]
    lines += [f"  {role:9}  {said}" for role, said in found.contributions.items()]
    return "\n".join(filter(None, [*lines, found.notebook and f"Notebook: {found.notebook}"]))
