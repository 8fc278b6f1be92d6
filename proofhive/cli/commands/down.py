"""`proofhive down`."""

import argparse
import shutil

from actors.system.processes import end_session
from proofhive.cli.terminal import say
from proofhive.jobs.host import HostConnection, record_path


def stop(link: HostConnection) -> None:
    """Its socket has just answered, so the session is still that host's."""
    end_session(link.pid)
    shutil.rmtree(link.folder, ignore_errors=True)
    record_path().unlink(missing_ok=True)


def run(flags: argparse.Namespace) -> int:
    if link := HostConnection.warm():
        stop(link)
    say("The team is down." if link else "No team was up.")
    return 0
