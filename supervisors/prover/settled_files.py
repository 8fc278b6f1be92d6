"""What a job's log says about its files."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from messages.notices import FileSettled
from supervisors.eventlog import read_lines, read_notes


def settlements(log: Path) -> Iterator[FileSettled]:
    """In the log's order. A file that was unfinished comes again after a resume."""
    return read_notes(log, FileSettled)


def latest_settlements(log: Path) -> Iterator[FileSettled]:
    """Each file's last."""
    last = {settled.target: number for number, settled in enumerate(settlements(log))}
    return (each for number, each in enumerate(settlements(log)) if last.get(each.target) == number)


def logged_digests(log: Path) -> dict[str, str]:
    """By run, what its requests call its file. A new worker or release would call it otherwise."""
    found = {}
    for _, line in read_lines(log):
        if b'"kind":"opened"' in line:
            with contextlib.suppress(ValueError, LookupError):  # Folding the run reports damage.
                turn = json.loads(line)
                found[turn["run"]] = turn["events"][0]["place"]["source"]
    return found
