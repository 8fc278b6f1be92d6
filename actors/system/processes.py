"""Ends the processes that a host started."""

import contextlib
import os
import time

import psutil


def _members(session: int) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getsid(pid) == session:
                process = psutil.Process(pid)
                found += [process, *process.children(recursive=True)]
    alive = []
    for process in set(found):
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def end_session(session: int) -> None:
    """Kill every other process of a host's session, and their children, and see them gone.

    The host leads a session of its own, so this finds orphans too, and nothing of the user's.
    """
    deadline = time.monotonic() + 10
    while (members := _members(session)) and time.monotonic() < deadline:
        for process in members:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)
