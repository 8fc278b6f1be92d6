"""A notebook's job: what it starts from, and what is delivered. Also a check with no job."""

import asyncio
import contextlib
import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actors.kernel.runner import Runner
from actors.notebook.flaws import flaws
from actors.system.announce import announce
from actors.system.files import write_lines
from messages.base import ProofhiveError
from messages.kernel import Execute
from messages.notebook.checks import digest, removed
from messages.notebook.events import Opened, Sandboxed, Step
from messages.notebook.state import State
from proofhive.jobs.single import SingleRunJob
from proofhive.notebooks import tasks
from proofhive.notebooks.check import NotebookReport, report
from proofhive.notebooks.document import assembled, cells_of, read_notebook
from proofhive.notebooks.surroundings import neighbours, own_python, surroundings
from proofhive.render.notebook import step_in_words, why_not_validated
from proofhive.render.results import count
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure, without_models
from proofhive.targets.data_files import confine, gather_inputs, need_extra
from proofhive.targets.selection import Complain

START = "start.ipynb"
REPAIR = "Finish this notebook, and repair it so that it runs from top to bottom."
SHOWN_REMOVED = 20


class NotebookOutcome(NotebookReport):
    state: str
    reason: str
    refusal: str
    plan: tuple[Step, ...]
    correction_cycles: int
    steps: int
    files: tuple[str, ...]
    removed: tuple[str, ...]
    """The lines of the first version that were changed or deleted."""
    cost_usd: float | None
    job: str

    def __str__(self) -> str:
        cycles, more = (
            count(self.correction_cycles, "correction cycle"),
            self.removed[SHOWN_REMOVED:],
        )
        lines = [
            super().__str__(),
            *(f"Step {n}: {step_in_words(step)}" for n, step in enumerate(self.plan, 1)),
            *(f"Changed or removed in {line}" for line in self.removed[:SHOWN_REMOVED]),
            f"… and {count(len(more), 'more line')}, which --json has." if more else "",
            *(f"It made {name}" for name in self.files),
            self.refusal and f"It was last sent back with: {self.refusal}",
            f"It ended as {self.state}, after {count(self.steps, 'step')} and {cycles}.",
            self.reason,
        ]
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Place:
    """What a notebook's code may reach."""

    data: Sequence[str] = ()
    root: str | None = None
    python: str | None = None
    allow_network: bool = False
    unsafe_no_sandbox: bool = False

    def sandboxed(self, own: str | None, notebook: Mapping[str, Any]) -> Sandboxed:
        """`own` is the user's file, if there is one."""
        need_extra()
        folder = Path(own or "x").resolve().parent
        root = Path(self.root or folder).resolve()
        if not folder.is_relative_to(root):
            raise ProofhiveError(f"--root {self.root} does not hold the notebook's folder.")
        cwd, python = folder.relative_to(root), self.python
        if not python and own and (python := own_python(notebook)) not in (None, sys.executable):
            announce(f"The notebook's own kernel is used: {python}.")
        given = (i.model_copy(update={"name": str(cwd / i.name)}) for i in gather_inputs(self.data))
        beside = neighbours(Path(own), root, may_list=bool(self.root)) if own else ()
        inputs = {each.name: each for each in (*beside, *given)}
        confinement = confine(
            unsafe=self.unsafe_no_sandbox, network=self.allow_network, python=python
        )
        found = {"inputs": inputs.values(), "cwd": str(cwd), "confinement": confinement}
        return Sandboxed(**found, surroundings=surroundings(own, root, notebook))


def check(path: str, place: Place, options: Mapping[str, Any]) -> NotebookReport:
    notebook = read_notebook(Path(path))
    cells = cells_of(notebook)
    code = [cell for cell in cells if cell.type == "code"]
    limits, task = without_models(options)[0].limits, place.sandboxed(path, notebook)
    request = Execute(limits=limits, **task.execution(code))
    execution = asyncio.run(Runner().execute(request))
    if execution.fault:
        raise ProofhiveError(f"{path} cannot be run: {execution.fault}.")
    runs = {cell.id: run for cell, run in zip(code, execution.cells, strict=True)}
    return report(path, notebook, cells, runs, flaws(runs, code, code, task))


def create(
    text: str,
    source: str | None,
    template: str | None,
    place: Place,
    options: Mapping[str, Any],
    complain: Complain,
    **places: Any,
) -> SingleRunJob:
    """A new notebook for the task `text`, or the repair of `source`."""
    if source and template:
        raise ProofhiveError("--template is for a new notebook, not for one given with --from.")
    notebook = read_notebook(Path(source)) if source else tasks.new_notebook(text, template)
    config = configure(read_layers(options), "notebook")
    if not config.settings.calls.tools:
        raise ProofhiveError("The notebook team works only through tools; leave `tools` on.")
    fields = dict(place.sandboxed(source, notebook))
    job = SingleRunJob.create(config, [source or text[:40]], complain, **places)
    write_lines(job.folder.path / START, [json.dumps(notebook)])
    task, runs = f"{REPAIR} {text}".strip() if source else text, str(job.folder.path / "runs")
    job.save_task(Opened, task=task, cells=cells_of(notebook), folder=runs, **fields)
    return job


def _keep_files(job: SingleRunJob, state: State) -> tuple[str, ...]:
    """Those of the delivered version's run, beside the job's copy of the notebook."""
    kept, result = job.folder.path / "files", state.result
    with contextlib.suppress(FileNotFoundError):
        shutil.copytree(Path(state.task.folder, digest(result.cells)), kept, dirs_exist_ok=True)
    if job.record.finished:
        shutil.rmtree(state.task.folder, ignore_errors=True)
    return tuple(str(kept / name) for name in (result.ran.files if result.ran else ()))


def conclude(job: SingleRunJob) -> NotebookOutcome:
    """Delivers the notebook of a job that has a state."""
    state: State = job.state
    if state.ended == "kernel" and state.halt:
        job.complain(state.halt.message)
    result, place = state.result, job.folder.path / "notebook.ipynb"
    runs, widgets = (result.ran.runs, result.ran.widgets) if result.ran else ({}, {})
    notebook = assembled(read_notebook(job.folder.path / START), result.cells, runs, widgets)
    try:
        place = job.deliver(notebook, place)
    except ProofhiveError as error:
        job.complain(str(error))
    why = why_not_validated(state)
    found = NotebookOutcome(
        **dict(
            report(str(place), notebook, result.cells, runs, result.ran.flaws if result.ran else ())
        ),
        plan=state.plan,
        state=state.stage,
        reason=why,
        refusal=state.refusal if why else "",
        correction_cycles=state.corrections,
        steps=state.iterations,
        files=_keep_files(job, state),
        removed=tuple(removed(state.task.cells, result.cells)),
        cost_usd=state.usage.cost,
        job=job.folder.id,
    )
    write_lines(job.folder.path / "result.json", [found.model_dump_json(indent=1)])
    return found
