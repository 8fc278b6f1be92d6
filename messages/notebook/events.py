"""What happens in a notebook's run."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.events import Begin, Halted, ModelAsked, Opening, Revived, Word
from messages.kernel import CellRun, Confinement, Input


class Cell(Message):
    id: str
    type: Literal["code", "markdown", "raw"]
    source: str
    locked: bool = False


class Opened(Opening):
    task: str
    cells: tuple[Cell, ...]
    inputs: tuple[Input, ...] = ()
    confinement: Confinement
    folder: str
    """Where the files that the notebook makes are kept."""


class Deed(Message):
    """Something that only some roles may do, at some stages."""

    by: str


class Edited(Deed):
    kind: Literal["edited"] = "edited"
    cell: str
    source: str


class Inserted(Deed):
    kind: Literal["inserted"] = "inserted"
    cell: Cell
    after: str | None
    """None for the top."""


class Deleted(Deed):
    kind: Literal["deleted"] = "deleted"
    cell: str


class Ran(Deed):
    """The code cells from the first on, in a fresh kernel."""

    kind: Literal["ran"] = "ran"
    digest: str
    runs: dict[str, CellRun]
    files: tuple[str, ...] = ()


class Passed(Deed):
    """The role is content, and the notebook moves on to the next stage."""

    kind: Literal["passed"] = "passed"
    remark: str = ""


class Refused(Deed):
    kind: Literal["refused"] = "refused"
    reasons: str


Event = Annotated[
    Opened | Edited | Inserted | Deleted | Ran | Passed | Refused | ModelAsked | Halted | Revived,
    Field(discriminator="kind"),
]
Payload = Annotated[Begin | Word, Field(discriminator="kind")]
