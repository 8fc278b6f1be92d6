"""How many heartbeats a move gets, and how far the failures before it put it off. Pure."""

import math
from collections import Counter
from dataclasses import replace

from lean_pool.search.engine.graph import SIMPLIFIED_COST, Node
from lean_pool.search.moves import TYPED_BEATS, Effect, Move
from lean_pool.search.tactics import Grind

# A step first gets this much, and so many times more each time that it comes again.
FIRST_BEATS, RETRY_FACTOR = 1000, 12
CONDITION_FACTOR = 5
# A `simp` that is given lemmas often loops. If not, it ends early, unless the goal is a heavy one.
SIMP_SHARE, HEAVY_SIMP_BEATS = 0.4, 300
# What a move costs more after its tactic has run out for about this long at any goal.
OVERRUN_COST, OVERRUN_BEATS = 0.3, 1500
# Likewise after others of its family have failed at the same goal.
FAMILY_COST, FAMILY_BEATS = 0.3, 500
FIRST_GRIND_HEAD_START = 0.3
# Each time that a step runs out of heartbeats, it comes again later with more.
RETRY_COST = 0.8
# A step gets no more than this share of a search's heartbeats, unless it is as little as this.
LARGEST_SHARE, USUAL_RETRY_BEATS = 0.2, 12_000
# A task whose cost has grown by more than this since it was queued goes back in the queue.
RESORT_COST = 0.05


def _raises(move: Move) -> int:
    """How often its limit has been raised."""
    return move.retries + move.budget.is_long


def _factor(node: Node, move: Move) -> float:
    budget = move.budget
    if budget.share is not None:
        return budget.share
    if budget.is_main and node.path.is_condition:
        return CONDITION_FACTOR
    if move.tactic.family == "simp":
        return 2 if node.is_heavy else 1 if budget.rarely_loops or _raises(move) else SIMP_SHARE
    return 2 if move.tactic == Grind() else 1


def limit(node: Node, move: Move) -> int:
    first = FIRST_BEATS * _factor(node, move) * (1 if node.path else 2)
    return min(move.budget.most, int(first * RETRY_FACTOR ** _raises(move)))


def may_retry(node: Node, move: Move, whole: int) -> bool:
    """Only if its limit can grow, and it would not then use up the `whole` search's budget."""
    more = limit(node, retried(move))
    return limit(node, move) < more <= max(LARGEST_SHARE * whole, USUAL_RETRY_BEATS)


def retried(move: Move) -> Move:
    cost = move.cost + RETRY_COST * (1 + _raises(move))
    return replace(move, cost=cost, retries=move.retries + 1)


def is_heavy(move: Move, heartbeats: int, limit: int) -> bool:
    """Whether a trial shows that `simp` takes long at its goal, even when it does not loop."""
    return move.tactic.family == "simp" and HEAVY_SIMP_BEATS < heartbeats < limit


def head_start(node: Node, move: Move) -> float:
    """The first `grind` at what `simp` left of a program often closes it, and later ones seldom."""
    is_simplified = node.path.last is Effect.SIMPLIFIES and node.path.is_in_program
    return FIRST_GRIND_HEAD_START * (is_simplified and move.tactic.family == "grind")


def weariness(node: Node, move: Move, overruns: int, expected: Counter[str]) -> float:
    """What failures add to a move's cost. `expected` has, by family, those that are yet to come."""
    cost, family = node.weariness(expected.total()), move.tactic.family
    if alike := node.wasted[family] + expected[family]:
        cost += head_start(node, move)
    elif family == "grind" and node.path.is_condition:
        # `grind` is most likely to close such a goal as it stands, whatever `simp` made of it.
        cost -= SIMPLIFIED_COST * node.simplified
    if move.budget.most != TYPED_BEATS and not _raises(move):
        cost += FAMILY_COST * math.log1p(alike / FAMILY_BEATS)
    if node.path:
        cost += OVERRUN_COST * math.log1p(overruns / OVERRUN_BEATS)
    return cost
