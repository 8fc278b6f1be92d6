"""A worker that runs each whole file in a copy of itself.

The worker only ever loads imports. A copy of it reads the original, and a copy of that one runs
one candidate and ends. So no candidate can influence another's verdict, and one that hangs or
crashes costs no new import. An interpreted worker cannot copy itself, and is started anew instead.
"""

import contextlib
import math
import os
import signal
import time
from pathlib import Path

import psutil

from actors.system.memory import private_bytes
from lean_pool.backend.gate import lost_ruling
from lean_pool.backend.process import Kills, WorkerLostError
from lean_pool.backend.residents import Stamps
from lean_pool.backend.screen import LIBRARY_SEARCH, WARM_UP, WARM_UP_S
from lean_pool.native import calls
from lean_pool.native.process import Reply, WorkerProcess, source_fields
from lean_pool.native.workers import OPEN_SECONDS
from lean_pool.project.sandbox import Sandbox
from lean_pool.text.header import header_of
from messages.lean import Source
from messages.pool import LeanError, Survey

# A copy that its owner has not ended this long after its limit ends itself.
BACKSTOP_S = 5
LEAVING_S = 30.0


class ForkingWorker(WorkerProcess):
    """One process takes the requests at a time: the latest copy."""

    def __init__(self, source: Source, kills: Kills, sandbox: Sandbox) -> None:
        super().__init__(source.workspace, kills, "files", sandbox.with_source(source))
        self._has_family = True
        self._can_fork = len(source.workspace.worker) == 1
        self._header = source.model_copy(update={"text": header_of(source.text)})
        self._copies: list[Reply] = []
        """The reply to each `Fork` whose copy lives. It gets its last line when that has ended."""
        self._imports: Stamps | None = None
        self._is_warm = self._is_leaving = False
        self._original: tuple[str, Survey] | None = None

    def is_stale(self) -> bool:
        return self._imports is not None and self._imports.changed()

    def held(self) -> frozenset[str]:
        return frozenset(self._original[:1] if self._original and self.alive else ())

    def _latest(self) -> psutil.Process:
        process = psutil.Process(self._child.pid)
        while children := _children(process):
            process = children[0]
        return process

    def private_mb(self) -> float:
        """A copy counts what it shares with the others too."""
        try:
            return private_bytes(self._latest()) / 2**20
        except (psutil.Error, OSError):
            return 0.0

    def _fork(self, seconds: float) -> None:
        if self._can_fork:
            reply = self.start(calls.Fork(math.ceil(seconds) + BACKSTOP_S))
            self._is_leaving = True
            next(self.follow(reply, LEAVING_S))
            self._is_leaving = False
            self._copies.append(reply)

    def _await_end(self) -> None:
        """Of the latest copy. If that goes wrong, the whole worker is ended."""
        self._is_leaving = True
        next(self.follow(self._copies.pop(), LEAVING_S))
        self._is_leaving = False
        self._original = self._original if self._copies else None

    def _lose(self, why: str, *, timed_out: bool = False) -> WorkerLostError:
        if self._copies and self.alive and not self._is_leaving:
            with contextlib.suppress(psutil.Error, OSError, LeanError), self._kills.postponed():
                self._latest().kill()
                self._await_end()
                self._forget_unanswered()
                return WorkerLostError(why, timed_out=timed_out)
        self._copies, self._original = [], None
        return super()._lose(why, timed_out=timed_out)

    def _forget_unanswered(self) -> None:
        self.running = {key: each for key, each in self.running.items() if each in self._copies}

    def _receive(self, deadline: float, seconds: float) -> None:
        with contextlib.suppress(ValueError):  # What a copy was writing when it was ended.
            super()._receive(deadline, seconds)
        if not (ended := next((each for each in self._copies if each.lines), None)):
            return
        why = "Lean crashed"
        if os.WTERMSIG(ended.lines[0]["result"]) in (signal.SIGKILL, signal.SIGTERM):
            self._kills.count += 1
            why = "Lean was killed, perhaps by a machine that ran out of memory"
        if ended is not self._copies[-1]:
            self._is_leaving = True
            raise self._lose(why)
        self._await_end()
        self._forget_unanswered()
        raise WorkerLostError(why)

    def _leave_original(self) -> None:
        if self._copies:
            self.write_call(calls.Exit())
            self._await_end()
        self._original = None

    def _open(self, key: str, source: Source, seconds: float) -> Survey:
        began = time.monotonic()
        found = self.call(calls.Open(key, source_fields(source), None, None), seconds)
        return Survey(**found, seconds=time.monotonic() - began)

    def _prepare(self, candidate: str) -> None:
        """Load the imports, and the index of `exact?` once a candidate needs that."""
        if self._imports is None:
            self._open("", self._header, OPEN_SECONDS)
            files = self.call(calls.Imports(""), OPEN_SECONDS)["files"]
            self._imports = Stamps(map(Path, files))
        if not self._is_warm and LIBRARY_SEARCH.search(candidate):
            self._leave_original()
            text = f"{self._header.text}\nexample : True := by\n  {WARM_UP}\n  trivial"
            self._open("", self._header.model_copy(update={"text": text}), WARM_UP_S)
            self._is_warm = True

    def open_original(self, original: Source, candidate: str = "") -> Survey:
        self._prepare(candidate)
        if not self._original or self._original[0] != original.digest():
            self._leave_original()
            self._fork(OPEN_SECONDS)
            try:
                survey = self._open("original", original, OPEN_SECONDS)
            finally:
                if self._copies:
                    self.call(calls.Stay(), LEAVING_S)
            self._original = original.digest(), survey
        return self._original[1]

    def verify(self, call: calls.Verify, seconds: float) -> calls.Json:
        """Against the original that is open."""
        self._fork(seconds)
        depth = len(self._copies)
        try:
            answer = self.call(call, seconds)
        except LeanError as error:
            answer = {"faults": [{"message": str(error), "cause": lost_ruling(error).cause}]}
        if not self._can_fork:
            self.close()
        elif len(self._copies) == depth:
            self._await_end()
        return answer


def _children(process: psutil.Process) -> list[psutil.Process]:
    """psutil reads every process of the machine for this, where Linux has a list."""
    lists = list(Path(f"/proc/{process.pid}/task").glob("*/children"))
    if not lists:
        return process.children()
    return [psutil.Process(int(pid)) for each in lists for pid in each.read_text().split()]
