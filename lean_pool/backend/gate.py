"""The gate: the only judge of a proof. Silence is never success."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lean_pool.backend.process import WorkerLostError
from messages.lean import Counterexample, FileRuling, Hole, Ruling, Source
from messages.pool import LeanError, Survey
from messages.settings import MEMORY_MB, Policy

Proofs = dict[Hole, str]
GATE_SECONDS = 1800.0
STANDARD_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})
# Trusting the compiler brings in one of these or, in later releases, an axiom for each use.
NATIVE_AXIOMS = ("Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler")
OWN_NATIVE_AXIOM = re.compile(r"\._native\.")


@dataclass(frozen=True)
class Checking:
    """How whole files are checked."""

    policy: Policy
    first_error: bool = False
    """Nothing need run after that."""
    detailed: bool = False
    """Only the native gate gives Lean's messages."""
    is_cancelled: Callable[[], bool] = lambda: False


def lost_ruling(error: LeanError) -> FileRuling:
    is_late = isinstance(error, WorkerLostError) and error.timed_out
    return FileRuling(fault=str(error), cause="timeout" if is_late else "crash")


class Gate(ABC):
    """Its processes have run no proof but those that it accepted, and the ones that it judges."""

    def __init__(self) -> None:
        self.job = ""
        self.memory_mb = MEMORY_MB
        self.seconds = GATE_SECONDS

    @abstractmethod
    def open_original(self, original: Source) -> Survey:
        """Read it ahead of `verify`. Raises LeanError if its imports do not load."""

    @abstractmethod
    def verify_all(
        self, original: Source, candidates: Sequence[str], how: Checking
    ) -> list[FileRuling]:
        """`seconds` is for each candidate alone. No ruling depends on the other candidates."""

    def verify(self, original: Source, candidate: str, policy: Policy) -> Ruling:
        return self.verify_all(original, [candidate], Checking(policy))[0]

    @abstractmethod
    def refute(self, source: Source, hole: Hole, found: Counterexample) -> Ruling: ...

    @abstractmethod
    def _pass(
        self, source: Source, proofs: Proofs, policy: Policy
    ) -> tuple[dict[Hole, Ruling], str | None]:
        """A ruling on every proof; or on those at fault; or a fault that blames none of them."""

    @abstractmethod
    def close(self) -> None: ...

    def held(self) -> frozenset[str]:
        """The digests of the originals that need not be read again."""
        return frozenset()

    def expect(self, source: Source) -> None:  # noqa: B027 - a gate may have nothing to start
        """Start what the next ruling on this file will need, without waiting for it."""

    def _extend(
        self, source: Source, kept: Proofs, fresh: Proofs, policy: Policy
    ) -> dict[Hole, Ruling]:
        """Add as many fresh proofs as can be to those kept, halving the batch to find a culprit."""
        if not fresh:
            return {}
        rulings, fault = self._pass(source, kept | fresh, policy)
        if fault is None:
            return rulings
        if blamed := {hole: ruling for hole, ruling in rulings.items() if hole in fresh}:
            rest = {hole: proof for hole, proof in fresh.items() if hole not in blamed}
            return blamed | self._extend(source, kept, rest, policy)
        if len(fresh) == 1:
            return {hole: Ruling(fault=fault) for hole in fresh}
        items = list(fresh.items())
        first, second = dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])
        rulings = self._extend(source, kept, first, policy)
        kept = kept | {hole: proof for hole, proof in first.items() if not rulings[hole].fault}
        return rulings | self._extend(source, kept, second, policy)

    def judge(
        self, source: Source, proofs: Proofs, trusted: frozenset[Hole], policy: Policy
    ) -> dict[Hole, Ruling]:
        """Rule on every proof. Those accepted passed together, in one file, in the last good pass.

        `trusted` proofs passed together before, so the others are suspected first.
        """
        kept = {hole: proof for hole, proof in proofs.items() if hole in trusted}
        fresh = {hole: proof for hole, proof in proofs.items() if hole not in trusted}
        rulings = self._extend(source, kept, fresh, policy)
        if any(hole not in rulings for hole in kept):
            rulings |= self._extend(source, {}, kept, policy)
        return rulings
