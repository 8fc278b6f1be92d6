"""What happens in an analyst's run."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from messages.analyst.tables import Description, ReadOptions
from messages.base import Message
from messages.chat import OptionDropped
from messages.events import Begin, Halted, ModelAsked, Opening, Revived, Summary
from messages.kernel import CellRun, Confinement, Input

Assessment = Literal["SUCCESS", "NEEDS_REFINEMENT", "FAILED"]


class Opened(Opening):
    question: str
    inputs: tuple[Input, ...]
    confinement: Confinement
    spelling: ReadOptions = ReadOptions()


class Described(Message):
    kind: Literal["described"] = "described"
    files: tuple[Description, ...]
    """Those that bear on the question."""
    left_out: tuple[str, ...] = ()
    """A sentence for each of the others."""


class Planned(Message):
    kind: Literal["planned"] = "planned"
    steps: tuple[str, ...]


class Coded(Message):
    kind: Literal["coded"] = "coded"
    code: str


class Executed(Message):
    kind: Literal["executed"] = "executed"
    run: CellRun
    answer: JsonValue = None
    is_set: bool = False
    """The code set `answer`, if only to None."""


class Hinted(Message):
    kind: Literal["hinted"] = "hinted"
    hint: str


class Judged(Message):
    kind: Literal["judged"] = "judged"
    verdict: Assessment
    reason: str = ""


class Confirmed(Message):
    """What came of running the code again, as it is and on altered data."""

    kind: Literal["confirmed"] = "confirmed"
    fault: str | None = None
    moved: bool = False
    """The answer changed with the data. If not, it was traced to the data in the code."""
    no_data: bool = False


class Routed(Message):
    kind: Literal["routed"] = "routed"
    back_to: int | None = None
    """The step that was wrong, from 1. Without one, a step is added."""
    reason: str = ""


class Stated(Message):
    kind: Literal["stated"] = "stated"
    sentence: str
    """Empty if the model's did not agree with the value."""


Event = Annotated[
    Opened | Described | Planned | Coded | Executed | Hinted | Judged | Confirmed | Routed | Stated
    | ModelAsked | OptionDropped
    | Halted | Revived,
    Field(discriminator="kind"),
]  # fmt: skip
Payload = Annotated[Begin | Summary, Field(discriminator="kind")]
