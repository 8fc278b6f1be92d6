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


def tags_of(cells: Sequence[NotebookCell]) -> dict[int, tuple[str, ...]]:
    return {number: cell.tags for number, cell in enumerate(cells) if cell.tags}


class Opened(Opening):
    task: str
    cells: tuple[NotebookCell, ...]
    inputs: tuple[Input, ...] = ()
    cwd: str = "."
    confinement: Confinement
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
    files: tuple[str, ...] = ()
    widgets: dict[str, Any] = Field(default_factory=dict)


class Passed(Action):
    """The role is content, and the notebook moves on to the next stage."""

    kind: Literal["passed"] = "passed"
    remark: str = ""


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
