"""Puts an execution together from the relay's lines. The code could forge any of them."""

import base64
import json
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from messages.kernel import CellRun, Execute, Execution

MAX_FILES = 1000


class LimitError(Exception):
    """Its text completes "The code …"."""


class KilledError(LimitError):
    """The kernel or the relay was ended from outside, which may say nothing about the code."""

    def __init__(self) -> None:
        super().__init__("ended the kernel")


class Stream(BaseModel):
    output_type: Literal["stream"]
    name: Literal["stdout", "stderr"]
    text: str


class Display(BaseModel):
    output_type: Literal["display_data", "execute_result"]
    data: dict[str, Any]
    metadata: dict[str, Any]


class Error(BaseModel):
    output_type: Literal["error"]
    ename: str
    evalue: str
    traceback: list[str]


OUTPUT: TypeAdapter[Stream | Display | Error] = TypeAdapter(Stream | Display | Error)


class Transcript:
    def __init__(self, request: Execute) -> None:
        self._request = request
        self._cells: list[CellRun] = []
        self._outputs: list[dict[str, Any]] = []
        self._files: dict[str, None] = {}
        self._widgets: dict[str, Any] = {}
        self._bytes, self._file_bytes = Counter[str](), 0
        self._cell_began = 0.0
        self.is_ready = self.is_over = self.was_killed = False
        if request.keep_in:
            shutil.rmtree(request.keep_in, ignore_errors=True)

    def take(self, line: bytes) -> None:
        try:
            # Python can print half of a surrogate pair, which no log could hold.
            said = json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")
            self._take(json.loads(said), len(said))
        except (ValueError, LookupError, TypeError, RecursionError, OSError) as error:
            raise LimitError("disturbed the kernel's channel") from error

    def _take(self, said: dict[str, Any], size: int) -> None:
        match said["kind"]:
            case "ready":
                self.is_ready, self._cell_began = True, time.monotonic()
            case "output":
                self._count("output", size)
                self._add(said["output"])
            case "died":
                raise KilledError if said["was_killed"] else LimitError("ended the kernel")
            case "done":
                self._count("done", size)
                self._replace(said["outputs"])
                self._close(said["status"], said["notes"])
            case "revised":
                self._count("revised", size)
                self._replace(said["outputs"])
                revised = {"outputs": tuple(self._outputs)}
                self._cells[said["cell"]] = self._cells[said["cell"]].model_copy(update=revised)
            case "widgets":
                self._count("revised", size)
                self._widgets = dict(said["state"])
            case "file":
                self._keep(Path(said["name"]), base64.b64decode(said["data"]))
            case "end":
                self.is_over = True

    def _count(self, kind: str, size: int) -> None:
        """An output is sent more than once, so each kind of line has the limit to itself."""
        self._bytes[kind] += size
        if self._bytes[kind] > (most := self._request.limits.code_output_mb) * 2**20:
            raise LimitError(f"gave more than {most:g} MB of output")

    def _replace(self, outputs: list[Any]) -> None:
        self._outputs = []
        for output in outputs:
            self._add(output)

    def _add(self, said: Any) -> None:
        output = OUTPUT.validate_python(said).model_dump()
        last = self._outputs[-1] if self._outputs else {}
        if output["output_type"] == "stream" and last.get("name") == output["name"]:
            last["text"] += output["text"]
        else:
            self._outputs.append(output)

    def _close(self, status: Any, notes: Iterable[Any] = ()) -> None:
        noted = defaultdict[str, list[str]](list)
        for kind, text in notes:
            noted[kind].append(text[:300])
        unreached = [host for host in noted["unreached"] if host not in noted["reached"]]
        if len(self._cells) < len(self._request.cells):
            began, self._cell_began = self._cell_began, time.monotonic()
            seconds = round(self._cell_began - began, 3)
            self._cells.append(
                CellRun(
                    status=status,
                    seconds=seconds,
                    outputs=tuple(self._outputs),
                    failed_command=next(iter(noted["failed"]), ""),
                    swallowed=next(iter(noted["shown"] if status == "ok" else ()), ""),
                    sought=tuple(noted["sought"]),
                    unreached=next(iter(unreached), ""),
                )
            )
        self._outputs = []

    def _keep(self, name: Path, data: bytes) -> None:
        self._file_bytes += len(data)
        if not self._request.keep_in or name.is_absolute() or ".." in name.parts:
            raise ValueError(name)
        full = len(self._files) >= MAX_FILES and str(name) not in self._files
        if full or self._file_bytes > self._request.limits.code_disk_mb << 20:
            self.is_over = True
        elif not any(part.startswith(".") or part == "__pycache__" for part in name.parts):
            path = Path(self._request.keep_in, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
            self._files[str(name)] = None

    def fail(self, why: str) -> None:
        text = f"The code {why}, and was stopped."
        error = Error(output_type="error", ename="KernelStopped", evalue=text, traceback=[text])
        self._outputs.append(error.model_dump())
        self._close("error")

    def execution(self, seconds: float, fault: str | None = None) -> Execution:
        rest = (CellRun(),) * (len(self._request.cells) - len(self._cells))
        cells = (*self._cells, *rest)
        return Execution(
            cells=cells,
            files=tuple(self._files),
            seconds=seconds,
            widgets=self._widgets,
            fault=fault,
        )
