"""`proofhive notebook`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_kernel_job_flags, given_options
from proofhive.cli.follow import JobPrinter, SingleRunView
from proofhive.cli.terminal import show
from proofhive.jobs import notebook
from proofhive.notebooks import tasks
from proofhive.render.results import spending


class NotebookView(SingleRunView):
    def conclude(self) -> bool:
        if not self.job.state:
            return False
        found = notebook.conclude(self.job)
        show(found.model_dump_json() if self.printer.json else str(found))
        announce(f"Job {found.job}: {spending(self.job.state.usage)}.")
        return not found.reason


def _list(as_json: bool) -> int:
    for name, task in tasks.library().items():
        needs = " (needs --allow-network)" if task.network else ""
        show(
            json.dumps({"name": name, **dict(task)}) if as_json else f"{name:16}{task.title}{needs}"
        )
    return 0


def _task(flags: Namespace) -> str:
    text: str = (flags.text or "").encode(errors="replace").decode().strip()
    if flags.source:
        return text
    if bool(text) == bool(flags.task or flags.random):
        raise ProofhiveError('Give one of "TASK", --task NAME, --random or --from FILE.ipynb.')
    if text.endswith(".ipynb") and Path(text[-200:]).is_file():
        raise ProofhiveError(f"To repair {text} pass it with --from, and to test it with --check.")
    return text or tasks.from_library(flags.task, network=flags.allow_network)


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
    add("--root", metavar="DIR", help="a folder above the notebook's, whose files it may name")
    add("--allow-network", action="store_true", help="let the code reach the network")
    add_kernel_job_flags(parser, "notebook")


def run(flags: Namespace) -> int:
    if flags.list:
        return _list(flags.json)
    reach = flags.python, flags.allow_network, flags.unsafe_no_sandbox
    place, options = notebook.Place(flags.data or (), flags.root, *reach), given_options(flags)
    if flags.check:
        found = notebook.check(flags.check, place, options)
        show(found.model_dump_json() if flags.json else str(found))
        return 0 if found.ok else 1
    printer = JobPrinter(flags)
    places = {"out": flags.out, "output": flags.output, "overwrite": flags.overwrite}
    start = _task(flags), flags.source, flags.template
    job = notebook.create(*start, place, options, printer.complain, **places)
    return printer.follow(job, NotebookView)


SUMMARY = "Write, repair or check a Jupyter notebook."
EXAMPLES = """\
proofhive notebook "Plot sales by month" --data sales.csv --provider openai --model ID
proofhive notebook --check report.ipynb"""
COMMAND = Command(Topic.DATA, SUMMARY, EXAMPLES, add_flags, run, NotebookView)
