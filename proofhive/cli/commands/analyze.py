"""`proofhive analyze`."""

import argparse
import contextlib
import json
from pathlib import Path
from typing import Any

from actors.analyst.script import loading_cells
from messages.analyst.events import Opened
from messages.analyst.state import State
from messages.base import ProofhiveError
from messages.kernel import CellRun
from messages.notebook.events import NotebookCell
from proofhive.cli.commands.describe import spelling
from proofhive.cli.commands.prove import given_options, lasting
from proofhive.cli.follow import Printer, printed
from proofhive.cli.terminal import say
from proofhive.jobs.folder import replace
from proofhive.jobs.single import Followed, SingleRunJob, deliver, free_place
from proofhive.notebooks.document import BLANK, as_text, assembled
from proofhive.render.results import spending
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure
from proofhive.targets.data_files import confine, gather_inputs
from proofhive.targets.lean import Selection
from supervisors.analyst.outcome import AnalysisResult, outcome

WORK = SingleRunJob


def _notebook(state: State, found: AnalysisResult) -> dict[str, Any]:
    assert state.described and state.executed
    files = ", ".join(file.file for file in state.described.files)
    steps = "\n".join(f"{n}. {as_text(step)}" for n, step in enumerate(found.plan, 1))
    intro = f"# {as_text(found.question)}\n\nRun this in a folder with {as_text(files)}.\n\n{steps}"
    closing = "\n\n".join(map(as_text, (found.sentence, *found.checked, *found.judged)))
    loading, data = loading_cells(state.described.files)
    ok, last = CellRun(status="ok"), f"No answer: {as_text(found.reason)}"
    code = {
        "loading": (loading, ok),
        "data": (data, ok),
        "analysis": (state.code, state.executed.run),
    }
    if found.status == "answered":
        value = {"data": {"text/plain": repr(found.answer)}, "metadata": {}}
        shown = CellRun(status="ok", outputs=({"output_type": "execute_result", **value},))
        code["answer"], last = ("answer", shown), closing.strip()
    cells = [
        NotebookCell(id="question", type="markdown", source=intro),
        *(NotebookCell(id=name, type="code", source=source) for name, (source, _) in code.items()),
        NotebookCell(id="conclusion", type="markdown", source=last),
    ]
    return assembled(BLANK, cells, {name: run for name, (_, run) in code.items()})


def _words(found: AnalysisResult) -> str:
    answer = found.answer
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    lines = [f"Answer: {text}", found.sentence] if found.status == "answered" else [found.reason]
    lines += [f"Checked: {each}" for each in found.checked]
    lines += [f"Not checked: {each}" for each in found.judged]
    lines += [f"Note: {each}" for each in found.notes]
    lines += [f"  {role:9}  {said}" for role, said in found.contributions.items()]
    return "\n".join(filter(None, [*lines, found.notebook and f"Notebook: {found.notebook}"]))


class Shown(Followed):
    def _save(self, state: State, found: AnalysisResult) -> str:
        """Links to the inputs lie beside the job's copy, so that it runs where it is."""
        own = self.work.folder.path / "analysis" / "analysis.ipynb"
        place = deliver(_notebook(state, found), own, self.work)
        for each in state.task.inputs:
            with contextlib.suppress(OSError):
                (own.parent / each.name).parent.mkdir(parents=True, exist_ok=True)
                (own.parent / each.name).symlink_to(each.path)
        return str(place)

    def conclude(self) -> bool:
        printer, state = self.printer, self.work.state
        if not state:
            return False
        if state.ended in ("input", "kernel"):
            printer.complain(state.halt.message)
        found = outcome(state)
        try:
            if state.executed:
                found = found.model_copy(update={"notebook": self._save(state, found)})
        except ProofhiveError as error:
            printer.complain(str(error))
        replace(self.work.folder.path / "result.json", [found.model_dump_json(indent=1)])
        printer.show(found.model_dump_json() if printer.json else _words(found))
        say(f"Job {found.job}: {spending(state.usage)}.")
        return found.status == "answered"


def run(flags: argparse.Namespace) -> int:
    def job(printer: Printer) -> int:
        question = flags.question.encode(errors="replace").decode().strip()
        if not question or (len(question) < 200 and Path(question).is_file()):
            raise ProofhiveError('The question comes first: proofhive analyze "QUESTION" FILE...')
        options, inputs = given_options(flags), gather_inputs(flags.files)
        config = configure(read_layers(options), "analyst", trust=flags.trust_base_url)
        output = free_place(flags.output, overwrite=flags.overwrite)
        task = {"question": question, "inputs": inputs, "spelling": spelling(flags)}
        task["confinement"] = confine(unsafe=flags.unsafe_no_sandbox)
        work = SingleRunJob.begin(
            Selection(paths=tuple(each.name for each in inputs)), options, config,
            out=lasting(flags.out), team="analyst", output=output, overwrite=flags.overwrite,
        )  # fmt: skip
        opening = Opened(job=work.folder.id, settings=config.settings, **task)
        return printer.follow(Shown(printer, work), lambda: work.prepare(opening))

    return printed(flags, job)
