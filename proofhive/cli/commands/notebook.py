"""`proofhive notebook`."""

import asyncio
import contextlib
import json
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from actors.kernel.runner import Runner
from actors.system.announce import announce
from actors.system.files import write_lines
from messages.base import ProofhiveError
from messages.kernel import Confinement, Execute, Input
from messages.notebook.checks import digest
from messages.notebook.events import Opened
from messages.notebook.state import State
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_kernel_job_flags, given_options
from proofhive.cli.follow import JobPrinter, SingleRunView
from proofhive.cli.terminal import show
from proofhive.jobs.single import SingleRunJob
from proofhive.notebooks import tasks
from proofhive.notebooks.check import report
from proofhive.notebooks.document import assembled, cells_of, neighbours, read_notebook
from proofhive.render.notebook import why_not_validated
from proofhive.render.results import count, spending
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure, without_models
from proofhive.targets.data_files import confine, gather_inputs

START = "start.ipynb"
REPAIR = "Finish this notebook, and repair it so that it runs from top to bottom."


class NotebookView(SingleRunView):
    def _keep_files(self, state: State) -> list[str]:
        """Those of the delivered version's run, beside the job's copy of the notebook."""
        folder, result = self.job.folder.path, state.result
        with contextlib.suppress(FileNotFoundError):
            made = Path(state.task.folder, digest(result.cells))
            shutil.copytree(made, folder / "files", dirs_exist_ok=True)
        if self.job.record.finished:
            shutil.rmtree(state.task.folder, ignore_errors=True)
        return [str(folder / "files" / name) for name in (result.ran.files if result.ran else ())]

    def conclude(self) -> bool:
        printer, folder, state = self.printer, self.job.folder, self.job.state
        if not state:
            return False
        if state.ended == "kernel":
            printer.complain(state.halt.message)
        result, place = state.result, folder.path / "notebook.ipynb"
        runs = result.ran.runs if result.ran else {}
        notebook = assembled(read_notebook(folder.path / START), result.cells, runs)
        try:
            place = self.job.deliver(notebook, place)
        except ProofhiveError as error:
            printer.complain(str(error))
        found, why = report(str(place), notebook, result.cells, runs), why_not_validated(state)
        fields: dict[str, Any] = found.model_dump() | {
            "state": state.stage,
            "reason": why,
            "refusal": state.refusal if why else "",
            "correction_cycles": state.corrections,
            "steps": state.iterations,
            "files": self._keep_files(state),
            "cost_usd": state.usage.cost,
            "job": folder.id,
        }
        write_lines(folder.path / "result.json", [json.dumps(fields, indent=1)])
        cycles = count(state.corrections, "correction cycle")
        lines = [
            str(found),
            *(f"It made {name}" for name in fields["files"]),
            fields["refusal"] and f"It was last sent back with: {state.refusal}",
            f"It ended as {state.stage}, after {count(state.iterations, 'step')} and {cycles}.",
            why,
        ]
        show(json.dumps(fields) if printer.json else "\n".join(filter(None, lines)))
        announce(f"Job {folder.id}: {spending(state.usage)}.")
        return not why


def _confinement(flags: Namespace) -> Confinement:
    return confine(unsafe=flags.unsafe_no_sandbox, network=flags.allow_network, python=flags.python)


def _inputs(flags: Namespace, own: str | None, notebook: Any) -> tuple[Input, ...]:
    beside = neighbours(Path(own), cells_of(notebook)) if own else ()
    return tuple({each.name: each for each in (*beside, *gather_inputs(flags.data or ()))}.values())


def _check(flags: Namespace) -> int:
    notebook = read_notebook(Path(flags.check))
    cells = cells_of(notebook)
    code = [cell for cell in cells if cell.type == "code"]
    request = Execute(
        cells=tuple(cell.source for cell in code),
        inputs=_inputs(flags, flags.check, notebook),
        confinement=_confinement(flags),
        limits=without_models(given_options(flags))[0].limits,
        keep_going=True,
    )
    execution = asyncio.run(Runner().execute(request))
    if execution.fault:
        raise ProofhiveError(f"{flags.check} cannot be run: {execution.fault}.")
    runs = {cell.id: run for cell, run in zip(code, execution.cells, strict=True)}
    found = report(flags.check, notebook, cells, runs)
    show(found.model_dump_json() if flags.json else str(found))
    return 0 if found.ok else 1


def _list(as_json: bool) -> int:
    for name, task in tasks.library().items():
        needs = " (needs --allow-network)" if task.network else ""
        show(
            json.dumps({"name": name, **dict(task)}) if as_json else f"{name:16}{task.title}{needs}"
        )
    return 0


def _task(flags: Namespace) -> tuple[str, dict[str, Any]]:
    text = (flags.text or "").encode(errors="replace").decode().strip()
    if flags.source:
        if flags.template:
            raise ProofhiveError("--template is for a new notebook, not for one given with --from.")
        return f"{REPAIR} {text}".strip(), read_notebook(Path(flags.source))
    if bool(text) == bool(flags.task or flags.random):
        raise ProofhiveError('Give one of "TASK", --task NAME, --random or --from FILE.ipynb.')
    if text.endswith(".ipynb") and Path(text[-200:]).is_file():
        raise ProofhiveError(f"To repair {text} pass it with --from, and to test it with --check.")
    text = text or tasks.from_library(flags.task, network=flags.allow_network)
    return text, tasks.new_notebook(text, flags.template)


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TASK", help="what the notebook should do")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--task", metavar="NAME", help="one of the library's")
    add("--random", action="store_true", help="any of the library's")
    add("--from", dest="source", metavar="FILE.ipynb", help="finish or repair this")
    add("--check", metavar="FILE.ipynb", help="run this and report on it, with no model")
    add("--list", action="store_true", help="show the library")
    add = parser.add_argument
    add("--data", action="append", metavar="FILE", help="or a folder, for the code to read")
    add("--template", metavar="FILE.ipynb", help="with a {{TASK_DESCRIPTION}} slot")
    add("--python", metavar="PATH", help="run the kernel in this environment")
    add("--allow-network", action="store_true", help="let the code reach the network")
    add_kernel_job_flags(parser, "notebook")


def run(flags: Namespace) -> int:
    if flags.list:
        return _list(flags.json)
    if flags.check:
        return _check(flags)
    printer = JobPrinter(flags)
    text, notebook = _task(flags)
    config = configure(read_layers(given_options(flags)), "notebook")
    if not config.settings.calls.tools:
        raise ProofhiveError("The notebook team works only through tools; leave `tools` on.")
    task = {"inputs": _inputs(flags, flags.source, notebook), "confinement": _confinement(flags)}
    places = {"out": flags.out, "output": flags.output, "overwrite": flags.overwrite}
    about = [flags.source or flags.task or text[:40]]
    job = SingleRunJob.create(config, about, printer.complain, **places)
    write_lines(job.folder.path / START, [json.dumps(notebook)])
    runs = str(job.folder.path / "runs")
    job.save_task(Opened, task=text, cells=cells_of(notebook), folder=runs, **task)
    return printer.follow(job, NotebookView)


SUMMARY = "Write, repair or check a Jupyter notebook."
EXAMPLES = """\
proofhive notebook "Plot sales by month" --data sales.csv --provider openai --model ID
proofhive notebook --check report.ipynb"""
COMMAND = Command(Topic.DATA, SUMMARY, EXAMPLES, add_flags, run, NotebookView)
