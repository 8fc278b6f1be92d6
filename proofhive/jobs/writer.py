"""Writes a job's proofs into the user's Lean files. Every command and server does it here."""

import hashlib
import itertools
from functools import cached_property
from pathlib import Path

from actors.system.files import rewrite
from lean_pool.text.preservation import loss, spans_of
from messages.base import ProofhiveError
from messages.notices import FileSettled
from messages.settings import Settings
from messages.targets import Target
from proofhive.jobs.folder import RECORD, JobFolder
from supervisors.prover.settled_files import settlements


def _version(target: int, text: bytes) -> tuple[int, bytes]:
    return target, hashlib.sha256(text).digest()


class Writer:
    """With `in_place`, the job ran on these very files, so its targets say how to check them."""

    def __init__(self, folder: JobFolder, *, in_place: bool) -> None:
        self._folder, self._in_place = folder, in_place
        earlier = (each for each in settlements(folder.log) if each.patched)
        self._earlier = {_version(each.target, (each.patched or "").encode()) for each in earlier}
        """What the job has made of its files before. Its latest word replaces that."""

    @cached_property
    def _settings(self) -> Settings:
        return (
            self._folder.record().settings if (self._folder.path / RECORD).exists() else Settings()
        )

    def _stored(self, number: int) -> Target | None:
        has_targets = self._in_place and self._folder.has_lean_targets
        return next(itertools.islice(self._folder.targets(), number, None)) if has_targets else None

    def _new_text(self, settled: FileSettled, path: Path, now: bytes | None) -> str:
        original, patched = settled.original or "", settled.patched or ""
        if now == patched.encode():
            return patched
        tried = {index: result for index, result in enumerate(settled.results) if result.run}
        spans = dict(zip(tried, spans_of(original, tried.values()), strict=True))
        lost = loss(
            original, patched, spans.values(), settled.other_commands, shortens=settled.shortens
        )
        is_known = now == original.encode() or _version(settled.target, now or b"") in self._earlier
        if not lost and not is_known:
            from proofhive.jobs.merge import ConflictError, merged  # It is slow to import.

            stored = self._stored(settled.target)
            try:
                text, patched, replaced = merged(
                    settled, spans, path, now or b"", stored, self._settings
                )
            except ConflictError as error:
                why = f": {error}" if str(error) else ""
                message = f"{settled.file} changed during the run, so it was not written{why}."
                raise ProofhiveError(message) from error
            lost = loss(text, patched, replaced, shortens=settled.shortens)
        if lost:
            raise ProofhiveError(f"{settled.file} was not written, since it would lose {lost}.")
        return patched

    def write(self, settled: FileSettled, path: Path) -> None:
        """All of its proofs go in, or none."""
        rewrite(path, settled.file, lambda now: self._new_text(settled, path, now).encode())
