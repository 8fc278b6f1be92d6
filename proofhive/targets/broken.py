"""Finds the errors of files, and makes a target of each file that has one."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from actors.runtime.cluster import cores
from lean_pool.backend.process import Kills
from lean_pool.portable.runner import Answer, LeanRunner
from lean_pool.portable.survey import OPEN_SECONDS
from lean_pool.project.overlay import Overlay
from lean_pool.project.sources import Projects, cannot_check
from lean_pool.repair.holes import no_error_at
from lean_pool.repair.stubs import broken_proofs, with_stubs
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads
from messages.base import ProofhiveError
from messages.lean import UNNAMED, Problem, Source
from messages.pool import LeanError
from messages.settings import Settings
from messages.targets import Row, Target
from proofhive.targets.files import SourceFile
from proofhive.targets.lean import MAX_LAKES, TEXT, TargetFinder, is_saved
from proofhive.targets.selection import Complain, Selection


def _elaborate(file: str, source: Source, settings: Settings) -> Answer:
    runner = LeanRunner(source, Kills())
    runner.memory_mb = settings.memory_mb
    try:
        return runner.elaborate(as_lean_reads(source.text), OPEN_SECONDS)
    except LeanError as error:
        raise ProofhiveError(cannot_check(file, error)) from error


def errors_of(file: SourceFile, projects: Projects, settings: Settings) -> list[Problem]:
    answer = _elaborate(str(file.path), projects.source(file.path, file.text), settings)
    lines = Lines(as_lean_reads(file.text))
    return [Problem(line=lines.position(e.offset)[0], text=e.text) for e in answer.errors]


class BrokenFileFinder:
    """Each file is read after those that it imports, and against their stubs."""

    def __init__(self, selection: Selection, settings: Settings, complain: Complain) -> None:
        self._selection, self._settings, self._complain = selection, settings, complain
        self._projects = Projects(settings.backend, pin=True)
        self._overlays: dict[object, Overlay] = {}

    def _with_stubs(self, target: Target) -> Target | None:
        """None if it has no error."""
        source = target.source
        answer = _elaborate(target.label, source, self._settings)
        if not answer.errors:
            return None
        broken = tuple(broken_proofs(source.text, answer.messages))
        stubbed = source.model_copy(update={"text": with_stubs(source.text, broken)})
        changes = {"source": stubbed, "original": source.text, "broken": broken}
        return target.model_copy(update=changes)

    def _of_file(self, file: SourceFile, overlay: Overlay | None) -> Target | None:
        name, path = str(file.path), file.path.resolve()
        if not overlay:
            source = self._projects.source(file.path, file.text)
            return self._with_stubs(Target(file=name, source=source, **dict(file.choice)))
        source = overlay.setup(name, path, file.text).source(str(path), file.text)
        is_module = source.module != UNNAMED and is_saved(source)
        if is_module and overlay.builds(name, file.text, source.module):
            return None
        after = tuple(sorted(overlay.texts.keys() & overlay.own_imports(name, file.text)))
        return self._with_stubs(Target(file=name, source=source, after=after, **dict(file.choice)))

    def _in_import_order(
        self, files: Sequence[SourceFile], scratch: str
    ) -> Iterator[list[tuple[SourceFile, Overlay | None]]]:
        """In groups. Files with equally many imports cannot import each other."""
        counted: list[tuple[int, SourceFile, Overlay | None]] = []
        for file in files:
            try:
                overlay = None
                if lake := self._projects.lake(file.path.resolve().parent):
                    fresh = Overlay(lake, Path(scratch, str(len(self._overlays))))
                    overlay = self._overlays.setdefault(lake, fresh)
                count = len(overlay.own_imports(str(file.path), file.text)) if overlay else 0
                counted.append((count, file, overlay))
            except ProofhiveError as error:
                self._complain(str(error))
        counted.sort(key=lambda each: each[0])
        for _, group in itertools.groupby(counted, lambda each: each[0]):
            yield [(file, overlay) for _, file, overlay in group]

    def _of_files(self, files: Sequence[SourceFile], scratch: str) -> Iterator[Target]:
        threads = ThreadPoolExecutor(min(cores(), MAX_LAKES))
        try:
            for group in self._in_import_order(files, scratch):
                reading = [threads.submit(self._of_file, *each) for each in group]
                for (file, overlay), read in zip(group, reading, strict=True):
                    try:
                        target = read.result()
                    except ProofhiveError as error:
                        self._complain(str(error))
                        continue
                    if target and overlay and target.source.module != UNNAMED:
                        overlay.texts[target.source.module] = target.source.text
                    if target:
                        yield target
                    elif file.choice.lines:
                        self._complain(no_error_at(str(file.path), file.choice.lines[0]))
        finally:
            threads.shutdown(cancel_futures=True)

    def targets(
        self, files: Sequence[SourceFile], texts: Sequence[tuple[int, str]] = ()
    ) -> Iterator[Target]:
        with tempfile.TemporaryDirectory() as scratch:
            yield from self._of_files(files, scratch)
        finder = TargetFinder(self._selection, self._settings.backend)
        for number, text in texts:
            try:
                source, row = finder.of_text(number, text), Row(number=number, whole=True)
                if target := self._with_stubs(Target(file=TEXT, source=source, row=row)):
                    yield target
            except ProofhiveError as error:
                self._complain(str(error))
