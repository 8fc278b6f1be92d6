"""What happens in an analyst's run."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from messages.analyst.tables import Description, ReadOptions
from messages.base import Message
from messages.chat import OptionDropped, Usage
from messages.events import Begin, Halted, ModelAsked, Opening, Revived, Summary
from messages.kernel import CellRun, Confinement, Input

Assessment = Literal["SUCCESS", "NEEDS_REFINEMENT", "FAILED"]


class Earlier(Message):
    """A question that this one goes on from."""

    question: str
    code: str
    answer: JsonValue = None


class Described(Message):
    kind: Literal["described"] = "described"
    files: tuple[Description, ...]
    left_out: tuple[str, ...] = ()
    """A sentence for each that cannot be read."""

    @property
    def is_current(self) -> bool:
        """An earlier release's way of loading cannot be run, so its files are described anew."""
        has_sources = all("source" in table.loading for file in self.files for table in file.tables)
        return has_sources and all(file.documents or not file.excerpt for file in self.files)


class Opened(Opening):
    question: str
    inputs: tuple[Input, ...]
    confinement: Confinement
    spelling: ReadOptions = ReadOptions()
    earlier: tuple[Earlier, ...] = ()
    folder: str = ""
    """Where the files that the code makes are kept, if they are."""
    answer_format: str = ""
    report: bool = False
    part_of: str = ""
    """For a part of a report, that report's question."""
    described: Described | None = None
    """A part has its report's."""

    @property
    def asked(self) -> str:
        """The question, after those that it goes on from."""
        return " ".join([*(each.question for each in self.earlier), self.question])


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
    files: tuple[str, ...] = ()
    drawn: tuple[float, ...] = ()
    """For each chart, a sum of what it shows."""

    @property
    def is_chart(self) -> bool:
        """The answer is nothing but a chart, or the name of one."""
        names = self.answer if isinstance(self.answer, list) else [self.answer]
        return bool(self.drawn) and all(name is None or name in self.files for name in names)

    @property
    def value(self) -> JsonValue:
        """What must come from the data."""
        return list(self.drawn) if self.is_chart else self.answer


class Hinted(Message):
    kind: Literal["hinted"] = "hinted"
    hint: str


class Judged(Message):
    kind: Literal["judged"] = "judged"
    verdict: Assessment
    reason: str = ""


class Confirmed(Message):
    """What came of running the code again: as it is, on altered data, and with none."""

    kind: Literal["confirmed"] = "confirmed"
    fault: str | None = None
    moved: bool = False
    """The answer changed with the data. If not, it was lost without the data."""
    no_data: bool = False
    doubts: tuple[str, ...] = ()
    """Those under whose other reading the answer differs."""


class Routed(Message):
    kind: Literal["routed"] = "routed"
    back_to: int | None = None
    """The step that was wrong, from 1. Without one, a step is added."""
    reason: str = ""


class Stated(Message):
    kind: Literal["stated"] = "stated"
    sentence: str
    """Empty if the model's did not agree with the value."""


class Split(Message):
    """A report's next parts. With none, it lacks nothing."""

    kind: Literal["split"] = "split"
    questions: tuple[str, ...]


class Part(Message):
    """How one question of a report ended."""

    question: str
    is_answered: bool
    answer: JsonValue = None
    reason: str = ""
    code: str = ""
    executed: Executed | None = None
    kept_in: str | None = None
    usage: Usage = Usage()
    halt: Halted | None = None


class PartsEnded(Message):
    kind: Literal["parts_ended"] = "parts_ended"
    parts: tuple[Part, ...]


class Drafted(Message):
    kind: Literal["drafted"] = "drafted"
    text: str
    """Without the sentences that `faults` are about."""
    faults: tuple[str, ...] = ()


Event = Annotated[
    Opened | Described | Planned | Coded | Executed | Hinted | Judged | Confirmed | Routed | Stated
    | Split | PartsEnded | Drafted | ModelAsked | OptionDropped
    | Halted | Revived,
    Field(discriminator="kind"),
]  # fmt: skip
Payload = Annotated[Begin | Summary, Field(discriminator="kind")]
