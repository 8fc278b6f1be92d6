"""What the search asks about a goal, with the answers, and the work that can start ahead."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from lean_pool.backend.goals import Goal, Trial


@dataclass(frozen=True)
class Evidence:
    """What speaks for a lemma at a goal. worker/Hive/Premises.lean explains the fields."""

    name: str
    similarity: float
    covered: float
    closeness: float
    mentioned: float
    shared_words: float
    words: int
    loose: bool
    forward: bool
    backward: bool
    applies: bool
    in_hypothesis: bool
    follows: bool = False
    closes: bool = False
    votes: float = 0.0


Suggesting = Literal[
    "invariants", "lemmas", "witnesses", "chain", "compose", "rewrites", "notation"
]


@dataclass(frozen=True)
class Suggestion:
    """A step that Lean worked out. worker/Hive/Suggest/Suggestion.lean explains the fields."""

    tactic: str
    function: str
    openings: tuple[str, ...]
    uses: tuple[str, ...]
    prepares: bool


@dataclass(frozen=True)
class EvidenceFor:
    """A call of `Screen.evidence`."""

    goal: Goal
    count: int


@dataclass(frozen=True)
class SuggestionsFor:
    """A call of `Screen.suggestions`."""

    goal: Goal
    method: Suggesting
    lemmas: tuple[str, ...]
    """Those to build from, the likeliest first."""
    hidden: tuple[str, ...]
    """The functions that already have an invariant."""
    heartbeats: int
    """In thousands, the most that it may take."""


Work = Trial | EvidenceFor | SuggestionsFor


class Progress(Protocol):
    """Of work that was started ahead of its turn."""

    @property
    def heartbeats(self) -> int | None:
        """Those of a trial, once it has ended."""

    @property
    def closed(self) -> bool:
        """Whether a trial has closed its goal."""


Started = Mapping[Work, Progress]
Choice = Callable[[Started], Work | None]
