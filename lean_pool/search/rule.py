"""What a rule is, and what it is given. docs/search.md shows how to add one. Pure."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from lean_pool.backend.goals import Goal
from lean_pool.backend.questions import Work
from lean_pool.backend.screen import Fact, Screen
from lean_pool.search.moves import Move, Path
from messages.lean import GoalFacts, Precedent
from messages.pool import Steering

AnswerT = TypeVar("AnswerT", covariant=True)


@dataclass(frozen=True)
class Context:
    """All that a rule knows beside its goal's facts."""

    path: Path = field(default_factory=Path)
    existing: Collection[str] = ()
    """Of the library's names that rules have declared, those that the hole has."""
    lacking: Collection[str] = ()
    """Of the tactics that rules have declared, those that it has not."""
    declaration: str = ""
    precedents: tuple[Precedent, ...] = ()
    steering: Steering = field(default_factory=Steering)
    patternless: Collection[str] = ()
    """The lemmas that `grind` has refused."""
    is_before_search: bool = False
    """Only the quick moves are wanted, as candidates for the whole hole."""

    def present(self, items: Iterable[str]) -> list[str]:
        """The items of a tactic's list whose lemma exists."""
        return [item for item in items if _lemma_of(item) in self.existing]

    def uses_of(self, rule: "Rule") -> int:
        """How many of the steps that led to this goal were that rule's."""
        return self.path.rules.count(rule.name)

    def is_after(self, rule: "Rule", within: int) -> bool:
        return rule.name in self.path.rules[-within:]


class Source(Protocol[AnswerT]):
    """Answers one kind of question about a goal. Equal sources are asked once per goal."""

    def work(self, screen: Screen, goal: Goal, context: Context) -> Work | None:
        """What Lean has to do for it, if a spare core can do that ahead of its turn."""

    def ask(self, screen: Screen, goal: Goal, context: Context) -> AnswerT: ...


@dataclass(frozen=True)
class Question(Generic[AnswerT]):
    """Moves that need an answer first. It waits in the queue at its cost, as a move does."""

    source: Source[AnswerT]
    cost: float
    moves: Callable[[GoalFacts, Context, AnswerT], "Offers"]


Offers = Iterable[Move | Question[Any]]
Moves = Callable[[GoalFacts, Context], Offers]


@dataclass(frozen=True)
class Rule:
    name: str
    moves: Moves
    tactics: tuple[str, ...] = ()
    """A use of each of its tactics that a file may lack. There, those moves are dropped."""
    lemmas: tuple[str, ...] = ()
    """The library's names that it looks up with `Context.present`, since releases differ."""
    facts: frozenset[Fact] = frozenset()
    """It is skipped on a back end that lacks one of these."""
    invents: bool = False
    """It makes up lemmas, which a reader would rather do without."""


def _lemma_of(item: str) -> str:
    return item.rpartition(" ")[2]


def rule(
    *,
    tactics: Iterable[str] = (),
    lemmas: Iterable[str] = (),
    facts: Iterable[Fact] = (),
    invents: bool = False,
) -> Callable[[Moves], Rule]:
    """Makes a function a rule of the same name."""
    needs = tuple(tactics), tuple(map(_lemma_of, lemmas)), frozenset(facts)
    return lambda moves: Rule(moves.__name__, moves, *needs, invents)
