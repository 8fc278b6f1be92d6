"""Compiles one version of a file, and finds out what its declarations mean and rest on."""

import os
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from lean_pool.portable.runner import SILENCE, LeanRunner
from lean_pool.summary.facts import Facts
from lean_pool.summary.preparation import Preparation, name_of
from lean_pool.summary.process import Part, SummaryProcess, summary_command
from lean_pool.text.commands import command_index
from lean_pool.text.header import imports_of
from messages.lean import Source
from messages.pool import SORRY_WARNING, LeanError

MODULE = "ProofhiveChecked"


@dataclass(frozen=True)
class Version:
    text: str
    broken: Collection[int] = ()
    """The commands that are known to have an error, by their indices."""
    axioms: Sequence[str] = ()
    """Declared after the header, each as a proof of anything."""


@dataclass(frozen=True)
class Examination:
    facts: Facts
    names: list[list[str]]
    """For each command, what it declares."""
    errors: dict[int, str]
    """By command, an error that it was not known to have."""
    admitting: set[int]
    """The commands that Lean says have a `sorry` of their own."""
    unread: set[int]
    """The commands whose meaning is not known, since they do not parse."""


def _compile(runner: LeanRunner, preparation: Preparation, olean: Path, seconds: float) -> set[int]:
    """Returns the commands that Lean says have a `sorry`."""
    while True:
        prepared = preparation.prepared()
        answer = runner.elaborate(prepared.text, seconds, "-o", str(olean))
        if answer.complete and not answer.errors:
            warned = (each.offset for each in answer.messages if SORRY_WARNING.search(each.text))
            return {
                command_index(preparation.commands, prepared.original_offset(at)) for at in warned
            }
        errors = ((prepared.original_offset(each.offset), each.text) for each in answer.errors)
        if not preparation.learn(errors):
            raise LeanError(answer.errors[0].text if answer.errors else SILENCE)


def examine(runner: LeanRunner, version: Version, seconds: float, *, checked: bool) -> Examination:
    """If it is `checked`, the kernel has taken its proofs again. Raises LeanError otherwise."""
    preparation = Preparation(version.text, axioms=version.axioms)
    for index in version.broken:
        preparation.expect_error(index)
    workspace = runner.source.workspace
    with tempfile.TemporaryDirectory(dir=scratch_folder(runner.source)) as scratch:
        olean = Path(scratch, f"{MODULE}.olean")
        compiler = LeanRunner(runner.source, runner.kills, runner.sandbox.writing(Path(scratch)))
        compiler.memory_mb = runner.memory_mb
        path = os.pathsep.join(os.path.join(workspace.folder, f) for f in workspace.libraries())  # noqa: PTH118
        process = SummaryProcess(
            summary_command(workspace.toolchain, runner.sandbox),
            workspace.environment | {"LEAN_PATH": path},
            imports_of(version.text),
            runner.kills,
            runner.memory_mb,
        )
        try:
            admitting = _compile(compiler, preparation, olean, seconds)
            locate = preparation.prepared().locate
            part = Part(MODULE, str(olean), checked=checked)
            summary = process.read([part], lambda _, *at: locate(*at), exact=True)
        finally:
            process.close()
    if MODULE in summary.refusals:
        raise LeanError(f"the kernel refuses it: {summary.refusals[MODULE]}")
    if MODULE not in summary.facts:
        raise LeanError(summary.trouble)
    names = [list(filter(None, map(name_of, each.declarations))) for each in preparation.commands]
    errors = {
        piece.command: message
        for piece, (_, message) in reversed(preparation.errors.items())
        if piece.command not in version.broken
    }
    unread = {piece.command for piece in preparation.unread()}
    return Examination(summary.facts[MODULE], names, errors, admitting, unread)


def scratch_folder(source: Source) -> Path:
    folder = Path(source.workspace.cache, "scratch")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
