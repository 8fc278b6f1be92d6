"""`proofhive up`."""

import argparse

from filelock import FileLock

from messages.base import ProofhiveError
from messages.orders import Ping
from proofhive.cli.commands.down import stop
from proofhive.cli.terminal import say
from proofhive.jobs.host import HostConnection, record_path


def run(flags: argparse.Namespace) -> int:
    if not flags.idle > 0:
        raise ProofhiveError("--idle should be greater than 0.")
    record_path().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(record_path().with_suffix(".lock")):
        if warm := HostConnection.warm():
            if warm.is_current and warm.address == flags.address:
                say("The team is already up.")
                return 0
            stop(warm)
        with HostConnection.start(flags.jobs, 60 * flags.idle, flags.address) as link:
            link.ask(Ping())
            link.leave_running()
    say(f"The team is up until `proofhive down`, or until it has been idle for {flags.idle:g} min.")
    return 0
