"""Runs another program to its end, or to the deadline."""

import contextlib
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from actors.system.deadline import POLL_S, check_deadline


def kill_with_children(process: subprocess.Popen[Any]) -> None:
    if process.poll() is None:
        import psutil  # Not at the top: a command whose programs all end in time never needs it.

        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            parent.suspend()  # So that it starts no more.
            for child in parent.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
        process.kill()
    process.wait()


def run(command: Sequence[str | Path], **options: Any) -> subprocess.CompletedProcess[str]:
    """As `subprocess.run`, with no input and with its output as text."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    options = streams | options
    with subprocess.Popen(command, encoding="utf-8", errors="replace", **options) as process:
        try:
            while True:
                check_deadline()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=POLL_S)
                    return subprocess.CompletedProcess(command, process.wait(), output, errors)
        finally:
            kill_with_children(process)
