"""`proofhive analyze`."""

import contextlib
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from actors.system.files import write_lines
from messages.analyst.events import Opened
from messages.analyst.state import State
from messages.base import ProofhiveError
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import (
    add_data_file_flags,
    add_kernel_job_flags,
    given_options,
    read_options,
)
from proofhive.cli.follow import JobPrinter, SingleRunView
from proofhive.cli.terminal import show
from proofhive.jobs.single import SingleRunJob
from proofhive.notebooks.analysis import analysis_notebook
from proofhive.render.results import spending
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure
from proofhive.targets.data_files import confine, gather_inputs
from supervisors.analyst.outcome import AnalysisResult, outcome


def _words(found: AnalysisResult) -> str:
    answer = found.answer
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    lines = [f"Answer: {text}", found.sentence] if found.status == "answered" else [found.reason]
    lines += [f"Checked: {each}" for each in found.checked]
    lines += [f"Not checked: {each}" for each in found.judged]
    lines += [f"Note: {each}" for each in found.notes]
    lines += [f"  {role:9}  {said}" for role, said in found.contributions.items()]
    return "\n".join(filter(None, [*lines, found.notebook and f"Notebook: {found.notebook}"]))


class AnalysisView(SingleRunView):
    def _save(self, state: State, found: AnalysisResult) -> str:
        """Links to the inputs lie beside the job's copy, so that it runs where it is."""
        own = self.job.folder.path / "analysis" / "analysis.ipynb"
        place = self.job.deliver(analysis_notebook(state, found), own)
        for each in state.task.inputs:
            with contextlib.suppress(OSError):
                (own.parent / each.name).parent.mkdir(parents=True, exist_ok=True)
                (own.parent / each.name).symlink_to(each.path)
        return str(place)

    def conclude(self) -> bool:
        printer, state = self.printer, self.job.state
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
        write_lines(self.job.folder.path / "result.json", [found.model_dump_json(indent=1)])
        show(found.model_dump_json() if printer.json else _words(found))
        announce(f"Job {found.job}: {spending(state.usage)}.")
        return found.status == "answered"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION")
    add_data_file_flags(parser)
    add_kernel_job_flags(parser, "analyst")


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    question = flags.question.encode(errors="replace").decode().strip()
    if not question or (len(question) < 200 and Path(question).is_file()):
        raise ProofhiveError('The question comes first: proofhive analyze "QUESTION" FILE...')
    inputs = gather_inputs(flags.files)
    config = configure(read_layers(given_options(flags)), "analyst")
    task = {"question": question, "inputs": inputs, "spelling": read_options(flags)}
    confinement = confine(unsafe=flags.unsafe_no_sandbox)
    places = {"out": flags.out, "output": flags.output, "overwrite": flags.overwrite}
    job = SingleRunJob.create(config, [each.name for each in inputs], printer.complain, **places)
    job.save_task(Opened, confinement=confinement, **task)
    return printer.follow(job, AnalysisView)


SUMMARY = "Answer a question about data files."
EXAMPLES = 'proofhive analyze "Which region sold most?" sales.csv --provider openai --model ID'
COMMAND = Command(Topic.DATA, SUMMARY, EXAMPLES, add_flags, run, AnalysisView)
