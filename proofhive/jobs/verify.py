"""Puts a whole file through the gate, confined, and with no Ray."""

import contextlib

from lean_pool.backend.process import Kills
from lean_pool.backends import backend_class
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import cannot_check, check_text
from lean_pool.project.toolchain import kernel_warning
from messages.base import ProofhiveError
from messages.lean import Ruling
from messages.pool import LeanError
from messages.settings import Settings
from proofhive.client.arguments import TextOrPath, candidate_text, single_target
from proofhive.client.results import Verification
from proofhive.settings.options import CallOptions


def _unreadable(text: str) -> Ruling | None:
    try:
        check_text("the candidate", text)
    except ProofhiveError as error:
        return Ruling(fault=str(error).rstrip("."), cause="syntax")
    return None


def verify(
    original: TextOrPath,
    candidate: TextOrPath,
    sandbox: Sandbox,
    settings: Settings,
    options: CallOptions,
    seconds: float | None = None,
) -> Verification:
    """`seconds` is for the candidate, without its imports."""
    text = candidate_text(candidate)
    target = single_target(original, options, pin=False, sandbox=sandbox)
    workspace = target.source.workspace
    backend = backend_class(workspace.backend)(Kills())
    with contextlib.closing(backend.gate(sandbox)) as gate:
        gate.memory_mb, gate.seconds = settings.memory_mb, seconds or gate.seconds
        try:
            ruling = _unreadable(text) or gate.verify(target.source, text, settings.policy)
        except LeanError as error:
            raise ProofhiveError(cannot_check(target.file, error)) from error
    return Verification(
        accepted=not ruling.fault,
        reason=ruling.fault or "",
        axioms=ruling.axioms,
        sandboxed=bool(sandbox.program),
        backend=workspace.backend,
        checks=ruling.checks,
        warning="" if ruling.fault else kernel_warning(workspace.toolchain),
    )
