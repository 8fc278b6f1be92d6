"""`proofhive notebook`."""

import argparse
import asyncio
import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

from actors.kernel.runner import Runner
from messages.base import ProofhiveError
from messages.kernel import Confinement, Execute, Input
from messages.notebook.checks import digest
from messages.notebook.events import Opened
from messages.notebook.state import State
from proofhive.cli.commands.prove import given_options, lasting
from proofhive.cli.follow import Printer, printed
from proofhive.cli.terminal import say, show
from proofhive.jobs.folder import replace
from proofhive.jobs.single import Followed, SingleRunJob, deliver, free_place
from proofhive.notebooks import tasks
from proofhive.notebooks.check import report
from proofhive.notebooks.document import assembled, cells_of, neighbours, read_notebook
from proofhive.render.results import count, spending
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure, limits_in
from proofhive.targets.data_files import confine, gather_inputs
from proofhive.targets.lean import Selection
from supervisors.rules import explain

WORK = SingleRunJob
START = "start.ipynb"
REPAIR = "Finish this notebook, and repair it so that it runs from top to bottom."


class Shown(Followed):
    def _keep_files(self, state: State) -> list[str]:
        """Those of the delivered version's run, beside the job's copy of the notebook."""
        folder, result = self.work.folder.path, state.result
        with contextlib.suppress(FileNotFoundError):
            made = Path(state.task.folder, digest(result.cells))
            shutil.copytree(made, folder / "files", dirs_exist_ok=True)
        if self.work.record.finished:
            shutil.rmtree(state.task.folder, ignore_errors=True)
        return [str(folder / "files" / name) for name in (result.ran.files if result.ran else ())]

    def conclude(self) -> bool:
        printer, folder, state = self.printer, self.work.folder, self.work.state
        if not state:
            return False
        if state.ended == "kernel":
            printer.complain(state.halt.message)
        result, place = state.result, folder.path / "notebook.ipynb"
        runs = result.ran.runs if result.ran else {}
        notebook = assembled(read_notebook(folder.path / START), result.cells, runs)
        try:
            place = deliver(notebook, place, self.work)
        except ProofhiveError as error:
            printer.complain(str(error))
        found, is_valid = (
            report(str(place), notebook, result.cells, runs),
            state.stage == "validated",
        )
        why = "" if is_valid else explain(state, "not validated", "steps")
        fields: dict[str, Any] = found.model_dump() | {
            "state": state.stage,
            "reason": why,
            "refusal": "" if is_valid else state.refusal,
            "correction_cycles": state.corrections,
            "steps": state.iterations,
            "files": self._keep_files(state),
            "cost_usd": state.usage.cost,
            "job": folder.id,
        }
        replace(folder.path / "result.json", [json.dumps(fields, indent=1)])
        cycles = count(state.corrections, "correction cycle")
        lines = [
            str(found),
            *(f"It made {name}" for name in fields["files"]),
            fields["refusal"] and f"It was last sent back with: {state.refusal}",
            f"It ended as {state.stage}, after {count(state.iterations, 'step')} and {cycles}.",
            why,
        ]
        printer.show(json.dumps(fields) if printer.json else "\n".join(filter(None, lines)))
        say(f"Job {folder.id}: {spending(state.usage)}.")
        return bool(is_valid)


def _confinement(flags: argparse.Namespace) -> Confinement:
    return confine(unsafe=flags.unsafe_no_sandbox, network=flags.allow_network, python=flags.python)


def _inputs(flags: argparse.Namespace, own: str | None, notebook: Any) -> tuple[Input, ...]:
    beside = neighbours(Path(own), cells_of(notebook)) if own else ()
    return tuple({each.name: each for each in (*beside, *gather_inputs(flags.data or ()))}.values())


def _check(flags: argparse.Namespace) -> int:
    notebook = read_notebook(Path(flags.check))
    cells = cells_of(notebook)
    code = [cell for cell in cells if cell.type == "code"]
    request = Execute(
        cells=tuple(cell.source for cell in code),
        inputs=_inputs(flags, flags.check, notebook),
        confinement=_confinement(flags),
        limits=limits_in(read_layers(given_options(flags))),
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
        needs = " (needs --allow-network)" * task.network
        show(
            json.dumps({"name": name, **dict(task)}) if as_json else f"{name:16}{task.title}{needs}"
        )
    return 0


def _task(flags: argparse.Namespace) -> tuple[str, dict[str, Any]]:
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


def run(flags: argparse.Namespace) -> int:
    def job(printer: Printer) -> int:
        (text, notebook), options = _task(flags), given_options(flags)
        config = configure(read_layers(options), "notebook", trust=flags.trust_base_url)
        if not config.settings.calls.tools:
            raise ProofhiveError("The notebook team works only through tools; leave `tools` on.")
        output = free_place(flags.output, overwrite=flags.overwrite)
        inputs, confinement = _inputs(flags, flags.source, notebook), _confinement(flags)
        work = SingleRunJob.begin(
            Selection(paths=(flags.source or flags.task or text[:40],)), options, config,
            out=lasting(flags.out), team="notebook", output=output, overwrite=flags.overwrite,
        )  # fmt: skip
        replace(work.folder.path / START, [json.dumps(notebook)])
        opening = Opened(
            job=work.folder.id,
            settings=config.settings,
            task=text,
            cells=cells_of(notebook),
            inputs=inputs,
            confinement=confinement,
            folder=str(work.folder.path / "runs"),
        )
        return printer.follow(Shown(printer, work), lambda: work.prepare(opening))

    if flags.list:
        return _list(flags.json)
    return _check(flags) if flags.check else printed(flags, job)
