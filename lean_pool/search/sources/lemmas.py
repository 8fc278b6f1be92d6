"""The lemmas for a goal: those that the Search agent has named, and then the ranker's."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lean_pool.backend.goals import Goal
from lean_pool.backend.questions import EvidenceFor, Work
from lean_pool.backend.screen import Screen
from lean_pool.search.rule import Context, Moves, Offers, Question
from lean_pool.search.sources.ranker import ranked
from messages.lean import GoalFacts, Lemma

COUNT, WIDE_COUNT = 32, 128
LemmaMoves = Callable[[GoalFacts, Context, Sequence[Lemma]], Offers]


@dataclass(frozen=True)
class Lemmas:
    is_wide: bool = False
    """As many as a wide search gets."""

    def _count(self, context: Context) -> int:
        return WIDE_COUNT if self.is_wide or context.steering.is_wide else COUNT

    def work(self, screen: Screen, goal: Goal, context: Context) -> Work | None:
        count = self._count(context)
        return None if screen.remembers(goal, (Lemmas, count)) else EvidenceFor(goal, count)

    def ask(self, screen: Screen, goal: Goal, context: Context) -> Sequence[Lemma]:
        """Nothing says where a named lemma matches, so each way to use it is tried."""
        hoped = {"score": 1.0, "forward": True, "backward": True, "applies": True}
        named = {x.name: x.model_copy(update=hoped) for x in context.steering.lemmas}
        count = self._count(context)
        rank = functools.partial(ranked, screen, goal, count, detailed=False)
        found = screen.remembered(goal, (Lemmas, count), rank)
        return [*named.values(), *(lemma for lemma in found if lemma.name not in named)]


def ask_for_lemmas(context: Context, moves: LemmaMoves) -> Question[Sequence[Lemma]]:
    return Question(Lemmas(), 0.45 if context.path else 0.3, moves)


def usable(context: Context, lemmas: Sequence[Lemma]) -> list[Lemma]:
    is_strict = context.steering.strict
    return [x for x in lemmas if not (x.lacks or (is_strict and x.rests_on_sorry))]


def with_lemmas(moves: LemmaMoves) -> Moves:
    """For a rule that takes the goal's lemmas, best first, as a third argument."""

    def answered(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
        return moves(goal, context, usable(context, lemmas))

    @functools.wraps(moves)
    def asking(goal: GoalFacts, context: Context) -> Offers:
        yield ask_for_lemmas(context, answered)

    return asking


def later(cost: float) -> Callable[[LemmaMoves], LemmaMoves]:
    """Makes the moves only after cheaper ones have run, which show what `grind` refuses."""

    def decorate(moves: LemmaMoves) -> LemmaMoves:
        @functools.wraps(moves)
        def waiting(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
            yield Question(Lemmas(), cost, lambda goal, now, _: moves(goal, now, lemmas))

        return waiting

    return decorate
