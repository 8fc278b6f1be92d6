"""What a job's log says about its files."""

from collections.abc import Iterator
from pathlib import Path

from messages.notices import FileSettled
from supervisors.eventlog import read_notes


def settlements(log: Path) -> Iterator[FileSettled]:
    """In the log's order. A file that was unfinished comes again after a resume."""
    return read_notes(log, FileSettled)


def latest_settlements(log: Path) -> Iterator[FileSettled]:
    """Each file's last."""
    last = {settled.target: number for number, settled in enumerate(settlements(log))}
    return (each for number, each in enumerate(settlements(log)) if last.get(each.target) == number)
