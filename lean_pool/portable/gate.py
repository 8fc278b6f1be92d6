"""The gate on plain `lean`. Every step runs in a new process, apart from the screen.

The real file must have no new error. The other checks are made on a prepared copy. There each
proof is in brackets, so that it is one tactic and no more, and each hole left open is an axiom of
its own, so that what a declaration rests on can be told hole by hole.
"""

import re
import secrets
import time
from collections.abc import Callable, Sequence

from lean_pool.backend.gate import Checking, Gate, Proofs, lost_ruling
from lean_pool.backend.goals import Goal
from lean_pool.backend.process import Kills, WorkerLostError
from lean_pool.portable import batch
from lean_pool.portable.counterexample import refutation
from lean_pool.portable.draft import bracketed
from lean_pool.portable.examiner import Examination, Version, examine
from lean_pool.portable.goals import parse_goals
from lean_pool.portable.rules import Original, VersionPair, ruling_on_refutation
from lean_pool.portable.runner import LeanRunner
from lean_pool.portable.session import may_skip_proofs
from lean_pool.portable.site import text_above, with_block
from lean_pool.portable.survey import Surveyed
from lean_pool.project.sandbox import Sandbox
from lean_pool.text import guard
from lean_pool.text.commands import (
    column_of,
    command_index,
    command_with,
    commands,
    up_to_exit,
    without_proofs,
)
from lean_pool.text.header import imports_of, is_module
from lean_pool.text.lexer import is_closed
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads, patch
from messages.lean import Counterexample, FileRuling, Hole, Rejection, Ruling, Source
from messages.pool import LeanError, Survey
from messages.settings import Policy

ADDS_AXIOM = re.compile(r"(?<![A-Za-z_.])axiom(?![\w'!?])")
# A file that plain `lean` took in time is not refused because the checks take longer.
EXAMINING_S = 1800.0


class _RefusedError(Exception):
    def __init__(self, message: str | None, cause: Rejection = "error") -> None:
        super().__init__(message)
        self.cause = cause


def _objection(proof: str, policy: Policy) -> str | None:
    if guard.admits(proof):
        return "the proof uses `sorry`"
    if not is_closed(proof):
        return "the proof leaves a bracket, string or comment open"
    if ADDS_AXIOM.search(guard.code_of(proof)):
        return "the proof has a command in it"
    return guard.objection(proof, allow_native=policy.allow_native)


class PortableGate(Gate):
    """`surveyed` gives a file's holes, as found in a process that ran no candidate."""

    def __init__(
        self,
        kills: Kills,
        sandbox: Callable[[Source], Sandbox],
        surveyed: Callable[[Source, LeanRunner], Surveyed],
    ) -> None:
        super().__init__()
        self._kills, self._sandbox, self._surveyed = kills, sandbox, surveyed
        self._secret = secrets.token_hex(4)
        self._originals: dict[tuple[str, str, bool], Examination] = {}

    def close(self) -> None:
        self._originals.clear()

    def _runner(self, source: Source) -> LeanRunner:
        runner = LeanRunner(source, self._kills, self._sandbox(source))
        runner.memory_mb = self.memory_mb
        return runner

    def _examine(self, source: Source, version: Version, *, checked: bool) -> Examination:
        """Warnings, and the project's other arguments, have been judged on the real file."""
        options = tuple(each for each in source.workspace.options if each[0] != "warningAsError")
        workspace = source.workspace.model_copy(update={"options": options, "arguments": ()})
        runner = self._runner(source.model_copy(update={"workspace": workspace}))
        return examine(runner, version, max(self.seconds, EXAMINING_S), checked=checked)

    def _original(self, source: Source) -> Original:
        surveyed = self._surveyed(source, self._runner(source))
        axioms = {
            f"proofhive_hole_{self._secret}_{number}": number
            for number, hole in enumerate(surveyed.survey.holes)
            if hole.goals and hole.obstacle != "data_hole"
        }
        return Original(source.module, surveyed, axioms)

    def _filled(
        self, source: Source, original: Original, proofs: dict[int, str], *, whole: bool
    ) -> Version:
        """Without `whole`, the proofs after the last hole are skipped: only statements matter."""
        surveyed, holes = original.surveyed, original.surveyed.survey.holes
        text, with_holes = surveyed.text, [n for n, c in enumerate(surveyed.commands) if c.holes]
        if not whole and with_holes and may_skip_proofs(source):
            later = surveyed.commands[with_holes[-1] :]
            text = without_proofs(text, [command for command in later if command.declarations])
        fillings = {number: f"exact _root_.{name}" for name, number in original.axioms.items()}
        fillings |= {number: bracketed(proof) for number, proof in proofs.items()}
        text = patch(text, [(holes[n], each) for n, each in fillings.items()], reflow=False).text
        axioms = [name for name, number in original.axioms.items() if number not in proofs]
        return Version(text, surveyed.broken, axioms)

    def _compared(
        self, source: Source, original: Original, new: Version, policy: Policy, *, whole: bool
    ) -> VersionPair:
        key = self.job, source.digest(), whole
        if key not in self._originals or not self.job:
            old = self._filled(source, original, {}, whole=whole)
            self._originals = dict(list(self._originals.items())[-7:])
            self._originals[key] = self._examine(source, old, checked=False)
        after = self._examine(source, new, checked=True)
        return VersionPair(original, self._originals[key], after, policy)

    def _pass(
        self, source: Source, proofs: Proofs, policy: Policy
    ) -> tuple[dict[Hole, Ruling], str | None]:
        try:
            rulings = self._rule(source, proofs, policy)
        except (LeanError, _RefusedError) as error:
            return {}, str(error)
        blamed = {hole: ruling for hole, ruling in rulings.items() if ruling.fault}
        return blamed or rulings, next((ruling.fault for ruling in blamed.values()), None)

    def _rule(self, source: Source, proofs: Proofs, policy: Policy) -> dict[Hole, Ruling]:
        """A ruling on every proof, or on some that are at fault."""
        faults = {hole: _objection(proof, policy) for hole, proof in proofs.items()}
        if any(faults.values()):
            return {hole: Ruling(fault=fault) for hole, fault in faults.items() if fault}
        original, holes = self._original(source), sorted(proofs, key=lambda h: (h.line, h.column))
        patched = patch(original.surveyed.text, proofs.items())
        if errors := self._runner(source).new_errors(patched, self.seconds):
            inside = {
                hole: Ruling(fault=error)
                for offset, error in reversed(errors)
                for hole, edit in zip(holes, patched.edits, strict=True)
                if edit.new[0] <= offset < edit.new[1]
            }
            if inside:
                return inside
            raise _RefusedError(errors[0][1])
        numbers = {hole: original.number_of(hole) for hole in holes}
        by_number = {numbers[hole]: proof for hole, proof in proofs.items()}
        new = self._filled(source, original, by_number, whole=False)
        if len(commands(new.text)) != len(original.surveyed.commands):
            raise _RefusedError("the file's commands have changed")
        comparison = self._compared(source, original, new, policy, whole=False)
        for fault in comparison.changed_statements():
            raise _RefusedError(fault)
        rulings = {hole: comparison.ruling_on(numbers[hole]) for hole in holes}
        faulty = [hole for hole in holes if rulings[hole].fault]
        # A fault in a declaration with several proofs does not say which of them caused it.
        if len({original.command_of(numbers[hole]) for hole in faulty}) < len(faulty):
            raise _RefusedError(rulings[faulty[0]].fault)
        return rulings

    def open_original(self, original: Source) -> Survey:
        return self._original(original).surveyed.survey

    def verify_all(
        self, original: Source, candidates: Sequence[str], how: Checking
    ) -> list[FileRuling]:
        rulings = []
        for candidate in candidates:
            began = time.monotonic()
            ruling = self._ruling_on(original, candidate, how.policy)
            rulings.append(FileRuling(**dict(ruling), seconds=time.monotonic() - began))
        return rulings

    def _ruling_on(self, original: Source, candidate: str, policy: Policy) -> Ruling:
        try:
            known = self._original(original)
        except WorkerLostError as lost:
            return lost_ruling(lost)
        try:
            return self._verify(original, known, up_to_exit(as_lean_reads(candidate)), policy)
        except WorkerLostError as lost:
            return lost_ruling(lost)
        except _RefusedError as refusal:
            return Ruling(fault=str(refusal), cause=refusal.cause)
        except LeanError as error:
            return Ruling(fault=str(error), cause="error")

    def _verify(self, source: Source, original: Original, text: str, policy: Policy) -> Ruling:
        old, new = original.surveyed, commands(text)
        for module in set(imports_of(old.text)) - set(imports_of(text)):
            raise _RefusedError(f"it no longer imports {module}", "statement")
        if is_module(text) != is_module(old.text):
            raise _RefusedError("it adds or drops `module`", "statement")
        for _, part in guard.new_parts([old.text], text):
            if reason := guard.objection(part, allow_native=policy.allow_native):
                raise _RefusedError(reason, "forbidden")
            if ADDS_AXIOM.search(guard.code_of(part)):
                raise _RefusedError("it declares an axiom of its own", "axiom")
            if "aesop" in text and guard.names_tactic_monad(part):
                raise _RefusedError("it defines a program, which Aesop could run", "forbidden")
        excused = {old.commands[n].spelling for n in old.broken if not old.commands[n].holes}
        starts, broken = [command.start for command in new], set()
        for error in self._runner(source).errors(text, self.seconds):
            broken.add(index := command_with(starts, error.offset, error.text))
            if not new or new[index].spelling not in excused:
                raise _RefusedError(f"line {Lines(text).position(error.offset)[0]}: {error.text}")
        comparison = self._compared(source, original, Version(text, broken), policy, whole=True)
        return comparison.ruling_on_file()

    def refute(self, source: Source, hole: Hole, found: Counterexample) -> Ruling:
        try:
            return self._refute(source, hole, found)
        except (LeanError, _RefusedError) as error:
            return Ruling(fault=str(error))

    def _refute(self, source: Source, hole: Hole, found: Counterexample) -> Ruling:
        """The claim must be false, and must be the hole's goal with all of its context."""
        if reason := _objection(f"{found.claim}\n{found.proof}", Policy()):
            raise _RefusedError(reason)
        original, name = self._original(source), f"proofhive_refuted_{self._secret}"
        surveyed, number = original.surveyed, original.number_of(hole)
        index = command_index(surveyed.commands, surveyed.offsets[number])
        above = f"{text_above(surveyed, index, skips_proofs=False)}\n{refutation(name, found)}\n"
        printed = parse_goals("\n".join(surveyed.survey.holes[number].goals))[found.goal]
        names = [
            f"x{n}_{name}" if "✝" in x.name else x.name for n, x in enumerate(printed.variables)
        ]
        steps = [
            f"rename_i {' '.join(each for each in names if each.endswith(name))}",
            f"revert {' '.join(names)}",
            f"refine (fun {{p : Prop}} (a : p) (_ : Not p) => a) ?_ @{name}",
        ]
        tactic = "\n".join(step for step in steps if not step.endswith(" "))
        entry = batch.Entry(Goal(found.goal), tactic, None, worded=True)
        margin = " " * column_of(surveyed.text, surveyed.commands[index].start)
        text, block = with_block(above + margin, surveyed, number, [entry])
        reached = batch.for_root(
            self._runner(source).elaborate(text, self.seconds), block, found.goal
        )
        reading = batch.read_entry(reached[1], block, entry) if reached else None
        if not reading or reading.tag or [goal.variables for goal in reading.goals] != [()]:
            raise _RefusedError("what was refuted is not the hole's goal")
        version = Version(above, {n for n in surveyed.broken if n < index})
        return ruling_on_refutation(self._examine(source, version, checked=True), name)
