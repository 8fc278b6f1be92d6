"""One worker process: JSON lines in and out, under limits that are watched from outside."""

import contextlib
import json
import os
import secrets
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import psutil

from lean_pool.text.patcher import as_lean_reads
from messages.lean import Source, Workspace
from messages.pool import LeanError

POLL_S = 0.1


class WorkerLostError(LeanError):
    """The process crashed, or was ended for passing a limit."""

    def __init__(self, message: str, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


@dataclass
class Kills:
    """Counts the processes that were ended from outside, which says nothing about a candidate."""

    count: int = 0


def wire(source: Source) -> dict[str, Any]:
    """A source as the worker reads it."""
    workspace = source.workspace
    return {
        "path": source.path,
        "module": source.module,
        "text": as_lean_reads(source.text),
        "options": workspace.options,
        "dynlibs": workspace.dynlibs,
        "plugins": workspace.plugins,
    }


class Process:
    """`label` ends its command line, so that `ps` tells a gate from a screen."""

    def __init__(
        self, workspace: Workspace, kills: Kills, label: str = "screen", wrapper: Sequence[str] = ()
    ) -> None:
        self._kills = kills
        self.memory_mb = 6144
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the process
        self._buffer = bytearray()
        try:
            self._child = subprocess.Popen(
                [*wrapper, *workspace.worker, label],
                cwd=workspace.folder,
                env=workspace.environment | {"LEAN_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
            )
        except OSError as error:
            self._errors.close()
            raise LeanError(f"the worker cannot be started: {error}") from error

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def private_mb(self) -> float:
        """Resident memory, without the mapped library files that all workers share."""
        try:
            parent = psutil.Process(self._child.pid)
            family = [parent, *parent.children(True)] if parent.name() == "bwrap" else [parent]
            usage = [member.memory_info() for member in family]
        except psutil.Error:
            return 0.0
        return float(sum(used.rss - getattr(used, "shared", 0) for used in usage)) / 2**20

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        for stream in (self._child.stdin, self._child.stdout, self._errors):
            with contextlib.suppress(OSError):
                if stream:
                    stream.close()

    def _lose(self, why: str, *, timed_out: bool = False) -> WorkerLostError:
        self.close()
        return WorkerLostError(why, timed_out=timed_out)

    def _crashed(self) -> WorkerLostError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            if -self._child.wait(1) in (signal.SIGKILL, signal.SIGTERM):
                self._kills.count += 1
                return self._lose("Lean was killed, perhaps by a machine that ran out of memory")
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
        last = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return self._lose(f"Lean crashed: {last}" if last else "Lean crashed")

    def _line(self, seconds: float) -> bytes:
        assert self._child.stdout
        deadline = time.monotonic() + seconds
        while (end := self._buffer.find(b"\n")) < 0:
            if select.select([self._child.stdout], [], [], POLL_S)[0]:
                chunk = os.read(self._child.stdout.fileno(), 1 << 20)
                if not chunk:
                    raise self._crashed()
                self._buffer += chunk
            elif self.private_mb() > self.memory_mb:
                raise self._lose(f"Lean passed its memory limit of {self.memory_mb} MB")
            if time.monotonic() > deadline and b"\n" not in self._buffer:
                raise self._lose(f"Lean did not answer in {seconds:.0f} s", timed_out=True)
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line

    def stream(self, op: str, seconds: float, **fields: Any) -> Iterator[Any]:
        """Yield each item of the answer, and then its result. `seconds` is for each of them."""
        assert self._child.stdin
        if self._errors.closed:
            raise WorkerLostError("Lean is no longer running")
        # Only a line with this id is an answer, whatever else may be printed.
        nonce = secrets.token_hex(8)
        request = json.dumps({"op": op, "id": nonce, **fields}, ensure_ascii=False)
        try:
            self._child.stdin.write(request.encode(errors="replace") + b"\n")
            self._child.stdin.flush()
        except OSError:
            raise self._crashed() from None
        while True:
            line = self._line(seconds)
            if nonce.encode() not in line:
                continue
            answer = json.loads(line[line.find(b"{") :])
            if "error" in answer:
                raise LeanError(answer["error"])
            if "item" not in answer:
                yield answer["result"]
                return
            yield answer["item"]

    def call(self, op: str, seconds: float, **fields: Any) -> Any:
        return next(self.stream(op, seconds, **fields))
