"""A question's job: what it starts from, and what is delivered."""

import base64
import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from actors.system.files import write_lines, writing
from messages.analyst.events import Earlier, Executed, Opened
from messages.analyst.state import State
from messages.analyst.tables import ReadOptions
from messages.base import ProofhiveError
from messages.kernel import Input
from proofhive.jobs.folder import JobFolder
from proofhive.jobs.single import SingleRunJob, free_place
from proofhive.notebooks.analysis import analysis_notebook, report_notebook
from proofhive.render import analyst_html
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


def _notebook_and_page(output: str) -> tuple[str, str]:
    """A report's two files lie side by side. The user names either."""
    stem = output.removesuffix(".ipynb").removesuffix(".html")
    return f"{stem}.ipynb", f"{stem}.html"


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
    report: bool,
    answer_format: str | None,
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
    if report and places["output"]:
        places["output"], page = _notebook_and_page(places["output"])
        free_place(page, places["overwrite"])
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
        report=report,
        answer_format=(answer_format or "").encode(errors="replace").decode().strip(),
    )
    return job


def _save_notebook(job: SingleRunJob, found: AnalysisResult) -> str | None:
    """Links to the inputs lie beside the job's copy, so that it runs where it is."""
    own = job.folder.path / "analysis" / "analysis.ipynb"
    if not job.state.described.is_current:  # An earlier release wrote it, with its own loading.
        return str(own) if own.exists() else None
    make = report_notebook if job.state.task.report else analysis_notebook
    place = job.deliver(make(job.state, found), own)
    for each in job.state.task.inputs:
        with contextlib.suppress(OSError):
            (own.parent / each.name).parent.mkdir(parents=True, exist_ok=True)
            (own.parent / each.name).symlink_to(each.path)
    return str(place)


def _save_charts(executed: Executed | None, kept_in: str | None, folder: Path) -> Iterator[str]:
    """Those that the code saved or, if it saved none, those that it showed."""
    if not executed:
        return
    made = Path(kept_in or "")
    saved = [name for name in executed.files if name.lower().endswith(CHARTS)]
    shown = (output.get("data", {}).get("image/png") for output in executed.run.outputs)
    pictures = {name: (made / name).read_bytes() for name in saved if (made / name).is_file()} or {
        f"chart-{number}.png": base64.b64decode(data)
        for number, data in enumerate(filter(None, shown), 1)
    }
    for name, data in pictures.items():
        with writing(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        yield str(folder / name)


def _save_report(job: SingleRunJob, found: AnalysisResult) -> AnalysisResult:
    parts = []
    for number, (part, shown) in enumerate(zip(job.state.parts, found.parts, strict=True), 1):
        charts = _save_charts(part.executed, part.kept_in, job.folder.path / f"charts/{number}")
        parts.append(shown.model_copy(update={"charts": tuple(charts)}))
    every = tuple(chart for part in parts for chart in part.charts)
    found = found.model_copy(update={"parts": tuple(parts), "charts": every})
    output = job.record.output and _notebook_and_page(job.record.output)[1]
    page = job.deliver_text(analyst_html.page(found), job.folder.path / "answer.html", output)
    return found.model_copy(update={"page": str(page)})


def conclude(job: SingleRunJob) -> AnalysisResult:
    """Delivers the notebook and the charts of a job that has a state."""
    state: State = job.state
    if state.ended in ("input", "kernel") and state.halt:
        job.complain(state.halt.message)
    found = outcome(state)
    try:
        if found.status == "answered" and state.task.report:
            found = _save_report(job, found)
        elif found.status == "answered":
            charts = _save_charts(state.executed, state.kept_in, job.folder.path / "charts")
            found = found.model_copy(update={"charts": tuple(charts)})
        if state.executed or found.page:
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
    if found.page:
        lines = [
            text,
            *(f"[{n}] {x.question} {x.reason}".strip() for n, x in enumerate(found.parts, 1)),
        ]
    lines += [f"Chart: {each}" for each in found.charts]
    lines += [f"Checked: {each}" for each in found.checked]
    lines += [f"Not checked: {each}" for each in found.judged]
    lines += [f"Note: {each}" for each in found.notes]
    lines += [f"  {role:9}  {said}" for role, said in found.contributions.items()]
    files = [found.notebook and f"Notebook: {found.notebook}", found.page and f"Page: {found.page}"]
    return "\n".join(filter(None, [*lines, *files]))
