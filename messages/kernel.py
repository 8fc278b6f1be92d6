"""Requests to the kernel pool, and its answers. This is the only way that agents run code."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from pydantic import Field

from messages.base import Message
from messages.settings import Limits


class Input(Message):
    """A file that the code finds under `name` in its working folder."""

    name: str
    path: str
    """With none, it is an empty folder."""
    copied: bool = False
    """The code gets a copy that it may change, rather than the file, read-only."""


def without_journals(inputs: Sequence[Input]) -> list[Input]:
    """SQLite keeps two files beside an open database. They are part of it."""
    journals = {f"{each.path}-{end}" for each in inputs for end in ("wal", "shm")}
    return [each for each in inputs if each.path not in journals]


class Confinement(Message):
    """Only the user's own command sets this: no settings file can."""

    python: str
    network: bool = False
    unsafe: bool = False


class Execute(Message):
    """Run cells, from the first, in a fresh kernel."""

    cells: tuple[str, ...]
    tags: dict[int, tuple[str, ...]] = Field(default_factory=dict)
    """By a cell's place. They mean what they do in Jupyter."""
    inputs: tuple[Input, ...] = ()
    cwd: str = "."
    """Where the code starts, among the inputs."""
    confinement: Confinement
    limits: Limits = Limits()
    seconds: float | None = None
    """What the run has left, if that is less than the limit."""
    keep_going: bool = False
    """Past a cell that raises."""
    keep_in: str | None = None
    """A folder for the files that the code makes."""
    is_watched: bool = False
    """Whether to fill in a `CellRun`'s fields from `failed_command` on."""


class CellRun(Message):
    status: Literal["ok", "error", "not_run", "skipped"] = "not_run"
    """As the kernel replied. An error among the outputs may be one that the code only shows."""
    seconds: float = 0.0
    outputs: tuple[dict[str, Any], ...] = ()
    """In nbformat's form."""
    failed_command: str = ""
    """The first shell command (`!…`) that failed, which does not stop a cell."""
    swallowed: str = ""
    """The first error that was shown but did not stop it, as in a widget."""
    sought: tuple[str, ...] = ()
    """Patterns for the files that it listed, or looked for in vain."""
    unreached: str = ""
    """The first host to which it could not connect."""

    @property
    def error(self) -> dict[str, Any] | None:
        errors = (each for each in self.outputs[::-1] if each["output_type"] == "error")
        return next(errors, None) if self.status == "error" else None


class Execution(Message):
    cells: tuple[CellRun, ...]
    """One for each cell. A limit, or a kernel's death, is an error of the cell that it hit."""
    files: tuple[str, ...] = ()
    seconds: float = 0.0
    widgets: dict[str, Any] = Field(default_factory=dict)
    """Their state, for the notebook's metadata."""
    fault: str | None = None
    """Why no kernel started."""

    @property
    def is_clean(self) -> bool:
        return not self.fault and all(cell.status in ("ok", "skipped") for cell in self.cells)


class Kernels(Protocol):
    async def execute(self, request: Execute) -> Execution: ...
