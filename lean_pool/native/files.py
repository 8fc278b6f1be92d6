"""The gate for whole files: worker/Hive/Files.lean, in copies of one worker.

That worker only loads imports. A copy of it reads the original. Where candidates start alike, a
further copy runs just those steps. Each candidate then runs in a copy of its own, which ends. So
all that has run in a candidate's process is text of its own, and no other can influence its ruling.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lean_pool.backend.gate import Checking, lost_ruling
from lean_pool.backend.process import Kills, RequestCancelledError
from lean_pool.backend.residents import Stamps
from lean_pool.backend.screen import LIBRARY_SEARCH, WARM_UP, WARM_UP_S
from lean_pool.native import calls
from lean_pool.native.forks import ForkingWorker
from lean_pool.native.process import source_fields
from lean_pool.native.rulings import file_ruling, policy_fields
from lean_pool.native.workers import OPEN_SECONDS
from lean_pool.project.sandbox import Sandbox
from lean_pool.text import prefixes
from lean_pool.text.header import header_of
from messages.lean import FileRuling, Source
from messages.pool import LeanError, Survey

HEADER, ORIGINAL = "header", "original"
# Sharing costs about as much as a cheap step does, so it must spare at least this many.
LEAST_SPARED_STEPS = 2
# Lean looks a tactic's code up when it first runs, and each copy would do that again.
FIRST_USES = Path(__file__).parent.with_name("worker") / "first_uses.txt"


class FileGate:
    """For one set of imports."""

    def __init__(self, source: Source, kills: Kills, sandbox: Sandbox) -> None:
        self.worker = ForkingWorker(source.workspace, kills, sandbox.with_source(source))
        self._header = source.model_copy(update={"text": header_of(source.text)})
        self._imports: Stamps | None = None
        self._has_index = False
        self._uses = 0
        self._original: tuple[str, Survey] | None = None

    @property
    def alive(self) -> bool:
        return self.worker.alive

    def is_stale(self) -> bool:
        return self._imports is not None and self._imports.changed()

    def private_mb(self) -> float:
        return self.worker.private_mb()

    def close(self) -> None:
        self.worker.close()

    def held(self) -> frozenset[str]:
        return frozenset(self._original[:1] if self._original and self.alive else ())

    def _open(self, key: str, source: Source, seconds: float = OPEN_SECONDS) -> Survey:
        began, call = time.monotonic(), calls.Open(key, source_fields(source), None, None, True)
        return Survey(**self.worker.work(call, seconds), seconds=time.monotonic() - began)

    def _warm_up(self, text: str) -> None:
        self._original = None
        self.worker.leave(0)
        self._open(
            "", self._header.model_copy(update={"text": f"{self._header.text}\n{text}"}), WARM_UP_S
        )

    def _prepare(self, candidates: Sequence[str]) -> None:
        if self._imports is None:
            self._open(HEADER, self._header)
            files = self.worker.work(calls.Imports(HEADER), OPEN_SECONDS)["files"]
            self._imports = Stamps(map(Path, files))
        self._uses += len(candidates)
        if self._uses > 1 >= self._uses - len(candidates) and self.worker.can_fork:
            self._warm_up(FIRST_USES.read_text(encoding="utf-8"))
        if not self._has_index and any(map(LIBRARY_SEARCH.search, candidates)):
            self._warm_up(f"example : True := by\n  {WARM_UP}\n  trivial")
            self._has_index = True

    def open_original(self, original: Source, candidates: Sequence[str] = ()) -> Survey:
        self._prepare(candidates)
        is_lost = self.worker.can_fork and not self.worker.depth
        if is_lost or not self._original or self._original[0] != original.digest():
            self._original = None
            self.worker.leave(0)
            self.worker.fork()
            self._original = original.digest(), self._open(ORIGINAL, original)
        return self._original[1]

    def verify_all(
        self, original: Source, candidates: Sequence[str], how: Checking, seconds: float
    ) -> dict[str, FileRuling]:
        """By candidate. If the worker itself is lost, the rest have none."""
        if is_bare := original.text.strip() == self._header.text:
            self._prepare(candidates)
            self._original = None
        else:
            self.open_original(original, candidates)
        depth = int(not is_bare and self.worker.can_fork)
        if self.worker.depth > depth:
            self.worker.leave(depth)
        batch = Batch(self.worker, HEADER if is_bare else ORIGINAL, how, seconds)
        batch.run(sorted(set(candidates)), is_own=False)
        if is_bare and self.alive and not self.worker.depth:
            self.worker.fork_ahead()
        return batch.rulings


class Batch:
    """Walks the tree of some candidates' first lines."""

    def __init__(self, worker: ForkingWorker, key: str, how: Checking, seconds: float) -> None:
        self._worker, self._key, self._how, self._seconds = worker, key, how, seconds
        self.rulings: dict[str, FileRuling] = {}

    def _candidate(self, text: str, cut: int | None = None) -> dict[str, Any]:
        policy = policy_fields(self._how.policy)
        return {"text": text, "policy": policy, "firstError": self._how.first_error, "cut": cut}

    def _lose(self, texts: Sequence[str], error: LeanError, seconds: float) -> None:
        ruling = lost_ruling(error)
        if ruling.cause == "timeout":
            late = f"Lean did not answer in {round(self._seconds, 1):g} s"
            ruling, seconds = ruling.model_copy(update={"fault": late}), self._seconds
        self.rulings |= dict.fromkeys(texts, ruling.model_copy(update={"seconds": seconds}))

    def run(self, texts: Sequence[str], *, is_own: bool, shared: int = 0, spent: float = 0) -> None:
        """The latest copy has run their first `shared` characters, in `spent` seconds.

        If it `is_own`, no other candidate needs it any more.
        """
        worker = self._worker
        depth = worker.depth - is_own
        while texts and worker.alive:
            if self._how.is_cancelled():
                raise RequestCancelledError
            start = prefixes.shared_start(texts) if len(texts) > 1 and worker.can_fork else ""
            spared = prefixes.new_steps(start, shared) * (len(texts) - 1)
            if len(texts) == 1 or spared >= LEAST_SPARED_STEPS:
                if not is_own:
                    worker.fork()
                began, is_own = time.monotonic(), True
                try:
                    if len(texts) == 1:
                        return self._verify(texts[0], began, spent)
                    text = prefixes.with_next_step(start, texts)
                    call = calls.Share(self._key, self._candidate(text, len(start.encode())))
                    worker.work(call, self._seconds - spent)
                except LeanError as error:
                    self._lose(texts, error, spent + time.monotonic() - began)
                    break
                shared, spent = len(start), spent + time.monotonic() - began
            *others, texts = prefixes.branches(texts)
            for branch in others:
                self.run(branch, is_own=False, shared=shared, spent=spent)
        if worker.alive and worker.depth > depth:
            worker.leave(depth)
        return None

    def _verify(self, text: str, began: float, spent: float) -> None:
        call = calls.Verify(self._key, self._candidate(text), self._how.detailed)
        answer = self._worker.work(call, self._seconds - spent, is_last=True)
        self.rulings[text] = file_ruling(answer, spent + time.monotonic() - began)
