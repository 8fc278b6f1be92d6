"""Sends files through the gate: worker/Hive/Gate.lean, in a process apart from the screen."""

from collections.abc import Sequence
from typing import Any

from actors.runtime.sandbox import APART, bubblewrap
from lean_pool.native.process import Kills, Process, WorkerLostError, wire
from lean_pool.native.workers import imports_key
from lean_pool.text.patcher import as_lean_reads, byte_offset, patch
from messages.base import ProofhiveError
from messages.lean import Counterexample, Dependency, Hole, Ruling, Source, Workspace
from messages.pool import LeanError
from messages.settings import Policy

Proofs = dict[Hole, str]
MAX_PASSES = 500


def sandbox() -> tuple[str, ...]:
    """A prefix that runs a command with read-only files and no network, if bubblewrap works."""
    try:
        program = bubblewrap(for_kernel=False)
    except ProofhiveError:
        return ()
    return program, *APART, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"


def _ruling(finding: dict[str, Any]) -> Ruling:
    dependencies = tuple(Dependency(**{"position": None, **d}) for d in finding["dependencies"])
    return Ruling(axioms=tuple(finding["axioms"]), dependencies=dependencies)


def _policy(policy: Policy) -> dict[str, Any]:
    return {"allowNative": policy.allow_native, "banned": policy.ban, "axioms": policy.allow_axioms}


class Gate:
    """Loading imports can take seconds, so a job's files with the same imports share a process.

    It is ended by its first rejection: it has run no proof but those that it accepted.
    """

    def __init__(self, wrapper: Sequence[str] = (), kills: Kills | None = None) -> None:
        self._wrapper, self._kills = wrapper, kills or Kills()
        self._process: Process | None = None
        self._workspace: Workspace | None = None
        self._used_for: tuple[str, ...] | None = None
        self._passes = 0
        self.job = ""
        self.memory_mb = 6144
        self.seconds = 1800.0

    def prepare(self, workspace: Workspace) -> Process:
        """Start the next process ahead of need. It loads nothing until it is asked."""
        others = self._used_for and self._used_for[0] != self.job
        if not self._process or not self._process.alive or self._workspace != workspace or others:
            self.close()
            self._process = Process(workspace, self._kills, "gate", self._wrapper)
            self._workspace = workspace
        return self._process

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._used_for, self._passes = None, None, 0

    def _ask(self, op: str, source: Source, **fields: Any) -> Any:
        use = (self.job, *imports_key(source))
        shares = op == "patch" and bool(self.job) and not fields["policy"]["allowNative"]
        if self._used_for and not (shares and self._used_for == use):
            self.close()
        process, accepted = self.prepare(source.workspace), False
        process.memory_mb, self._used_for = self.memory_mb, use
        self._passes += 1
        try:
            answer = process.call(op, self.seconds, source=wire(source), **fields)
            accepted = not answer["faults"]
            return answer
        finally:
            if not (shares and accepted and self._passes < MAX_PASSES):
                self.close()

    def _single(self, op: str, source: Source, **fields: Any) -> Ruling:
        """Silence is never success: without a finding, the answer is a rejection."""
        try:
            answer = self._ask(op, source, **fields)
        except WorkerLostError as lost:
            return Ruling(fault=str(lost))
        if answer["faults"] or not answer["findings"]:
            faults = dict.fromkeys(fault["message"] for fault in answer["faults"])
            return Ruling(fault="\n".join(faults) or "the gate gave no answer")
        return _ruling(answer["findings"][0])

    def verify(self, original: Source, candidate: str, policy: Policy) -> Ruling:
        """Raises LeanError if the original's imports do not load."""
        return self._single(
            "verify", original, text=as_lean_reads(candidate), policy=_policy(policy)
        )

    def refute(self, source: Source, hole: Hole, found: Counterexample) -> Ruling:
        claim = {"offset": byte_offset(source.text, hole), "goal": found.goal, "proof": found.proof}
        return self._single("refute", source, claims=[claim])

    def _pass(
        self, source: Source, proofs: Proofs, policy: Policy
    ) -> tuple[dict[Hole, Ruling], str | None]:
        """A ruling on every proof; or on those at fault; or a fault that blames none of them."""
        holes = sorted(proofs, key=lambda hole: (hole.line, hole.column))
        patched = patch(source.text, proofs.items())
        patches = [
            {
                "old": {"start": edit.old[0], "stop": edit.old[1]},
                "new": {"start": edit.new[0], "stop": edit.new[1]},
                "proof": proofs[hole],
            }
            for hole, edit in zip(holes, patched.edits, strict=True)
        ]
        fields = {
            "text": as_lean_reads(patched.text),
            "patches": patches,
            "policy": _policy(policy),
        }
        try:
            answer = self._ask("patch", source, brief=True, **fields)
            if answer["faults"]:
                answer = self._ask("patch", source, brief=False, **fields)
        except LeanError as error:
            return {}, str(error)
        if answer["faults"]:
            # A fault in a declaration with several proofs does not say which of them caused it.
            blamed = {
                holes[fault["patches"][0]]: Ruling(fault=fault["message"])
                for fault in reversed(answer["faults"])
                if len(fault["patches"]) == 1
            }
            return blamed, answer["faults"][0]["message"]
        found = {holes[i]: _ruling(f) for f in answer["findings"] for i in f["patches"]}
        return (found, None) if len(found) == len(holes) else ({}, "the gate gave no answer")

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
