"""Finds the errors of files, and makes a target of each file that has one."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from actors.runtime.cluster import cores
from actors.system.deadline import threads
from lean_pool.project.overlay import Overlay
from lean_pool.repair.holes import no_error_at
from lean_pool.repair.projects import StubbingProjects, breakage
from lean_pool.text.lexer import last_part, name_parts, words
from lean_pool.text.written import with_stubs
from messages.base import ProofhiveError
from messages.lean import UNNAMED, BrokenProof, Fix
from messages.settings import Settings
from messages.targets import Row, Target
from proofhive.targets.files import SourceFile
from proofhive.targets.history import changes_behind
from proofhive.targets.lean import MAX_LAKES, TEXT, TargetFinder, is_saved
from proofhive.targets.selection import Complain, Selection


def _with_changes(proof: BrokenProof, changes: Sequence[Fix]) -> BrokenProof:
    used = name_parts(words(proof.text))
    own = tuple(fix for fix in changes if last_part(fix.old) in used)
    return proof.model_copy(update={"changes": own})


class BrokenFileFinder:
    """Each file is read after those that it imports, and against their stubs."""

    def __init__(self, selection: Selection, settings: Settings, complain: Complain) -> None:
        self._selection, self._settings, self._complain = selection, settings, complain
        self._projects = StubbingProjects(settings.backend, pin=True, memory_mb=settings.memory_mb)
        self._found: set[str] = set()
        """The modules of the targets so far."""

    def _with_stubs(self, target: Target) -> Target | None:
        """None if it has no error."""
        source = target.source
        if not (found := breakage(target.label, source, self._settings.memory_mb)):
            return None
        used = name_parts(words(source.text))
        changes = () if target.row else changes_behind(Path(source.path), source.text, used)
        broken = tuple(_with_changes(proof, changes) for proof in found.broken)
        stubbed = source.model_copy(update={"text": with_stubs(source.text, broken)})
        about = {"broken": broken, "changes": changes, "other_commands": found.other_commands}
        return target.model_copy(update={"source": stubbed, "original": source.text, **about})

    def _of_file(self, file: SourceFile, overlay: Overlay | None) -> Target | None:
        name, source = str(file.path), self._projects.source(file.path, file.text)
        is_module = source.module != UNNAMED and is_saved(source)
        if overlay and is_module and overlay.builds(name, file.text, source.module):
            return None
        imported = overlay.own_imports(name, file.text) if overlay else {}
        after = tuple(sorted(self._found.intersection(imported)))
        return self._with_stubs(Target(file=name, source=source, after=after, **dict(file.choice)))

    def _in_import_order(
        self, files: Sequence[SourceFile]
    ) -> Iterator[list[tuple[SourceFile, Overlay | None]]]:
        """In groups. Files with equally many imports cannot import each other."""
        counted: list[tuple[int, SourceFile, Overlay | None]] = []
        for file in files:
            try:
                overlay = self._projects.overlay(file.path)
                count = len(overlay.own_imports(str(file.path), file.text)) if overlay else 0
                counted.append((count, file, overlay))
            except ProofhiveError as error:
                self._complain(str(error))
        counted.sort(key=lambda each: each[0])
        for _, group in itertools.groupby(counted, lambda each: each[0]):
            yield [(file, overlay) for _, file, overlay in group]

    def _of_files(self, files: Sequence[SourceFile]) -> Iterator[Target]:
        with threads(min(cores(), MAX_LAKES)) as workers:
            for group in self._in_import_order(files):
                reading = [workers.submit(self._of_file, *each) for each in group]
                for (file, overlay), read in zip(group, reading, strict=True):
                    try:
                        target = read.result()
                    except ProofhiveError as error:
                        self._complain(str(error))
                        continue
                    if target and overlay and target.source.module != UNNAMED:
                        overlay.texts[target.source.module] = target.source.text
                        self._found.add(target.source.module)
                    if target:
                        yield target
                    elif file.choice.lines:
                        self._complain(no_error_at(str(file.path), file.choice.lines[0]))

    def targets(
        self, files: Sequence[SourceFile], texts: Sequence[tuple[int, str]] = ()
    ) -> Iterator[Target]:
        yield from self._of_files(files)
        finder = TargetFinder(self._selection, self._settings.backend)
        for number, text in texts:
            try:
                source, row = finder.of_text(number, text), Row(number=number, whole=True)
                if target := self._with_stubs(Target(file=TEXT, source=source, row=row)):
                    yield target
            except ProofhiveError as error:
                self._complain(str(error))
