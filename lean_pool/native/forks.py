"""A worker that can fork, and the stack of its copies.

The latest copy takes the requests, while the one that it was made from waits for its end. Nothing
that a copy runs reaches those below it, and one that hangs or crashes is lost alone.
"""

import contextlib
import math
import os
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from actors.system.memory import private_bytes
from lean_pool.backend.process import Kills, WorkerLostError
from lean_pool.native import calls
from lean_pool.native.process import Reply, WorkerProcess
from lean_pool.project.sandbox import Sandbox
from messages.lean import Workspace
from messages.pool import LeanError

# A copy that its owner has not ended this long after its limit ends itself.
BACKSTOP_S = 5
FORKING_S = 60.0


@dataclass(eq=False)
class Copy:
    reply: Reply
    """To the `Fork` that made it: an item once it runs, and the last line once it has ended."""
    is_ending: bool = False


def _children(process: psutil.Process) -> list[psutil.Process]:
    """psutil reads every process of the machine for this, where Linux has a list."""
    lists = list(Path(f"/proc/{process.pid}/task").glob("*/children"))
    if not lists:
        return process.children()
    return [psutil.Process(int(pid)) for each in lists for pid in each.read_text().split()]


class ForkingWorker(WorkerProcess):
    def __init__(self, workspace: Workspace, kills: Kills, sandbox: Sandbox) -> None:
        super().__init__(workspace, kills, "files", sandbox)
        self._has_family = True
        self.can_fork = len(workspace.worker) == 1
        """An interpreted worker cannot."""
        self._copies: list[Copy] = []
        self._spare: Reply | None = None
        """A copy that has been asked for ahead, above the others."""
        self._is_between = False

    @property
    def depth(self) -> int:
        return sum(not copy.is_ending for copy in self._copies)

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

    @contextlib.contextmanager
    def _between_copies(self) -> Iterator[None]:
        """While it is not known which process reads, any fault ends them all."""
        was, self._is_between = self._is_between, True
        try:
            with self._kills.postponed():
                yield
        finally:
            self._is_between = was

    def _settle(self) -> None:
        """Wait until the copies that are ending have ended, and any spare one has begun."""
        with self._between_copies():
            while self._copies and self._copies[-1].is_ending:
                next(self.follow(self._copies.pop().reply, FORKING_S))
            if spare := self._spare:
                self._spare = None
                next(self.follow(spare, FORKING_S))
                self._copies.append(Copy(spare))

    def fork_ahead(self) -> None:
        """The next `fork` need not wait for the system."""
        if self.can_fork and not self._spare:
            self._spare = self.start(calls.Fork())

    def fork(self) -> None:
        self.fork_ahead()
        self._settle()

    def leave(self, depth: int) -> None:
        """End copies until only so many are left. It is then the latest of those that reads."""
        self._settle()
        while len(self._copies) > depth:
            self.write_call(calls.Exit())
            self._copies[-1].is_ending = True
            self._settle()

    def work(
        self, call: calls.Call[calls.AnswerT], seconds: float, *, is_last: bool = False
    ) -> calls.AnswerT:
        """In the latest copy, which ends after a call that `is_last`, or that it is lost in."""
        self._settle()
        reply, depth = self.start(call, seconds=math.ceil(seconds) + BACKSTOP_S), len(self._copies)
        try:
            return call.answer(next(self.follow(reply, seconds)))
        finally:
            if is_last and not self.can_fork:
                self.close()
            elif is_last and len(self._copies) == depth:
                self._copies[-1].is_ending = True

    def _lose(self, why: str, *, timed_out: bool = False) -> WorkerLostError:
        if self._copies and self.alive and not self._is_between:
            with contextlib.suppress(psutil.Error, OSError, LeanError):
                self._latest().kill()
                return self._lose_latest(why, timed_out=timed_out)
        self._copies, self._spare = [], None
        return super()._lose(why, timed_out=timed_out)

    def _lose_latest(self, why: str, *, timed_out: bool = False) -> WorkerLostError:
        self._copies[-1].is_ending = True
        self._settle()
        living = [copy.reply for copy in self._copies]
        self.running = {key: reply for key, reply in self.running.items() if reply in living}
        return WorkerLostError(why, timed_out=timed_out)

    def _receive(self, deadline: float, seconds: float) -> None:
        with contextlib.suppress(ValueError):  # What a copy was writing when it was ended.
            super()._receive(deadline, seconds)
        ended = next((c for c in self._copies if c.reply.lines and not c.is_ending), None)
        if not ended:
            return
        why = "Lean crashed"
        if os.WTERMSIG(ended.reply.lines[0]["result"]) in (signal.SIGKILL, signal.SIGTERM):
            self._kills.count += 1
            why = "Lean was killed, perhaps by a machine that ran out of memory"
        if ended is self._copies[-1] and not self._is_between:
            raise self._lose_latest(why)
        with self._between_copies():
            raise self._lose(why)
