"""Two ways to have Lean elaborate a text: a `lean --json` of its own, or Lean's server."""

import contextlib
import json
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lean_pool.backend.process import Kills, Process, WorkerLostError
from lean_pool.project.sandbox import Sandbox
from lean_pool.text.commands import up_to_exit
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import Patched, as_lean_reads
from messages.lean import Source
from messages.pool import LeanError
from messages.settings import MEMORY_MB

# Each is passed only where the toolchain has it. With the first, messages come in order.
OWN_OPTIONS = {"Elab.async": "false", "maxErrors": "0"}
SERVER_OPTIONS = {"server.reportDelayMs": "0", "warn.sorry": "false"}
SILENCE = "Lean did not get to the end of the file"
SEVERITIES = {1: "error", 2: "warning"}
CONTENT_LENGTH = re.compile(rb"Content-Length: (\d+)\r\n(?:[^\r\n]+\r\n)*\r\n")


@dataclass(frozen=True)
class Diagnostic:
    """One of Lean's messages. `offset` counts code points."""

    offset: int
    severity: str
    text: str

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


@dataclass(frozen=True)
class Answer:
    messages: list[Diagnostic]
    complete: bool
    """Lean got to the end of the text. Without that, the lack of an error means nothing."""

    def within(self, span: tuple[int, int]) -> list[Diagnostic]:
        return [message for message in self.messages if span[0] <= message.offset < span[1]]

    def printed(self, span: tuple[int, int]) -> str:
        """What a query printed: nothing, if it failed."""
        return "\n".join(m.text for m in self.within(span) if m.severity == "information")

    @property
    def errors(self) -> list[Diagnostic]:
        return [message for message in self.messages if message.is_error]


def _ended(text: str) -> tuple[str, str]:
    """The text with a last command that proves it was read to the end, and what that prints."""
    mark = secrets.token_hex(8)
    return f'{text}\n#print "{mark}"\n', mark


def _answer(messages: list[Diagnostic], mark: str) -> Answer:
    others = [message for message in messages if message.text.strip() != mark]
    return Answer(others, len(others) < len(messages))


def _objects(output: bytes) -> Iterator[Any]:
    """A program that the file started may have printed between Lean's lines, or before one."""
    for line in output.decode(errors="replace").split("\n"):
        for start in re.finditer(r'\{"', line) if '"severity"' in line else ():
            with contextlib.suppress(ValueError):
                found = json.loads(line[start.start() :])
                if {"pos", "data", "severity"} <= found.keys():
                    yield found
                    break


class LeanRunner:
    """Starts `lean` as the file's project would, inside `sandbox`. Each text gets a new process."""

    is_resident = False

    def __init__(self, source: Source, kills: Kills, sandbox: Sandbox | None = None) -> None:
        self.source, self.kills, self.sandbox = source, kills, sandbox or Sandbox()
        self.memory_mb = MEMORY_MB

    def start(self, tool: str, *arguments: str, **variables: str) -> Process:
        workspace = self.source.workspace
        prefix = self.sandbox.prefix(Path(workspace.folder))
        command = (*prefix, f"{workspace.toolchain.root}/bin/{tool}", *arguments)
        process = Process(command, workspace.folder, workspace.environment | variables, self.kills)
        process.memory_mb = self.memory_mb
        return process

    def flags(self, own: dict[str, str]) -> list[str]:
        workspace = self.source.workspace
        usable = {name: value for name, value in own.items() if name not in workspace.lacks}
        return [
            *(f"-D{name}={value}" for name, value in (dict(workspace.options) | usable).items()),
            *(f"--load-dynlib={path}" for path in workspace.dynlibs),
            *(f"--plugin={plugin}" for plugin in workspace.plugins),
        ]

    def output(self, process: Process, given: str, seconds: float) -> tuple[int, bytes, str]:
        """Its exit status, 0 or 1, its stdout, and the last line of its stderr."""
        with contextlib.closing(process):
            deadline, chunks = time.monotonic() + seconds, []
            process.write(given.encode(errors="replace"), last=True)
            while chunk := process.read(deadline, seconds):
                chunks.append(chunk)
            if (status := process.status()) not in (0, 1):
                raise process.crashed()
            return status, b"".join(chunks), process.last_words()

    def elaborate(self, text: str, seconds: float, *arguments: str) -> Answer:
        text, mark = _ended(text)
        path = Path(self.source.path)
        # With the file's name, `include_str` finds its neighbours.
        named = (f"--root={path.parent}", str(path)) if path.is_absolute() and path.exists() else ()
        given = (*self.flags(OWN_OPTIONS), *self.source.workspace.arguments, *arguments)
        flags = ("--json", "-j1", *given, "--stdin", *named)
        status, output, last_words = self.output(self.start("lean", *flags), text, seconds)
        lines = Lines(text)
        messages = [
            Diagnostic(lines.offset(m["pos"]["line"], m["pos"]["column"]), m["severity"], m["data"])
            for m in _objects(output)
        ]
        if status and not any(message.is_error for message in messages):
            why = last_words or output.decode(errors="replace").strip()[-300:]
            messages.append(Diagnostic(0, "error", why or "Lean failed without a message"))
        return _answer(messages, mark)

    def errors(self, text: str, seconds: float) -> list[Diagnostic]:
        """Raises LeanError unless Lean got to the end of the text."""
        answer = self.elaborate(text, seconds)
        if not answer.complete:
            raise LeanError(answer.errors[0].text if answer.errors else SILENCE)
        return answer.errors

    def new_errors(self, patched: Patched, seconds: float) -> list[tuple[int, str]]:
        """Those that the source does not have, each with its offset in bytes."""

        def errors_of(text: str) -> list[tuple[int, str]]:
            found = self.errors(text, seconds)
            return [
                (len(text[: each.offset].encode(errors="replace")), each.text) for each in found
            ]

        found = errors_of(patched.text)
        if all(patched.original_offset(offset) is None for offset, _ in found):
            return found
        old = {offset for offset, _ in errors_of(up_to_exit(as_lean_reads(self.source.text)))}
        return [each for each in found if patched.original_offset(each[0]) not in old]

    def private_mb(self) -> float:
        return 0.0

    def close(self) -> None:
        """It keeps no process."""


class Server(LeanRunner):
    """The file worker of Lean's server, for texts that all have the same header.

    It loads the imports once, and elaborates each text only from its first changed command.
    """

    is_resident = True

    def __init__(self, source: Source, kills: Kills, sandbox: Sandbox | None = None) -> None:
        super().__init__(source, kills, sandbox)
        self._process: Process | None = None
        self._uri = Path(source.workspace.folder, source.path).absolute().as_uri()
        self._version = 0
        self._buffer = bytearray()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.alive

    def _send(self, method: str, params: dict[str, Any], **fields: int) -> None:
        assert self._process
        body = {"jsonrpc": "2.0", "method": method, "params": params, **fields}
        data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        self._process.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))

    def _receive(self, deadline: float, seconds: float) -> bytes:
        assert self._process
        while True:
            if found := CONTENT_LENGTH.search(self._buffer):
                start, end = found.end(), found.end() + int(found[1])
                if len(self._buffer) >= end:
                    body = bytes(self._buffer[start:end])
                    del self._buffer[:end]
                    return body
            if not (chunk := self._process.read(deadline, seconds)):
                raise self._process.crashed()
            self._buffer += chunk

    def _show(self, text: str) -> None:
        self._version += 1
        document = {"uri": self._uri, "version": self._version}
        if self.is_running:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send("textDocument/didChange", change)
        else:
            self.close()
            flags = ("--worker", "-j2", *self.flags(OWN_OPTIONS | SERVER_OPTIONS), self._uri)
            # With no Lake to ask, it takes the search path and the options that it is given.
            self._process = self.start("lean", *flags, LAKE="/nonexistent")
            self._send("initialize", {"capabilities": {}}, id=0)
            opened = {"textDocument": document | {"languageId": "lean4", "text": text}}
            self._send("textDocument/didOpen", opened | {"dependencyBuildMode": "never"})
        self._send("textDocument/waitForDiagnostics", document, id=self._version)

    def _ends_waiting(self, body: bytes) -> bool:
        is_reply = len(body) < 300 and b'"method"' not in body
        return is_reply and re.search(rb'"id":\s*%d\b' % self._version, body) is not None

    def elaborate(self, text: str, seconds: float, *arguments: str) -> Answer:
        text, mark = _ended(text)
        self._show(text)
        assert self._process
        self._process.memory_mb = self.memory_mb
        deadline, latest = time.monotonic() + seconds, b""
        while mark.encode() not in latest:
            body = self._receive(deadline, seconds)
            if b'"textDocument/publishDiagnostics"' in body:
                latest = body
            elif self._ends_waiting(body):
                break
        try:
            published = json.loads(latest)["params"] if latest else {}
        except ValueError as error:
            self.close()
            raise WorkerLostError("something else wrote into the server's answers") from error
        lines = Lines(text)
        messages = [
            Diagnostic(
                lines.lsp_offset(each["range"]["start"]),
                SEVERITIES.get(each.get("severity"), "information"),
                each["message"],
            )
            for each in published.get("diagnostics", ())
            if published.get("version") == self._version
        ]
        return _answer(messages, mark)

    def private_mb(self) -> float:
        return self._process.private_mb() if self._process else 0.0

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None
        self._buffer.clear()
