"""A job of Lean files and rows: saves its targets, and keeps and writes its proofs."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from actors.system.deadline import Deadline
from messages.base import ProofhiveError
from messages.notices import FileSettled, Notice
from messages.targets import Action
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import JobFolder, JobRecord
from proofhive.jobs.writer import Writer
from proofhive.render.results import Tally
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import Config, configure
from proofhive.targets.files import SourceFile, Unsaved, all_files, source_files
from proofhive.targets.lean import TEXT, TargetFinder
from proofhive.targets.selection import Complain, Selection, is_data_set
from proofhive.targets.spots import spot_of

NOUNS: dict[Action, str] = {"prove": "hole", "repair": "broken proof", "shorten": "proof"}
DONE: dict[Action, str] = {"repair": "repaired", "shorten": "shortened"}


def _files(
    selection: Selection, paths: Sequence[str], complain: Complain, unsaved: Unsaved, action: Action
) -> list[SourceFile]:
    files = (source_files if action == "prove" else all_files)(paths, complain, unsaved)
    for file in [file for file in files if action != "prove" and is_data_set(file.path)]:
        complain(f"{file.path} is a data set, and only Lean files can be {DONE[action]}.")
        files.remove(file)
    if not (selection.changed_since and paths):
        return files
    from proofhive.targets import changes

    near = spot_of(paths[0], finds_module=True).path
    branch = changes.branch_since(selection.changed_since, near)
    if action == "repair":
        return changes.with_importers(files, branch)
    return [*changes.changed_holes(files, branch)]


@dataclass(frozen=True)
class ProveRequest:
    """What was asked, checked before anything is started or stored."""

    config: Config
    selection: Selection
    files: Sequence[SourceFile]
    texts: Sequence[tuple[int, str]]
    """Each with its place among the targets."""
    complaints: Sequence[str]
    action: Action
    deadline: Deadline

    @classmethod
    def read(
        cls,
        paths: Sequence[str],
        texts: Sequence[tuple[int, str]],
        options: Mapping[str, Any],
        *,
        action: Action = "prove",
        unsaved: Unsaved | None = None,
        folder: Path | None = None,
    ) -> Self:
        """Settings are looked for from `folder` upwards, or else from the current one."""
        config = configure(read_layers(options, folder), "prover", asks_models=action != "shorten")
        selection = Selection.of(paths, config.options, config.options.attempts)
        selection = selection.model_copy(update={"changed_since": config.options.changed_since})
        complaints: list[str] = []
        with (deadline := Deadline(config.options.time_limit)).enforced("no job was started"):
            files = _files(selection, paths, complaints.append, unsaved or {}, action)
        if complaints and not files and not texts:
            raise ProofhiveError("\n".join(complaints))
        return cls(config, selection, files, texts, complaints, action, deadline)


class ProveJob(ClientJob):
    def __init__(self, folder: JobFolder, record: JobRecord, complain: Complain) -> None:
        super().__init__(folder, record, complain)
        self.tally = Tally(noun=NOUNS[record.action])
        self.has_unwritten = self._has_rows = self._has_begun = False
        self.is_handed_over = False
        """Its caller takes each proof from the notices."""
        self._asked: ProveRequest | None = None
        self._writer: Writer | None = None

    @classmethod
    def create(
        cls,
        request: ProveRequest,
        complain: Complain,
        *,
        out: str | None,
        write: bool,
        partial: bool = False,
    ) -> Self:
        kind = {"write": write, "keeps_partial": partial}
        kind |= {"is_repair": request.action == "repair", "shortens": request.action == "shorten"}
        job = cls._create(request.config, request.selection, complain, out, **kind)
        job._asked, job.deadline = request, request.deadline
        return job

    @property
    def patch_folder(self) -> str:
        return self.record.patch_folder or self.record.folder

    def _save(self, files: Sequence[SourceFile], texts: Sequence[tuple[int, str]] = ()) -> int:
        record, complain = self.record, self._complain_of_input
        if record.is_repair:
            from proofhive.targets.broken import BrokenFileFinder

            found = BrokenFileFinder(record.selection, record.settings, complain).targets
        else:
            found = TargetFinder(record.selection, record.settings.backend, complain).targets
        wishes = {"keeps_partial": record.keeps_partial, "shortens": record.shortens}
        paths = (str(file.path.resolve()) for file in files if not is_data_set(file.path))
        if (common := os.path.commonpath([record.folder, *paths])) != record.folder:
            self._update_record(patch_folder=common)
        return self.folder.save_targets(t.model_copy(update=wishes) for t in found(files, texts))

    def _save_targets(self) -> int:
        record, complain = self.record, self._complain_of_input
        if self._asked:
            for message in self._asked.complaints:
                complain(message)
            return self._save(self._asked.files, self._asked.texts)
        if not record.selection.paths or not Path(record.folder).is_dir():
            return super()._save_targets()
        with contextlib.chdir(record.folder):  # It was stopped before it had found them all.
            paths = record.selection.paths
            return self._save(_files(record.selection, paths, complain, {}, record.action))

    def _begin(self) -> None:
        self._asked, self._has_begun = None, True
        self._writer = Writer(self.folder, in_place=True) if self.record.write else None
        self.folder.clear_results()

    def _take(self, notice: Notice) -> Iterator[str]:
        if not isinstance(notice, FileSettled):
            return
        yield from notice.complaints
        self.tally.add(notice)
        self._has_rows |= bool(notice.patched and notice.row and notice.file != TEXT)
        if notice.patched and not notice.row:
            try:
                if self._writer:
                    self._writer.write(notice, Path(notice.path))
                else:
                    self.has_unwritten = True
            except ProofhiveError as error:
                self.has_unwritten = True
                yield str(error)
        try:
            self.folder.save(notice, self.patch_folder)
        except ProofhiveError as error:
            yield from self._stop_for(error)

    def _is_delivered(self) -> bool:
        """Proofs of a program's own texts have gone back to it."""
        return self._has_begun and (
            self.is_handed_over or not (self.has_unwritten or self._has_rows)
        )

    def _end(self) -> tuple[bool, dict[str, int]]:
        return not self.tally.unfinished, dict(self.tally.statuses)
