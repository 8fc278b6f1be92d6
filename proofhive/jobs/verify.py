"""Puts a whole file through the gate, with no Ray."""

import contextlib

from lean_pool.backend.gate import sandbox
from lean_pool.backend.process import Kills
from lean_pool.backends import backend_class
from lean_pool.project.sources import cannot_check
from messages.base import ProofhiveError
from messages.pool import LeanError
from messages.settings import Settings
from messages.targets import Target
from proofhive.client.results import Verification


def verify(
    target: Target,
    candidate: str,
    settings: Settings,
    *,
    keeps_holes: bool = False,
    kills: Kills | None = None,
) -> Verification:
    """Another thread can cancel it through `kills`."""
    backend = target.source.workspace.backend
    wrapper = sandbox()
    with contextlib.closing(backend_class(backend)(kills or Kills()).gate(wrapper)) as gate:
        gate.memory_mb = settings.memory_mb
        try:
            ruling = gate.verify(target.source, candidate, settings.policy, keeps_holes=keeps_holes)
        except LeanError as error:
            raise ProofhiveError(cannot_check(target.file, error)) from error
    return Verification(
        accepted=not ruling.fault,
        reason=ruling.fault or "",
        axioms=ruling.axioms,
        sandboxed=bool(wrapper),
        backend=backend,
        checks=ruling.checks,
    )
