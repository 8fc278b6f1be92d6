"""The worker's protocol: JSON lines in and out."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any

from lean_pool.backend.process import Kills, Process
from lean_pool.native.calls import AnswerT, Call
from lean_pool.text.patcher import as_lean_reads
from messages.lean import Source, Workspace, split_plugin
from messages.pool import LeanError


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


class WorkerProcess(Process):
    """`label` ends its command line, so that `ps` tells a gate from a screen."""

    def __init__(
        self, workspace: Workspace, kills: Kills, label: str, wrapper: Sequence[str] = ()
    ) -> None:
        environment = workspace.environment | {"LEAN_NUM_THREADS": "1"}
        command = (*wrapper, *workspace.worker)
        super().__init__(command, workspace.folder, environment, kills, own_pipes=True, label=label)
        self._buffer = bytearray()

    def _line(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        while (end := self._buffer.find(b"\n")) < 0:
            if not (chunk := self.read(deadline, seconds)):
                raise self.crashed()
            self._buffer += chunk
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line

    def send(self, call: Call[Any]) -> str:
        """Returns the request's id. An answer that no one waits for is skipped."""
        request = {"op": type(call).__name__.lower(), "id": secrets.token_hex(8), **vars(call)}
        self.write(json.dumps(request, ensure_ascii=False).encode(errors="replace") + b"\n")
        return str(request["id"])

    def stream(self, call: Call[Any], seconds: float) -> Iterator[Any]:
        """Yield each item of the answer, and then its result. `seconds` is for each of them."""
        request = self.send(call)
        while True:
            answer = json.loads(self._line(seconds))
            if answer["id"] != request:
                continue
            if "error" in answer:
                raise LeanError(answer["error"])
            if "item" not in answer:
                yield answer["result"]
                return
            yield answer["item"]

    def call(self, call: Call[AnswerT], seconds: float) -> AnswerT:
        return call.answer(next(self.stream(call, seconds)))
