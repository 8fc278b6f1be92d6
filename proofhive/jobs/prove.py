"""A job of Lean files and rows: saves its targets, and keeps and writes its proofs."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from actors.system.deadline import Deadline
from actors.system.files import write_lines
from lean_pool.project.sandbox import Sandbox
from messages.base import ProofhiveError
from messages.notices import FileSettled, Notice
from messages.targets import Action, Target
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import SCORES, JobFolder, JobRecord
from proofhive.jobs.writer import Writer
from proofhive.render.tally import Tally
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import Config, configure
from proofhive.targets import completions, sorrydb
from proofhive.targets.files import SourceFile, Unsaved, all_files, source_files
from proofhive.targets.lean import TEXT, TargetFinder
from proofhive.targets.selection import Complain, Selection, is_data_set
from proofhive.targets.spots import spot_of

NOUNS: dict[Action, str] = {
    "prove": "hole", "repair": "broken proof", "shorten": "proof", "evaluate": "attempt",
}  # fmt: skip
DONE: dict[Action, str] = {"repair": "repaired", "shorten": "shortened"}


def _files(
    selection: Selection, paths: Sequence[str], complain: Complain, unsaved: Unsaved, action: Action
) -> list[SourceFile]:
    files = (source_files if action == "prove" else all_files)(paths, complain, unsaved)
    for file in [file for file in files if action == "evaluate" and not is_data_set(file.path)]:
        raise ProofhiveError(f"{file.path} is no data set; `evaluate` takes a .jsonl of problems.")
    for file in [file for file in files if action in DONE and is_data_set(file.path)]:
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
    tasks: Sequence[sorrydb.Task] = ()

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
            tasks: list[sorrydb.Task] = []
            if action == "prove":
                paths, tasks = sorrydb.expanded(paths, selection.project)
            files = _files(selection, paths, complaints.append, unsaved or {}, action)
        if complaints and not files and not texts:
            raise ProofhiveError("\n".join(complaints))
        return cls(config, selection, files, texts, complaints, action, deadline, tasks)

    @classmethod
    def for_evaluation(
        cls,
        paths: Sequence[str],
        options: Mapping[str, Any],
        completions: str | None,
        *,
        unsafe: bool,
    ) -> Self:
        layers = read_layers(options)
        if completions and layers[0].options.keys() & {"provider", "model"}:
            raise ProofhiveError("Give a model or --completions, and not both.")
        if completions and not Path(completions).is_file():
            raise ProofhiveError(f"--completions {completions} is not a file.")
        config = configure(layers, "prover", asks_models=not completions, evaluates=True)
        is_confined = bool(Sandbox.required(unsafe=unsafe).program)
        config = replace(
            config, settings=config.settings.model_copy(update={"is_confined": is_confined})
        )
        selection = Selection.of(paths, config.options).model_copy(
            update={
                "attempts": config.options.attempts,
                "completions": completions and str(Path(completions).absolute()),
                "takes_all": "attempts" not in config.given,
            }
        )
        complaints: list[str] = []
        if not (files := _files(selection, paths, complaints.append, {}, "evaluate")):
            raise ProofhiveError("\n".join(complaints) or "Name a data set of problems.")
        deadline = Deadline(config.options.time_limit)
        return cls(config, selection, files, (), complaints, "evaluate", deadline)


class ProveJob(ClientJob):
    def __init__(self, folder: JobFolder, record: JobRecord, complain: Complain) -> None:
        super().__init__(folder, record, complain)
        self.tally = Tally(record.action, NOUNS[record.action], bool(record.settings.models))
        self.has_unwritten = self._has_rows = self._has_begun = False
        self.is_handed_over = False
        """Its caller takes each proof from the notices."""
        self._asked: ProveRequest | None = None
        self._writer: Writer | None = None
        self._settled: set[int] = set()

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

    def _attempts(self, rows: Sequence[Target]) -> Iterator[Target]:
        selection, complain = self.record.selection, self._complain_of_input
        if not selection.completions:
            return completions.asked(rows, selection.attempts)
        given = completions.read_completions(Path(selection.completions), complain)
        is_whole = not selection.split and not any(spot_of(path).line for path in selection.paths)
        if is_whole and (strangers := completions.strangers(rows, given)):
            complain(strangers)
        return completions.answered(
            rows, given, None if selection.takes_all else selection.attempts
        )

    def _targets(
        self, files: Sequence[SourceFile], texts: Sequence[tuple[int, str]]
    ) -> Iterator[Target]:
        record, selection, complain = self.record, self.record.selection, self._complain_of_input
        if record.is_repair:
            from proofhive.targets.broken import BrokenFileFinder

            yield from BrokenFileFinder(selection, record.settings, complain).targets(files, texts)
            return
        if is_evaluation := record.settings.is_evaluation:
            selection = selection.model_copy(update={"attempts": 1})
        finder = TargetFinder(selection, record.settings.backend, complain)
        found = finder.targets(files, texts)
        yield from self._attempts(list(found)) if is_evaluation else found
        self._update_record(left_out=finder.left_out)

    def _save(self, files: Sequence[SourceFile], texts: Sequence[tuple[int, str]] = ()) -> int:
        record = self.record
        wishes = {"keeps_partial": record.keeps_partial, "shortens": record.shortens}
        paths = (str(file.path.resolve()) for file in files if not is_data_set(file.path))
        if (common := os.path.commonpath([record.folder, *paths])) != record.folder:
            self._update_record(patch_folder=common)
        found = self._targets(files, texts)
        return self.folder.save_targets(target.model_copy(update=wishes) for target in found)

    def _save_targets(self) -> int:
        record, complain = self.record, self._complain_of_input
        if self._asked:
            for message in self._asked.complaints:
                complain(message)
            sorrydb.keep(self.folder.path, self._asked.tasks)
            return self._save(self._asked.files, self._asked.texts)
        if not record.selection.paths or not Path(record.folder).is_dir():
            return super()._save_targets()
        with contextlib.chdir(record.folder):  # It was stopped before it had found them all.
            paths, tasks = sorrydb.expanded(record.selection.paths, record.selection.project)
            sorrydb.keep(self.folder.path, tasks)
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
        self._settled.add(notice.target)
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
        self.tally.add_rest(self.record.left_out, self.folder.unsettled(self._settled))
        try:
            if self.record.settings.is_evaluation:
                write_lines(
                    self.folder.path / SCORES, [self.tally.scores().model_dump_json(indent=1)]
                )
            sorrydb.write_proofs(self.folder)
        except ProofhiveError as error:
            self.complain(str(error))
        return not self.tally.unfinished, dict(self.tally.statuses)
