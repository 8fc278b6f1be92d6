"""What Lean says of a whole proof: of each of its steps, and of its declaration."""

from dataclasses import dataclass, field

from lean_pool.backend.goals import Goal
from lean_pool.text.blocks import Span
from messages.lean import Tag


@dataclass(frozen=True)
class StepRun:
    """A step of a block, or an operand of `<;>`, over all the times that it ran."""

    heartbeats: int
    acted: bool
    """At least once it succeeded, and changed the goals."""
    unused: bool
    """It is a `have` whose fact is not in the finished proof."""
    before: Goal | None
    after: Goal | None
    """These are known if it ran just once, and a goal was open."""


@dataclass(frozen=True)
class StepError:
    offset: int
    tag: Tag
    message: str = ""
    leaves_goals: bool = False
    """The block that starts at `offset` does."""


@dataclass(frozen=True)
class Trace:
    errors: list[StepError]
    steps: dict[Span, StepRun] = field(default_factory=dict)
    rests_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Measurement:
    """Of a declaration."""

    heartbeats: int
    errors: list[str]
    warnings: list[tuple[Span, str]]
    """Each span is one of the file's text."""
