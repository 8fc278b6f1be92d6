"""`proofhive up`."""

from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_address_flag, add_setting_flags, given_options
from proofhive.jobs.host import HostConnection
from proofhive.settings.resolve import without_models


def add_flags(parser: ArgumentParser) -> None:
    idle = "end it after this long without work (default: 60)"
    parser.add_argument("--idle", type=float, default=60, metavar="MINUTES", help=idle)
    add_address_flag(parser)
    add_setting_flags(parser, Group.PARALLEL)


def run(flags: Namespace) -> int:
    if not flags.idle > 0:
        raise ProofhiveError("--idle should be greater than 0.")
    _, options = without_models(given_options(flags))
    if not HostConnection.bring_up(options.jobs, flags.address, 60 * flags.idle, replace=True):
        announce("The team is already up.")
        return 0
    announce(
        f"The team is up until `proofhive down`, or until it has been idle for {flags.idle:g} min."
    )
    return 0


SUMMARY = "Keep the team running, so that `prove` starts at once."
EXAMPLES = "proofhive up --idle 120"
COMMAND = Command(Topic.SETUP, SUMMARY, EXAMPLES, add_flags, run)
