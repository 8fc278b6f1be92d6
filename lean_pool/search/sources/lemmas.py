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


def _count(context: Context) -> int:
    return WIDE_COUNT if context.steering.is_wide else COUNT


@dataclass(frozen=True)
class Lemmas:
    def work(self, screen: Screen, goal: Goal, context: Context) -> Work | None:
        is_known = screen.remembers(goal, (self, _count(context)))
        return None if is_known else EvidenceFor(goal, _count(context))

    def ask(self, screen: Screen, goal: Goal, context: Context) -> Sequence[Lemma]:
        """Nothing says where a named lemma matches, so each way to use it is tried."""
        hoped = {"score": 1.0, "forward": True, "backward": True, "applies": True}
        named = {x.name: x.model_copy(update=hoped) for x in context.steering.lemmas}
        rank = functools.partial(ranked, screen, goal, _count(context), detailed=False)
        found = screen.remembered(goal, (self, _count(context)), rank)
        return [*named.values(), *(lemma for lemma in found if lemma.name not in named)]


def ask_for_lemmas(context: Context, moves: LemmaMoves) -> Question[Sequence[Lemma]]:
    return Question(Lemmas(), 0.45 if context.path else 0.3, moves)


def with_lemmas(moves: LemmaMoves) -> Moves:
    """For a rule that takes the goal's lemmas, best first, as a third argument."""

    def answered(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
        is_strict = context.steering.strict
        usable = [x for x in lemmas if not (x.lacks or (is_strict and x.rests_on_sorry))]
        return moves(goal, context, usable)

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
