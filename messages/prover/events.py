"""What happens in a run, and what the agents say to each other."""

from typing import Annotated, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import Entries, OptionDropped, Usage
from messages.events import Begin, Halted, ModelAsked, Opening, Revived
from messages.lean import Counterexample, GoalFacts, Hole, Lemma, Place, Ruling, Verdict
from messages.pool import Offer, Shortened, Sketch, Step
from messages.results import Author
from messages.targets import Completion, Posed

Strategy = Literal["exploration", "refinement", "validation", "recovery"]
Failure = Literal[
    "unknown_identifier", "type_mismatch", "unsolved_goals", "tactic_failed", "sorry", "timeout",
    "other",
]  # fmt: skip
Method = Literal[
    "given", "closers", "counterexample", "induction", "shallow", "library", "deep", "wide",
    "strict", "model", "sketch", "assembly", "edits", "mending", "shortening",
]  # fmt: skip
SEARCHING: tuple[Method, ...] = ("shallow", "deep", "wide", "strict", "mending")
"""The methods that run the search made of rules."""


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
    is_tested: bool = False
    """In a child run, its goal has passed every test already, under an earlier sketch."""
    conversation: Entries = ()
    """In a child run, its parent's, from which it branches."""
    posed: Posed | None = None
    completion: Completion | None = None


class StrategySet(Message):
    kind: Literal["strategy_set"] = "strategy_set"
    strategy: Strategy
    reason: str


class GoalDescribed(Message):
    kind: Literal["goal_described"] = "goal_described"
    shape: GoalFacts
    tactics: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    """Stored logs may list here the optional tactics that the hole has, and those that it lacks."""


class LemmasFound(Message):
    kind: Literal["lemmas_found"] = "lemmas_found"
    lemmas: tuple[Lemma, ...]
    instead_of: str | None = None
    """The name that these are nearest to."""
    exists: bool = False
    """That name does, but it was cited where its type does not fit."""


class Proposed(Message):
    kind: Literal["proposed"] = "proposed"
    method: Method | None
    attempts: tuple[Attempt, ...]


class AttemptNoted(Message):
    """Stored logs may have these: something that a model wanted remembered."""

    kind: Literal["attempt_noted"] = "attempt_noted"
    attempt: Attempt


class Branch(Message):
    """What one sample added to the conversation, and the candidates that were taken from it."""

    entries: Entries
    candidates: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()
    """Those that are just as the model wrote them."""
    alteration: str = ""
    """How the others differ from that."""


class Conversed(Message):
    """The run's conversation went on with `text`, and each sample branched from there."""

    kind: Literal["conversed"] = "conversed"
    after: int | None
    """The earlier branch that it went on from. With none, it began anew."""
    text: str
    branches: tuple[Branch, ...]


class LookedUp(Message):
    kind: Literal["looked_up"] = "looked_up"
    declaration: str


class TriedOut(Message):
    """A model tried some steps."""

    kind: Literal["tried_out"] = "tried_out"
    is_accepted: bool
    """They have no error, though they may leave goals."""
    searched: tuple[str, ...] = ()
    """The proofs that the search found for their `sorry`s."""


class Scored(Message):
    """The end of an evaluation's run."""

    kind: Literal["scored"] = "scored"
    code: str = ""
    ruling: Ruling | None = None
    flaw: Literal["truncated", "empty"] | None = None
    """Why the reply was not checked."""


class Checked(Message):
    """Ends an iteration."""

    kind: Literal["checked"] = "checked"
    verdicts: tuple[Verdict, ...]
    searched_steps: int = 0
    partial: Sketch | None = None
    """The most that a search could prove, or that works of a broken proof."""
    mended: str = ""
    """A broken proof, as far as it has been mended."""
    shortened: Shortened | None = None
    faults: tuple[str, ...] = ()
    """Why Lean gave no answer to some of a search's questions."""
    used: tuple[str, ...] = ()
    """The rules whose steps are in a search's proof."""


class Gated(Message):
    kind: Literal["gated"] = "gated"
    proof: str
    ruling: Ruling | None
    """None for a sketch's step: the assembled proof goes through the gate."""
    author: Author | None = None
    seconds: float = 0.0
    behind_old: tuple[str, ...] = ()
    """If it rests on a hole and replaces a broken proof: what that one may have rested on."""


class Disproved(Message):
    kind: Literal["disproved"] = "disproved"
    counterexample: Counterexample


class Diagnosed(Message):
    kind: Literal["diagnosed"] = "diagnosed"
    failures: tuple[Failure, ...]
    escalated: bool = False
    unknown: tuple[str, ...] = ()
    advice: str = ""
    """Stored logs may have these two here, and not in the Critic's `Diagnosis`."""


class Sketched(Message):
    """With no steps, the sketch was of no use."""

    kind: Literal["sketched"] = "sketched"
    sketch: str
    steps: tuple[Step, ...]


class StepOutcome(Message):
    step: Step
    proof: str | None = None
    author: Author | None = None
    counterexample: Counterexample | None = None
    halt: Halted | None = None
    exhausted: bool = False
    """Its run tried all that it could, rather than being cancelled."""
    is_tested: bool = False
    """No small values make its goal false."""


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
    | OptionDropped | Revived | Conversed | LookedUp | TriedOut | Scored,
    Field(discriminator="kind"),
]  # fmt: skip


class Directive(Message):
    """From the Coordinator."""

    kind: Literal["directive"] = "directive"
    strategy: Strategy
    methods: tuple[Method, ...] = ()
    """For Tactic to take in turn. It stays with `model` until the next directive."""


class Findings(Message):
    """From Search."""

    kind: Literal["findings"] = "findings"
    lemmas: int
    """How many are new to the run."""
    offer: Offer | None = None
    """With the first findings: what the rules make of the goal and its lemmas."""
    replacements: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By a name that was unknown or did not fit, the lemmas that may have been meant."""


class Proposal(Message):
    """From Tactic. The other fields steer the search that it proposes, if it is one."""

    kind: Literal["proposal"] = "proposal"
    attempts: int
    without: tuple[str, ...] = ()
    """The rules to leave out."""
    lemmas: tuple[str, ...] = ()
    """Those to prefer."""
    steps: tuple[str, ...] = ()
    """Tactics to try at any depth."""


class Report(Message):
    """From the Verifier."""

    kind: Literal["report"] = "report"
    failures: int
    ran_dry: bool = False
    """A search had budget left, and no move."""
    crashing: tuple[str, ...] = ()
    """The rules each of whose steps crashed Lean."""


class Diagnosis(Message):
    """From the Critic."""

    kind: Literal["diagnosis"] = "diagnosis"
    failure: Failure | None
    """The commonest kind."""
    unknown: tuple[str, ...] = ()
    mismatched: tuple[str, ...] = ()
    """For Search: names that do not exist, and lemmas that were cited where they do not fit."""
    promising: tuple[str, ...] = ()
    """For Tactic: the user's candidates that ran without an error, but left goals."""
    faulty: tuple[str, ...] = ()
    """For Tactic: rules that only crash Lean here."""
    advice: str = ""
    """For Tactic's model, from the Critic's."""
    is_too_narrow: bool = False
    """For the Coordinator: the same search with more time would find no more."""


class Rejoin(Message):
    kind: Literal["rejoin"] = "rejoin"


Payload = Annotated[
    Begin | Directive | Findings | Proposal | Report | Diagnosis | Rejoin,
    Field(discriminator="kind"),
]
