"""`proofhive repair`."""

from argparse import ArgumentParser, Namespace

from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import (
    MODEL_GROUPS,
    add_proof_job_flags,
    add_setting_flags,
    given_options,
    paths_and_unsaved,
)
from proofhive.cli.follow import JobPrinter
from proofhive.cli.prove_view import ProveView
from proofhive.jobs.prove import ProveJob, ProveRequest


class RepairView(ProveView):
    noun = "proof"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", default=["."], metavar="PATH[:LINE]", help="a file or a folder"
    )
    parser.add_argument(
        "--leave-sorry",
        action="store_true",
        help="put a `sorry` at the failing step of a proof that cannot be mended",
    )
    add_proof_job_flags(parser)
    add_setting_flags(parser, Group.SCOPE, Group.SEARCH, Group.POLICY, Group.LEAN, *MODEL_GROUPS)


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    paths, unsaved = paths_and_unsaved(flags, flags.paths)
    request = ProveRequest.read(paths, (), given_options(flags), action="repair", unsaved=unsaved)
    job = ProveJob.create(
        request, printer.complain, out=flags.out, write=flags.write, partial=flags.leave_sorry
    )
    return printer.follow(job, RepairView)


SUMMARY = "Mend the proofs that have errors, with the smallest changes."
EXAMPLES = """\
proofhive repair Main.lean             # show the changes
proofhive repair . --write             # take a project to a passing `lake build`
proofhive repair . --write --leave-sorry"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run, RepairView)
