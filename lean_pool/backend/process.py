"""One Lean process, under limits of time and memory that are watched from outside."""

import contextlib
import math
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import psutil

from actors.system.deadline import check_deadline
from actors.system.memory import private_bytes
from actors.system.programs import kill_with_children
from messages.pool import LeanError
from messages.settings import MEMORY_MB

POLL_S = 0.1


class WorkerLostError(LeanError):
    """The process crashed, or was ended for passing a limit."""

    def __init__(self, message: str, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class RequestCancelledError(Exception):
    """It is no LeanError, so that nothing takes it for a verdict and tries something else."""


@dataclass
class Kills:
    """Counts the processes that were ended from outside, which says nothing about a candidate."""

    count: int = 0
    due_at: float = math.inf
    """Once a request is cancelled, when to end a process that is still working on it."""

    @contextlib.contextmanager
    def postponed(self) -> Iterator[None]:
        """For clearing up after a request that may have been cancelled."""
        due_at, self.due_at = self.due_at, math.inf
        try:
            yield
        finally:
            self.due_at = min(self.due_at, due_at)


class Process:
    """It is written to and read from through stdin and stdout.

    With `own_pipes`, it gets two other pipes instead, whose paths are added to its command.
    A `build` starts other programs, whose memory counts, and its stderr is read with its stdout.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        kills: Kills,
        *,
        own_pipes: bool = False,
        is_build: bool = False,
        label: str = "",
    ) -> None:
        if time.monotonic() > kills.due_at:
            raise RequestCancelledError
        self._kills = kills
        self.memory_mb = MEMORY_MB
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        self._is_sandboxed = os.path.basename(command[0]) == "bwrap"  # noqa: PTH119
        self._has_family = self._is_sandboxed or is_build
        (reads, own_writes), (own_reads, writes) = os.pipe(), os.pipe()
        self._input, self._output = os.fdopen(own_writes, "wb"), os.fdopen(own_reads, "rb", 0)
        paths = [f"/dev/fd/{reads}", f"/dev/fd/{writes}", label] if own_pipes else []
        try:
            self._child = subprocess.Popen(
                [*command, *paths],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL if own_pipes else reads,
                stdout=subprocess.DEVNULL if own_pipes else writes,
                stderr=writes if is_build else self._errors,
                pass_fds=(reads, writes) if own_pipes else (),
            )
        except OSError as error:
            self._close_streams()
            raise LeanError(f"Lean cannot be started: {error}") from error
        finally:
            os.close(reads)
            os.close(writes)

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def private_mb(self) -> float:
        """Resident memory, without the mapped library files that all Lean processes share."""
        try:
            parent = psutil.Process(self._child.pid)
            family = [parent, *parent.children(True)] if self._has_family else [parent]
            return sum(map(private_bytes, family)) / 2**20
        except psutil.Error:
            return 0.0

    def _close_streams(self) -> None:
        for stream in (self._input, self._output, self._errors):
            with contextlib.suppress(OSError):
                stream.close()

    def close(self) -> None:
        if self._has_family:
            kill_with_children(self._child)
        self._child.kill()
        self._child.wait()
        self._close_streams()

    def _lose(self, why: str, *, timed_out: bool = False) -> WorkerLostError:
        self.close()
        return WorkerLostError(why, timed_out=timed_out)

    def last_words(self) -> str:
        """The last line of its stderr."""
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
        return self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]

    def crashed(self) -> WorkerLostError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = self._child.wait(1)
            # bubblewrap passes a signal on as a shell does.
            if (status - 128 if self._is_sandboxed and status > 0 else -status) in (
                signal.SIGKILL,
                signal.SIGTERM,
            ):
                self._kills.count += 1
                return self._lose("Lean was killed, perhaps by a machine that ran out of memory")
        last = self.last_words()
        return self._lose(f"Lean crashed: {last}" if last else "Lean crashed")

    def write(self, data: bytes, *, last: bool = False) -> None:
        if self._errors.closed:
            raise WorkerLostError("Lean is no longer running")
        try:
            self._input.write(data)
            self._input.flush()
            if last:
                self._input.close()
        except OSError:
            raise self.crashed() from None

    def read(self, deadline: float, seconds: float) -> bytes:
        """Its next output, or nothing once it has ended. `seconds` is only for the error."""
        while time.monotonic() < deadline:
            check_deadline()
            if time.monotonic() > self._kills.due_at:
                raise self._lose("the request was cancelled", timed_out=True)
            if select.select([self._output], [], [], POLL_S)[0]:
                return os.read(self._output.fileno(), 1 << 20)
            # A program that it started may still hold the pipe.
            if not self.alive and not select.select([self._output], [], [], 0)[0]:
                return b""
            if self.private_mb() > self.memory_mb:
                raise self._lose(f"Lean passed its memory limit of {self.memory_mb} MB")
        raise self._lose(f"Lean did not answer in {round(seconds, 1):g} s", timed_out=True)

    def status(self) -> int:
        """Once its output has ended."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._child.wait(30)
        raise self.crashed()
