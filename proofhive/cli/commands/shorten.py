"""`proofhive shorten`."""

from argparse import ArgumentParser, Namespace

from messages.results import Result
from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import (
    add_proof_job_flags,
    add_setting_flags,
    given_options,
    paths_and_unsaved,
)
from proofhive.cli.follow import JobPrinter
from proofhive.cli.prove_view import ProveView
from proofhive.jobs.prove import ProveJob, ProveRequest


class ShortenView(ProveView):
    noun = "proof"

    def _show(self, result: Result) -> None:
        """Most proofs of a tidy file stay as they are, and the summary counts those."""
        if result.status != "no_progress" or self.printer.json:
            super()._show(result)


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH[:LINE]", help="a file or a folder; or FILE:NAME"
    )
    add_proof_job_flags(parser)
    add_setting_flags(
        parser, Group.SCOPE, Group.SEARCH, Group.POLICY, Group.LEAN, Group.EFFORT, Group.PARALLEL
    )


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    paths, unsaved = paths_and_unsaved(flags, flags.paths)
    request = ProveRequest.read(paths, (), given_options(flags), action="shorten", unsaved=unsaved)
    job = ProveJob.create(request, printer.complain, out=flags.out, write=flags.write)
    return printer.follow(job, ShortenView)


SUMMARY = "Make right proofs short and plain."
EXAMPLES = """\
proofhive shorten Main.lean            # show the changes
proofhive shorten Main.lean:12 --write # the theorem at that line
proofhive shorten . --changed-since main --timeout 20"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run, ShortenView)
