"""Puts a whole file through the gate, with no Ray."""

import contextlib

from lean_pool.backend.gate import sandbox
from lean_pool.backend.process import Kills
from lean_pool.backends import backend_class
from lean_pool.project.sources import cannot_check
from messages.base import ProofhiveError
from messages.lean import Source
from messages.pool import LeanError
from messages.settings import Settings
from proofhive.client.results import Verification


def verify(name: str, original: Source, candidate: str, settings: Settings) -> Verification:
    backend, wrapper = original.workspace.backend, sandbox()
    with contextlib.closing(backend_class(backend)(Kills()).gate(wrapper)) as gate:
        gate.memory_mb = settings.memory_mb
        try:
            ruling = gate.verify(original, candidate, settings.policy)
        except LeanError as error:
            raise ProofhiveError(cannot_check(name, error)) from error
    return Verification(
        accepted=not ruling.fault,
        reason=ruling.fault or "",
        axioms=ruling.axioms,
        sandboxed=bool(wrapper),
        backend=backend,
        checks=ruling.checks,
    )
