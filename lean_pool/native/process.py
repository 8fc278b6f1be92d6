"""The worker's protocol: JSON lines in and out."""

import json
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lean_pool.backend.process import Kills, Process, WorkerLostError
from lean_pool.native.calls import AnswerT, Call, Json
from lean_pool.project.sandbox import Sandbox
from lean_pool.text.patcher import as_lean_reads
from messages.lean import Source, Workspace, split_plugin
from messages.pool import LeanError

# A Lean that was built without mimalloc spends a quarter of its time in glibc's allocator, which
# by default keeps only seven free blocks of each size at hand.
ENVIRONMENT = {"LEAN_NUM_THREADS": "1", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=4096"}


class SharedLossError(WorkerLostError):
    """Lean crashed or ran out of memory while it ran several requests, so none is to blame."""


def source_fields(source: Source) -> dict[str, Any]:
    """A source as the worker reads it."""
    workspace = source.workspace
    return {
        "path": source.path,
        "module": source.module,
        "text": as_lean_reads(source.text),
        "options": workspace.options,
        "dynlibs": workspace.dynlibs,
        "plugins": [split_plugin(plugin) for plugin in workspace.plugins],
    }


@dataclass(eq=False)
class Reply:
    lines: deque[Json] = field(default_factory=deque)
    """Those that have come and have not been used."""

    def _item(self) -> Json:
        """The outcome of a `Run`'s next candidate, once that has ended."""
        return self.lines[0].get("item", {}) if self.lines else {}

    @property
    def heartbeats(self) -> int | None:
        return self._item().get("heartbeats")

    @property
    def closed(self) -> bool:
        return self._item().get("goals") == []


class WorkerProcess(Process):
    """`label` ends its command line, so that `ps` tells a gate from a screen."""

    def __init__(self, workspace: Workspace, kills: Kills, label: str, sandbox: Sandbox) -> None:
        environment = workspace.environment | ENVIRONMENT
        command = (*sandbox.prefix(Path(workspace.folder)), *workspace.worker)
        super().__init__(command, workspace.folder, environment, kills, own_pipes=True, label=label)
        self._buffer = bytearray()
        self.running: dict[str, Reply] = {}
        """By id, the requests whose last line has not come."""
        self.before_waiting: Callable[[], None] | None = None
        """It may start more requests."""

    def _lose(self, why: str, *, timed_out: bool = False) -> WorkerLostError:
        lost = super()._lose(why, timed_out=timed_out)
        is_shared = self.before_waiting and len(self.running) > 1 and not timed_out
        self.running.clear()
        return SharedLossError(why) if is_shared else lost

    def _line(self, deadline: float, seconds: float) -> bytes:
        while (end := self._buffer.find(b"\n")) < 0:
            if not (chunk := self.read(deadline, seconds)):
                raise self.crashed()
            self._buffer += chunk
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line

    def start(self, call: Call[Any], *, background: bool = False, **more: object) -> Reply:
        """In the background, Lean answers it on a thread of its own and reads on meanwhile."""
        self.running[request := secrets.token_hex(8)] = Reply()
        self.write_call(call, id=request, background=background, **more)
        return self.running[request]

    def write_call(self, call: Call[Any], **fields: object) -> None:
        fields["op"] = type(call).__name__.lower()
        line = json.dumps(fields | vars(call), ensure_ascii=False)
        self.write(line.encode(errors="replace") + b"\n")

    def _receive(self, deadline: float, seconds: float) -> None:
        """Read a line, and add it to its reply."""
        line = json.loads(self._line(deadline, seconds))
        if reply := self.running.get(line["id"]):
            reply.lines.append(line)
            if "item" not in line:
                del self.running[line["id"]]

    def follow(self, reply: Reply, seconds: float) -> Iterator[Any]:
        """Yield each item of a reply, and then its result. `seconds` is for each of them."""
        while True:
            deadline = time.monotonic() + seconds
            while not reply.lines:
                if self.before_waiting:
                    self.before_waiting()
                self._receive(deadline, seconds)
            line = reply.lines.popleft()
            if "error" in line:
                raise LeanError(line["error"])
            if "item" not in line:
                yield line["result"]
                return
            yield line["item"]

    def stream(self, call: Call[Any], seconds: float) -> Iterator[Any]:
        return self.follow(self.start(call), seconds)

    def call(self, call: Call[AnswerT], seconds: float) -> AnswerT:
        return call.answer(next(self.stream(call, seconds)))
