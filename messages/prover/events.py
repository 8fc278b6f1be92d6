"""What happens in a run, and what the agents say to each other."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import OptionDropped, Usage
from messages.events import Begin, Halted, ModelAsked, Opening, Revived
from messages.lean import Counterexample, Hole, Lemma, Place, Ruling, Shape, Verdict
from messages.pool import Sketch, Step

Strategy = Literal["exploration", "refinement", "validation", "recovery"]
Failure = Literal[
    "unknown_identifier", "type_mismatch", "unsolved_goals", "tactic_failed", "sorry", "timeout",
    "other",
]  # fmt: skip
Method = Literal[
    "given", "closers", "counterexample", "induction", "shallow", "library", "deep", "strict",
    "model", "sketch", "assembly", "edits", "mending",
]  # fmt: skip


def search_label(method: Method) -> str:
    """Stands for the candidate in the verdict on a search that found none."""
    return f"({method} search)"


class Attempt(Message):
    """A candidate proof or, with no text, a search for the checker to run."""

    method: Method
    text: str = ""
    confidence: float = Field(0.5, ge=0, le=1)
    explanation: str = ""


class Opened(Opening):
    file: str
    place: Place
    hole: Hole
    depth: int = 0
    step: Step | None = None
    """In a child run, the step of its parent's sketch that it is to prove."""
    searched: bool = False
    """In a sweep, the symbolic search has failed on this hole already."""


class StrategySet(Message):
    kind: Literal["strategy_set"] = "strategy_set"
    strategy: Strategy
    reason: str


class GoalDescribed(Message):
    kind: Literal["goal_described"] = "goal_described"
    shape: Shape
    tactics: tuple[str, ...]
    """The closers beyond core Lean that the file has."""
    lacking: tuple[str, ...] = ()
    """The optional tactics that do not work at the hole."""


class LemmasFound(Message):
    kind: Literal["lemmas_found"] = "lemmas_found"
    lemmas: tuple[Lemma, ...]
    instead_of: str | None = None
    """The unknown name that these are nearest to."""


class Proposed(Message):
    kind: Literal["proposed"] = "proposed"
    method: Method | None
    attempts: tuple[Attempt, ...]


class AttemptNoted(Message):
    """Something that a model wants remembered, but not checked."""

    kind: Literal["attempt_noted"] = "attempt_noted"
    attempt: Attempt


class Checked(Message):
    """Ends an iteration."""

    kind: Literal["checked"] = "checked"
    verdicts: tuple[Verdict, ...]
    searched_steps: int = 0
    partial: Sketch | None = None
    """The most that a search could prove, or that works of a broken proof."""
    mended: str = ""
    """A broken proof, as far as it has been mended."""
    faults: tuple[str, ...] = ()
    """Why Lean gave no answer to some of a search's questions."""


class Gated(Message):
    kind: Literal["gated"] = "gated"
    proof: str
    ruling: Ruling | None
    """None for a sketch's step: the assembled proof goes through the gate."""
    seconds: float = 0.0
    behind_old: tuple[str, ...] = ()
    """If it rests on a hole and replaces a broken proof: what that one may have rested on."""


class Disproved(Message):
    kind: Literal["disproved"] = "disproved"
    counterexample: Counterexample


class Diagnosed(Message):
    kind: Literal["diagnosed"] = "diagnosed"
    failures: tuple[Failure, ...]
    unknown: tuple[str, ...] = ()
    advice: str = ""
    escalated: bool = False


class Sketched(Message):
    """With no steps, the sketch was of no use."""

    kind: Literal["sketched"] = "sketched"
    sketch: str
    steps: tuple[Step, ...]


class StepOutcome(Message):
    step: Step
    proof: str | None = None
    counterexample: Counterexample | None = None
    halt: Halted | None = None
    exhausted: bool = False
    """Its run tried all that it could, rather than being cancelled."""


class StepsEnded(Message):
    kind: Literal["steps_ended"] = "steps_ended"
    outcomes: tuple[StepOutcome, ...]
    worked_s: float
    lean_s: float
    usage: Usage


class SketchKept(Message):
    """The latest sketch with its proved steps filled in, unless a step was false."""

    kind: Literal["sketch_kept"] = "sketch_kept"
    sketch: str | None
    open_goals: tuple[str, ...]
    remark: str = ""


class LeanWorked(Message):
    kind: Literal["lean_worked"] = "lean_worked"
    seconds: float


Event = Annotated[
    Opened | StrategySet | GoalDescribed | LemmasFound | Proposed | AttemptNoted | Checked | Gated
    | Disproved | Diagnosed | Sketched | StepsEnded | SketchKept | LeanWorked | ModelAsked | Halted
    | OptionDropped | Revived,
    Field(discriminator="kind"),
]  # fmt: skip


class Directive(Message):
    kind: Literal["directive"] = "directive"
    strategy: Strategy


class Findings(Message):
    kind: Literal["findings"] = "findings"
    lemmas: int


class Proposal(Message):
    kind: Literal["proposal"] = "proposal"
    attempts: int


class Report(Message):
    kind: Literal["report"] = "report"
    failures: int


class Diagnosis(Message):
    kind: Literal["diagnosis"] = "diagnosis"
    failure: Failure | None


class Rejoin(Message):
    kind: Literal["rejoin"] = "rejoin"


Payload = Annotated[
    Begin | Directive | Findings | Proposal | Report | Diagnosis | Rejoin,
    Field(discriminator="kind"),
]
