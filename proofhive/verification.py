"""Puts a whole file through the gate, with no Ray."""

from lean_pool.native.gate import Gate, sandbox
from lean_pool.project.sources import cannot_check
from messages.base import ProofhiveError
from messages.lean import Source
from messages.pool import LeanError
from messages.settings import Policy
from proofhive.outcomes import Verification


def verify(name: str, original: Source, candidate: str, policy: Policy) -> Verification:
    wrapper = sandbox()
    try:
        ruling = Gate(wrapper).verify(original, candidate, policy)
    except LeanError as error:
        raise ProofhiveError(cannot_check(name, error)) from error
    return Verification(
        accepted=not ruling.fault,
        reason=ruling.fault or "",
        axioms=ruling.axioms,
        sandboxed=bool(wrapper),
    )
