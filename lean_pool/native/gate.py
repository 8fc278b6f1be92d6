"""Sends files through the gate: worker/Hive/Gate.lean, in a process apart from the screen."""

from collections.abc import Sequence
from pathlib import Path

from lean_pool.backend.gate import Checking, Gate, Proofs, lost_ruling
from lean_pool.backend.process import Kills, WorkerLostError
from lean_pool.backend.residents import Residents, Stamps
from lean_pool.native import calls
from lean_pool.native.files import FileGate
from lean_pool.native.process import WorkerProcess, source_fields
from lean_pool.native.rulings import policy_fields, ruling_of, sole_ruling
from lean_pool.portable.runner import LeanRunner
from lean_pool.project.import_cache import imported_files
from lean_pool.project.sandbox import Sandbox
from lean_pool.text.commands import up_to_exit
from lean_pool.text.header import header_of, imports_key, reads_files
from lean_pool.text.patcher import as_lean_reads, byte_offset, patch
from messages.lean import Counterexample, FileRuling, Hole, Ruling, Source
from messages.pool import LeanError, Survey
from messages.settings import Policy

MAX_PASSES = 500


class NativeGate(Gate):
    """Loading imports can take seconds, so a job's files with the same imports share a process.

    It serves a later job too if that starts with the same file, and then runs only the commands
    from the first change on.

    It is ended by its first rejection: it has run no proof but those that it accepted.
    Whole files go to other processes, which `files.py` describes.
    """

    def __init__(self, kills: Kills, sandbox: Sandbox) -> None:
        super().__init__()
        self._kills, self._sandbox = kills, sandbox
        self._process: WorkerProcess | None = None
        self._serves: tuple[str, ...] = ()
        self._last_job = self._last_path = ""
        self._imports = Stamps(())
        self._expected_job: str | None = None
        self._passes = 0
        self._files = Residents(lambda source: FileGate(source, kills, sandbox))

    def _can_serve(self, source: Source) -> bool:
        if not self._process or not self._process.alive or self._serves != imports_key(source):
            return False
        is_same_file = source.path == self._last_path
        return self.job == self._last_job or (is_same_file and not self._imports.changed())

    def _serving(self, source: Source, *, fresh: bool) -> WorkerProcess:
        if not self._can_serve(source) or (fresh and self._passes):
            self._end_process()
        if not self._process:
            listed = imported_files(source.workspace).items()
            self._imports = Stamps(Path(at, name) for at, names in listed for name in names)
            sandbox = self._sandbox.with_source(source)
            self._process = WorkerProcess(source.workspace, self._kills, "gate", sandbox)
            self._serves = imports_key(source)
        self._last_job, self._last_path = self.job, source.path
        return self._process

    def expect(self, source: Source) -> None:
        """Only for a job's first file: the others may need no gate here, or not soon."""
        if self._expected_job != self.job:
            self._expected_job = self.job
            header = source.model_copy(update={"text": header_of(source.text)})
            self._serving(source, fresh=False).start(calls.Load(source_fields(header)))

    def held(self) -> frozenset[str]:
        return frozenset(digest for gate in self._files for digest in gate.held())

    def close(self) -> None:
        self._files.close()
        self._end_process()

    def _end_process(self) -> None:
        if self._process:
            self._process.close()
        self._process, self._passes = None, 0

    def _ask(self, source: Source, call: calls.Call[calls.Json]) -> calls.Json:
        shares = bool(self.job) and isinstance(call, calls.Patch) and not call.policy["allowNative"]
        process, accepted = self._serving(source, fresh=not shares), False
        process.memory_mb = self.memory_mb
        self._passes += 1
        try:
            answer = process.call(call, self.seconds)
            accepted = not answer["faults"]
            return answer
        finally:
            if not (shares and accepted and self._passes < MAX_PASSES):
                self._end_process()

    def _files_for(self, original: Source) -> FileGate:
        """The sandbox shows the files that its first original reads."""
        if reads_files(original.text) or len(original.workspace.worker) > 1:
            self._files.close()
        gate = self._files.serving(original, self.job)
        gate.worker.memory_mb = self.memory_mb
        return gate

    def open_original(self, original: Source) -> Survey:
        return self._files_for(original).open_original(original)

    def verify_all(
        self, original: Source, candidates: Sequence[str], how: Checking
    ) -> list[FileRuling]:
        """A worker that is lost, or that cannot fork, is replaced for the rest."""
        texts, rulings = list(map(as_lean_reads, candidates)), dict[str, FileRuling]()
        while rest := [text for text in texts if text not in rulings]:
            try:
                found = self._files_for(original).verify_all(original, rest, how, self.seconds)
            except WorkerLostError as lost:
                found = dict.fromkeys(rest, FileRuling(fault=str(lost), cause="crash"))
            rulings |= found or {rest[0]: FileRuling(fault="Lean crashed", cause="crash")}
        return [rulings[text] for text in texts]

    def refute(self, source: Source, hole: Hole, found: Counterexample) -> Ruling:
        claim = {"offset": byte_offset(source.text, hole), "goal": found.goal, "proof": found.proof}
        try:
            return sole_ruling(self._ask(source, calls.Refute(source_fields(source), [claim])))
        except WorkerLostError as lost:
            return lost_ruling(lost)

    def _pass(
        self, source: Source, proofs: Proofs, policy: Policy
    ) -> tuple[dict[Hole, Ruling], str | None]:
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
        text = as_lean_reads(patched.text)
        call = calls.Patch(source_fields(source), text, policy_fields(policy), patches, brief=True)
        try:
            answer = self._ask(source, call)
            if answer["faults"] and not any(fault["certain"] for fault in answer["faults"]):
                call.brief = False
                answer = self._ask(source, call)
        except LeanError as error:
            return {}, str(error)
        if answer["faults"]:
            # A fault in a declaration with several proofs does not say which of them caused it.
            blamed = {
                holes[fault["patches"][0]]: Ruling(fault=fault["message"])
                for fault in reversed(answer["faults"])
                if len(fault["patches"]) == 1 and (fault["certain"] or not call.brief)
            }
            return blamed, answer["faults"][0]["message"]
        found = {holes[i]: ruling_of(f) for f in answer["findings"] for i in f["patches"]}
        if len(found) != len(holes):
            return {}, "the gate gave no answer"
        fault = self._against_arguments(source, proofs)
        return ({}, fault) if fault else (found, None)

    def _against_arguments(self, source: Source, proofs: Proofs) -> str | None:
        """Only `lean` itself takes a project's other arguments, such as a limit on memory."""
        if not source.workspace.arguments:
            return None
        runner = LeanRunner(source, self._kills, self._sandbox.with_source(source))
        runner.memory_mb = self.memory_mb
        patched = patch(up_to_exit(as_lean_reads(source.text)), proofs.items())
        try:
            return next((text for _, text in runner.new_errors(patched, self.seconds)), None)
        except LeanError as error:
            return str(error)
