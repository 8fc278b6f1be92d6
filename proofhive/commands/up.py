"""`proofhive up`."""

import argparse

from filelock import FileLock

from messages import jobs
from messages.base import ProofhiveError
from proofhive.commands.down import stop
from proofhive.link import Link, record_path
from proofhive.terminal import say


def run(flags: argparse.Namespace) -> int:
    if not flags.idle > 0 or (flags.jobs is not None and flags.jobs < 1):
        raise ProofhiveError("--idle and --jobs should be greater than 0.")
    record_path().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(record_path().with_suffix(".lock")):
        if warm := Link.warm():
            if warm.is_current:
                say("The team is already up.")
                return 0
            stop(warm)
        with Link.start(flags.jobs, idle_s=60 * flags.idle) as link:
            link.ask(jobs.Ping())
            link.leave_running()
    say(f"The team is up until `proofhive down`, or until it has been idle for {flags.idle:g} min.")
    return 0
