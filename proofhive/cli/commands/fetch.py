"""`proofhive fetch`."""

from argparse import ArgumentParser, Namespace

from messages.base import ProofhiveError
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_job_argument
from proofhive.cli.terminal import show
from proofhive.jobs.fetch import dashboard_address, fetch


def add_flags(parser: ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("--out", metavar="DIR", help="keep it here")
    parser.add_argument("--from", dest="dashboard", metavar="URL", help="as for `ray job submit`")


def run(flags: Namespace) -> int:
    dashboard = dashboard_address(flags.dashboard)
    if not dashboard:
        raise ProofhiveError("Give the cluster's address as for `ray job submit`: --from URL.")
    show(str(fetch(flags.job, dashboard, flags.out).path))
    return 0


SUMMARY = "Copy a job's folder from a cluster."
EXAMPLES = "proofhive fetch JOB --from http://127.0.0.1:8265"
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_flags, run)
