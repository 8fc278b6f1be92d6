"""Puts a whole file through the gate, confined, and with no Ray."""

import contextlib

from lean_pool.backend.process import Kills
from lean_pool.backends import backend_class
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import cannot_check
from lean_pool.project.toolchain import kernel_warning
from messages.base import ProofhiveError
from messages.pool import LeanError
from messages.settings import Settings
from proofhive.client.arguments import TextOrPath, single_target, whole_text
from proofhive.client.results import Verification
from proofhive.settings.options import CallOptions


def verify(
    original: TextOrPath,
    candidate: TextOrPath,
    sandbox: Sandbox,
    settings: Settings,
    options: CallOptions,
) -> Verification:
    text = whole_text(candidate)
    target = single_target(original, options, pin=False, sandbox=sandbox)
    workspace = target.source.workspace
    backend = backend_class(workspace.backend)(Kills())
    with contextlib.closing(backend.gate(sandbox.with_source(target.source))) as gate:
        gate.memory_mb = settings.memory_mb
        try:
            ruling = gate.verify(target.source, text, settings.policy)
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
