"""`proofhive down`."""

from argparse import Namespace

from actors.system.announce import announce
from proofhive.cli.command import Command, Topic
from proofhive.jobs.host import HostConnection


def run(flags: Namespace) -> int:
    if host := HostConnection.warm():
        host.stop_warm()
    announce("The team is down." if host else "No team was up.")
    return 0


SUMMARY = "End the team that `up` started."
EXAMPLES = "proofhive down"
COMMAND = Command(Topic.SETUP, SUMMARY, EXAMPLES, lambda parser: None, run)
