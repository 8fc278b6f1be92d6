"""`proofhive resume`."""

from argparse import ArgumentParser, Namespace

from messages.settings import Group
from proofhive.cli.command import Command, Topic, command_named
from proofhive.cli.flags import add_job_argument, add_job_flags, add_setting_flags, given_options
from proofhive.cli.follow import JobPrinter
from proofhive.jobs.folder import JobFolder


def add_flags(parser: ArgumentParser) -> None:
    add_job_argument(parser)
    add_job_flags(parser, out=False, write=True)
    add_setting_flags(parser, Group.PARALLEL, Group.BUDGET, "time_limit", "trust_base_url")


def run(flags: Namespace) -> int:
    printer, folder = JobPrinter(flags), JobFolder.find(flags.job)
    view = command_named(folder.record().command).view
    assert view
    job = view.job_type.resumed(folder, given_options(flags), printer.complain, write=flags.write)
    return printer.follow(job, view)


SUMMARY = "Go on with a job from its log, and report all of it."
EXAMPLES = "proofhive resume JOB --write"
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_flags, run)
