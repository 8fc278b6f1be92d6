"""A job of Lean files and rows: saves its targets, and keeps and writes its proofs."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from messages.base import ProofhiveError
from messages.notices import FileSettled, Notice
from proofhive.jobs import patches as edits
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import JobFolder, JobRecord
from proofhive.render.results import Tally
from proofhive.targets.lean import Complain, SourceFile, TargetFinder, wanted_files
from supervisors.prover.settled_files import settlements


def renew_targets(work: ClientJob, complain: Complain) -> None:
    folder, record = work.folder, work.record
    finder = TargetFinder(record.selection, record.settings.backend, complain)
    folder.save_targets(finder.renewed(each, trusted=folder.is_own) for each in folder.targets())


class ProveJob(ClientJob):
    def __init__(self, folder: JobFolder, record: JobRecord, keys: Mapping[str, str]) -> None:
        super().__init__(folder, record, keys)
        self.tally = Tally()
        self.has_unwritten = False
        self._earlier: edits.Versions = frozenset()

    def prepare(
        self,
        files: Sequence[SourceFile],
        texts: Iterable[tuple[int, str]],
        said: Sequence[str],
        complain: Complain,
    ) -> None:
        """Save the targets. `said` holds the complaints so far."""
        complaints = list(said)

        def note(message: str) -> None:
            complaints.append(message)
            complain(message)

        finder = TargetFinder(self.record.selection, self.record.settings.backend, note)
        count = self.folder.save_targets(finder.targets(files, texts))
        self.keep(targets=count, complaints=tuple(complaints))

    def prepare_again(self, complain: Complain) -> None:
        record = self.record
        if record.targets is None and record.selection.paths and Path(record.folder).is_dir():
            with contextlib.chdir(record.folder):
                said: list[str] = []
                files = wanted_files(record.selection.paths, said.append)
                for message in said:
                    complain(message)
                self.prepare(files, (), said, complain)
        else:
            super().prepare_again(complain)
            renew_targets(self, complain)

    def _open(self) -> None:
        self._earlier = edits.versions(settlements(self.folder.log) if self.record.write else ())
        self.folder.clear_results()

    def _take(self, notice: Notice) -> Iterator[str]:
        if not isinstance(notice, FileSettled):
            return
        yield from notice.complaints
        self.tally.add(notice)
        written = False
        if self.record.write and not notice.row:
            try:
                edits.write(notice, Path(notice.path), self._earlier)
                written = True
            except ProofhiveError as error:
                yield str(error)
        self.has_unwritten |= bool(notice.patched) and not notice.row and not written
        try:
            self.folder.save(notice, self.record.folder)
        except ProofhiveError as error:
            if not self.is_stopped:
                yield str(error)
            self.stop()

    def _close(self) -> tuple[bool, dict[str, int]]:
        return not self.tally.unfinished, dict(self.tally.statuses)
