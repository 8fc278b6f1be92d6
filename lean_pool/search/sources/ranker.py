"""Ranks lemmas for a goal, from the evidence that either back end gives for each."""

import math
from collections.abc import Mapping, Sequence

from lean_pool.backend.goals import Goal
from lean_pool.backend.questions import Evidence
from lean_pool.backend.screen import Screen
from lean_pool.search import fitted
from messages.lean import Lemma

Weights = Mapping[str, float]
WEIGHTS: Weights = fitted.load("ranker")
# From the log odds that an author would cite a lemma, to the scale that the rules' costs are
# written for, on which a good lemma has 1.
EVEN_ODDS, SCALE = 1.2, 0.14
# For a lemma that is the goal. No corpus is needed to tell that it comes first.
CERTAIN = 2.0
# Beyond twice as many as are wanted, so many lemmas may be checked for their instances.
SPARE = 8
# Lean first picks by symbols alone, so asking it for fewer would change which are the best.
FEWEST = 32


def features(lemma: Evidence) -> dict[str, float]:
    """Not how often it is cited in all, which favours the lemmas that `omega` or `ring` know."""
    return {
        "any lemma": 1,
        "shared symbols": lemma.similarity,
        "its left side covers the goal": lemma.covered,
        "rewrites the target": lemma.forward,
        "only rewrites otherwise": (lemma.backward or lemma.in_hypothesis) and not lemma.forward,
        "concludes the target": lemma.applies,
        "leaves no unknown": not lemma.loose,
        "stands near": lemma.closeness,
        "stands just above": lemma.closeness**4,
        "is cited above": lemma.mentioned > 0,
        "by near and similar proofs": lemma.mentioned,
        "by the proofs of similar theorems": math.sqrt(lemma.votes),
        "follows from a hypothesis": lemma.follows,
        "shared words": lemma.shared_words**2,
        "the same words": lemma.shared_words == 1,
        "a short name": 7 - min(max(lemma.words, 2), 5),
    }


def score(lemma: Evidence, weights: Weights = WEIGHTS) -> float:
    odds = sum(weights[name] * value for name, value in features(lemma).items())
    return CERTAIN * lemma.closes + EVEN_ODDS + SCALE * odds


def best(found: Sequence[Evidence], count: int) -> list[tuple[Evidence, float]]:
    scored = [(lemma, score(lemma)) for lemma in found]
    return sorted(scored, key=lambda pair: -pair[1])[:count]


def ranked(screen: Screen, goal: Goal, count: int, *, detailed: bool) -> list[Lemma]:
    """The lemmas most likely to help, best first. `detailed` adds their types.

    Those that lack an instance are among them, but do not count.
    """
    chosen = best(screen.evidence(goal, max(count, FEWEST)), 2 * count + SPARE) if count else []
    names, lemmas = [lemma.name for lemma, _ in chosen], list[Lemma]()
    while names[len(lemmas) :] and (wanted := count - sum(not x.lacks for x in lemmas)):
        lemmas += screen.lemmas(goal, names[len(lemmas) :][:wanted], detailed=detailed)
    return [
        lemma.model_copy(
            update={
                "score": score,
                "forward": found.forward,
                "backward": found.backward,
                "applies": found.applies,
                "in_hypothesis": found.in_hypothesis,
            }
        )
        for lemma, (found, score) in zip(lemmas, chosen, strict=False)
    ]
