"""What happens in a notebook's run."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import OptionDropped
from messages.events import Begin, Halted, ModelAsked, Opening, Revived, Summary
from messages.kernel import CellRun, Confinement, Input


class NotebookCell(Message):
    id: str
    type: Literal["code", "markdown", "raw"]
    source: str
    locked: bool = False
    deletable: bool = True
    tags: tuple[str, ...] = ()


class Surroundings(Message):
    """What the notebook would find outside the sandbox."""

    home: str = ""
    root: str = ""
    """The user's folder for which the working folder stands, if there is one."""
    notebook: str = ""
    """Its own name there."""
    variables: tuple[str, ...] = ()
    """Those that its code names, and that are set."""


class Flaw(Message):
    """What is wrong with a cell. `message` goes on from the cell's name."""

    cell: str
    kind: str
    message: str


class Step(Message):
    step: str = Field(min_length=1)
    reason: str = Field(min_length=1, description="Why the task needs it")


class Sandboxed(Message):
    """Where a notebook's code runs."""

    inputs: tuple[Input, ...] = ()
    cwd: str = "."
    confinement: Confinement
    surroundings: Surroundings = Surroundings()

    def execution(self, code: Sequence[NotebookCell]) -> dict[str, Any]:
        """The fields of an `Execute` that runs all of these cells."""
        place = {"inputs": self.inputs, "cwd": self.cwd, "confinement": self.confinement}
        tags = {number: cell.tags for number, cell in enumerate(code) if cell.tags}
        cells = tuple(cell.source for cell in code)
        return {"cells": cells, "tags": tags, "keep_going": True, "is_watched": True, **place}


class Opened(Opening, Sandboxed):
    task: str
    cells: tuple[NotebookCell, ...]
    folder: str
    """Where the files that the notebook makes are kept."""


class Action(Message):
    """Something that only some roles may do, at some stages."""

    by: str


class Edited(Action):
    kind: Literal["edited"] = "edited"
    cell: str
    source: str


class Inserted(Action):
    kind: Literal["inserted"] = "inserted"
    cell: NotebookCell
    after: str | None
    """None for the top."""


class Deleted(Action):
    kind: Literal["deleted"] = "deleted"
    cell: str


class Ran(Action):
    """The code cells from the first on, in a fresh kernel."""

    kind: Literal["ran"] = "ran"
    digest: str
    runs: dict[str, CellRun]
    flaws: tuple[Flaw, ...] = ()
    files: tuple[str, ...] = ()
    widgets: dict[str, Any] = Field(default_factory=dict)


class Passed(Action):
    """The role is content, and the notebook moves on to the next stage."""

    kind: Literal["passed"] = "passed"
    remark: str = ""
    plan: tuple[Step, ...] = ()


class Refused(Action):
    kind: Literal["refused"] = "refused"
    reasons: str


Event = Annotated[
    Opened
    | Edited
    | Inserted
    | Deleted
    | Ran
    | Passed
    | Refused
    | ModelAsked
    | OptionDropped
    | Halted
    | Revived,
    Field(discriminator="kind"),
]
Payload = Annotated[Begin | Summary, Field(discriminator="kind")]
