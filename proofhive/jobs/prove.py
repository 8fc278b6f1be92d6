"""A job of Lean files and rows: saves its targets, and keeps and writes its proofs."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from messages.base import ProofhiveError
from messages.notices import FileSettled, Notice
from proofhive.jobs import patches
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import JobFolder, JobRecord
from proofhive.render.results import Tally
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import Config, configure
from proofhive.targets.lean import SourceFile, TargetFinder, source_files
from proofhive.targets.selection import Complain, Selection
from supervisors.prover.settled_files import settlements


@dataclass(frozen=True)
class ProveRequest:
    """What was asked, checked before anything is started or stored."""

    config: Config
    selection: Selection
    files: Sequence[SourceFile]
    texts: Sequence[tuple[int, str]]
    """Each with its place among the targets."""
    complaints: Sequence[str]

    @classmethod
    def read(
        cls, paths: Sequence[str], texts: Sequence[tuple[int, str]], options: Mapping[str, Any]
    ) -> Self:
        config = configure(read_layers(options), "prover")
        selection = Selection.of(paths, config.options, config.options.attempts)
        complaints: list[str] = []
        files = source_files(paths, complaints.append)
        if complaints and not files and not texts:
            raise ProofhiveError("\n".join(complaints))
        return cls(config, selection, files, texts, complaints)


class ProveJob(ClientJob):
    def __init__(self, folder: JobFolder, record: JobRecord, complain: Complain) -> None:
        super().__init__(folder, record, complain)
        self.tally = Tally()
        self.has_unwritten = False
        self._asked: ProveRequest | None = None
        self._earlier: patches.Versions = frozenset()

    @classmethod
    def create(
        cls, request: ProveRequest, complain: Complain, *, out: str | None, write: bool
    ) -> Self:
        job = cls._create(request.config, request.selection, complain, out, write=write)
        job._asked = request
        return job

    def _save_targets(self) -> int:
        record, complain = self.record, self._complain_of_input
        finder = TargetFinder(record.selection, record.settings.backend, complain)
        if self._asked:
            for message in self._asked.complaints:
                complain(message)
            return self.folder.save_targets(finder.targets(self._asked.files, self._asked.texts))
        if not record.selection.paths or not Path(record.folder).is_dir():
            return super()._save_targets()
        with contextlib.chdir(record.folder):  # It was stopped before it had found them all.
            files = source_files(record.selection.paths, complain)
            return self.folder.save_targets(finder.targets(files))

    def _begin(self) -> None:
        self._asked = None
        self._earlier = patches.versions(settlements(self.folder.log) if self.record.write else ())
        self.folder.clear_results()

    def _take(self, notice: Notice) -> Iterator[str]:
        if not isinstance(notice, FileSettled):
            return
        yield from notice.complaints
        self.tally.add(notice)
        if notice.patched and not notice.row:
            try:
                if self.record.write:
                    patches.write(notice, Path(notice.path), self._earlier)
                else:
                    self.has_unwritten = True
            except ProofhiveError as error:
                self.has_unwritten = True
                yield str(error)
        try:
            self.folder.save(notice, self.record.folder)
        except ProofhiveError as error:
            yield from self._stop_for(error)

    def _end(self) -> tuple[bool, dict[str, int]]:
        return not self.tally.unfinished, dict(self.tally.statuses)
