"""A job with one run, a question or a notebook: saves its task, and follows its log."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from messages.base import ProofhiveError
from messages.events import Opening, Summary
from messages.notices import Notice
from messages.targets import TASK_NAME
from proofhive.cli.follow import Printer
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import JobFolder, JobRecord, replace
from supervisors.eventlog import read_lines
from supervisors.team import team_named


class SingleRunJob(ClientJob):
    def __init__(self, folder: JobFolder, record: JobRecord, keys: Mapping[str, str]) -> None:
        super().__init__(folder, record, keys)
        self.state: Any = None
        """As far as the log has been read."""
        self._read = 0
        self._news: list[tuple[str, str]] = []

    def prepare(self, task: Opening) -> None:
        replace(self.folder.path / TASK_NAME, [task.model_dump_json()])
        self.keep(targets=1)

    def _catch_up(self) -> None:
        team, log = team_named(self.record.team), self.folder.log
        for offset, line in read_lines(log, self._read) if log.exists() else ():
            self._read = offset + len(line)
            if line.startswith(b'{"kind":"turn"'):
                turn = team.read(line)
                self.state = team.fold(self.state, turn)
                if turn.sent and isinstance(turn.sent.payload, Summary):
                    self._news.append((turn.agent, turn.sent.payload.text))

    def news(self) -> Iterator[tuple[str, str]]:
        """Each role that has spoken since the last call, and its line."""
        self._catch_up()
        while self._news:
            yield self._news.pop(0)

    def _close(self) -> tuple[bool, dict[str, int]]:
        self._catch_up()
        ended = self.state and self.state.ended
        is_whole = bool(ended) and not team_named(self.record.team).revive(self.state)
        return is_whole, {ended: 1} if ended else {}


class Followed:
    """What the analyst's view and the notebook team's share."""

    def __init__(self, printer: Printer, work: SingleRunJob) -> None:
        self.printer, self.work = printer, work
        printer.progress.noun = "task"

    def take(self, _: Notice) -> None:
        for role, text in self.work.news():
            self.printer.progress.step("turn", f"{role}: {text}", {"role": role, "text": text})


def free_place(output: str | None, *, overwrite: bool) -> str | None:
    if not output:
        return None
    path = Path(output).absolute()
    if path.is_dir() or not path.parent.is_dir():
        raise ProofhiveError(f"-o {output} should name a file in a folder that exists.")
    if path.exists() and not overwrite:
        raise ProofhiveError(f"{output} exists; choose another -o, or pass --overwrite.")
    return str(path)


def deliver(notebook: Mapping[str, Any], own: Path, work: SingleRunJob) -> Path:
    """The job keeps a copy. A file that appeared at the user's place meanwhile is left alone."""
    text, record = json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True), work.record
    earlier = own.read_bytes() if own.exists() else None
    replace(own, [text])
    if not record.output:
        return own
    place = Path(record.output).resolve()
    if place.exists() and not record.overwrite and place.read_bytes() != earlier:
        raise ProofhiveError(f"{place} has changed, and was left alone; the notebook is {own}.")
    replace(place, [text])
    return place
