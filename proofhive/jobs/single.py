"""A job with one run, such as a question or a notebook: saves its task, and follows its log."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from actors.system.files import rewrite, write_lines
from messages.base import ProofhiveError
from messages.events import Opening, Summary
from messages.targets import ONLY_RUN, TASK_NAME
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import JobFolder, JobRecord
from proofhive.settings.resolve import Config
from proofhive.targets.selection import Complain, Selection
from supervisors.eventlog import read_lines
from supervisors.teams import spec_of


class SingleRunJob(ClientJob):
    def __init__(self, folder: JobFolder, record: JobRecord, complain: Complain) -> None:
        super().__init__(folder, record, complain)
        self.state: Any = None
        """As far as the log has been read."""
        self._team = spec_of(record.team).team
        self._offset = 0
        self._summaries: list[tuple[str, str]] = []

    @classmethod
    def create(
        cls,
        config: Config,
        about: Sequence[str],
        complain: Complain,
        *,
        out: str | None,
        output: str | None = None,
        overwrite: bool = False,
    ) -> Self:
        """`about` names it in the list of jobs. `output` is where the user wants its notebook."""
        place = {"output": free_place(output, overwrite) if output else None}
        selection = Selection(paths=tuple(about))
        return cls._create(config, selection, complain, out, overwrite=overwrite, **place)

    def save_task(self, opened: type[Opening], **task: Any) -> None:
        opening = opened(job=self.record.job, settings=self.record.settings, **task)
        write_lines(self.folder.path / TASK_NAME, [opening.model_dump_json()])
        self._update_record(targets=1)

    def _catch_up(self) -> None:
        log = self.folder.log
        for offset, line in read_lines(log, self._offset) if log.exists() else ():
            self._offset = offset + len(line)
            if line.startswith(b'{"kind":"turn"'):
                turn = self._team.read(line)
                if turn.run == ONLY_RUN:
                    self.state = self._team.fold(self.state, turn)
                payload = turn.sent.payload if turn.sent else None
                if isinstance(payload, Summary) and payload.text:
                    part = turn.run.partition("/")[2]
                    text = f"(part {part}) {payload.text}" if part else payload.text
                    self._summaries.append((turn.agent, text))

    def new_summaries(self) -> Iterator[tuple[str, str]]:
        """Each role that has spoken since the last call, and its line."""
        self._catch_up()
        while self._summaries:
            yield self._summaries.pop(0)

    def _end(self) -> tuple[bool, dict[str, int]]:
        self._catch_up()
        if not self.state or not self.state.ended:
            return False, {}
        return not self._team.revive(self.state), {self.state.ended: 1}

    def deliver(self, notebook: Mapping[str, Any], own: Path) -> Path:
        text = json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True)
        place = self.deliver_text(text, own, self.record.output)
        self._update_record(is_delivered=bool(self.record.output))
        return place

    def deliver_text(self, text: str, own: Path, output: str | None) -> Path:
        """The job keeps a copy. A file that has since appeared at the user's path is left alone."""
        earlier = own.read_bytes() if own.exists() else None
        write_lines(own, [text])
        if not output:
            return own
        place = Path(output).resolve()

        def change(now: bytes | None) -> bytes:
            if now not in (None, earlier) and not self.record.overwrite:
                why = f"{place} has changed, and was left alone; the new one is {own}."
                raise ProofhiveError(why)
            return f"{text}\n".encode()

        rewrite(place, str(place), change)
        return place


def free_place(output: str, overwrite: bool) -> str:
    path = Path(output).absolute()
    if path.is_dir() or not path.parent.is_dir():
        raise ProofhiveError(f"-o {output} should name a file in a folder that exists.")
    if path.exists() and not overwrite:
        raise ProofhiveError(f"{output} exists; choose another -o, or pass --overwrite.")
    return str(path)
