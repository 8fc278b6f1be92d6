"""Goals, the tactics that are tried on them, and what comes of that."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lean_pool.text.blocks import Span
from messages.lean import Tag


class Traced(NamedTuple):
    """Before or after a step of a proof that ran at another goal."""

    parent: "Goal"
    proof: str
    step: Span
    is_after: bool


@dataclass(eq=False)
class Goal:
    """It remembers its origin, so that a back end can make it again."""

    origin: "int | tuple[Goal, str, int] | Traced"
    """Its number among the hole's goals; or its parent, a tactic, and its number under that."""
    key: int = 0
    """Equal for goals that the same tactics would close."""
    size: int = 0
    text: str = ""
    others: int = 0
    """At a step of a proof, how many more goals are open there."""


@dataclass(frozen=True)
class Trial:
    """A step of the search. With `keep`, the goals that it leaves can be worked on."""

    goal: Goal
    tactic: str
    heartbeats: int
    keep: bool
    needs_column: bool = False


@dataclass
class Outcome:
    """What one tactic did to one goal."""

    text: str
    tag: Tag | None = None
    message: str = ""
    column: int = 0
    goals: list[Goal] = field(default_factory=list)
    entangled: bool = False
    rests_on: tuple[str, ...] = ()
    heartbeats: int = 0
    line: int = 1
    """With `column`, where in the tactic its error is."""
    warnings: tuple[str, ...] = ()
    """Those that it gave as it ran. No linter has seen it."""
    cited: tuple[str, ...] = ()
    """The constants in its proof, if it closed the goal and the back end can tell."""

    @property
    def closed(self) -> bool:
        return self.tag is None and not self.goals


def out_of_time(tactic: str) -> Outcome:
    return Outcome(tactic, "timeout", "ran out of time")
