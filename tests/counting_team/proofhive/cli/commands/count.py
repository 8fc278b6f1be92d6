"""`proofhive count`."""

from argparse import ArgumentParser, Namespace

from messages.counting import Opened

from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_job_flags, given_options
from proofhive.cli.follow import JobPrinter, SingleRunView
from proofhive.cli.terminal import show
from proofhive.jobs.single import SingleRunJob
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import configure


class CountView(SingleRunView):
    def conclude(self) -> bool:
        state = self.job.state
        if state:
            show(" ".join(map(str, state.numbers)))
        if state and state.halt:
            self.printer.complain(state.halt.message)
        return bool(state) and state.ended == "counted"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("goal", type=int)
    add_job_flags(parser)


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    config = configure(read_layers(given_options(flags)), "counting")
    job = SingleRunJob.create(config, [str(flags.goal)], printer.complain, out=flags.out)
    job.save_task(Opened, goal=flags.goal)
    return printer.follow(job, CountView)


COMMAND = Command(Topic.DATA, "Count to a goal.", "proofhive count 3", add_flags, run, CountView)
