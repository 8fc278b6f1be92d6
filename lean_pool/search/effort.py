"""How many heartbeats a move gets, and how far the failures before it put it off. Pure."""

import math
from collections import Counter

from lean_pool.search.graph import SIMPLIFIED_COST, Node
from lean_pool.search.moves import TYPED_BEATS, Move
from lean_pool.search.program_moves import is_condition

# A step first gets this much, and so many times more each time that it comes again.
FIRST_BEATS, RETRY_FACTOR = 1000, 12
LIBRARY_FACTOR, CONDITION_FACTOR = 4, 5
# A lemma that fits is unified quickly. One that does not can take long to fail.
UNIFYING_SHARE = 1 / 8
# A `simp` that is given lemmas often loops. If not, it ends early, unless the goal is a heavy one.
SIMP_SHARE, HEAVY_SIMP_BEATS = 0.4, 300
# What a move costs more after its tactic has run out for about this long at any goal.
OVERRUN_COST, OVERRUN_BEATS = 0.3, 1500
# Likewise after others of its family have failed at the same goal.
FAMILY_COST, FAMILY_BEATS = 0.3, 500
FIRST_GRIND_HEAD_START = 0.3
# A task whose cost has grown by more than this since it was queued goes back in the queue.
RESORT_COST = 0.05


def _factor(node: Node, move: Move) -> float:
    if move.unifies:
        return UNIFYING_SHARE
    if move.is_library:
        return LIBRARY_FACTOR
    if move.kind == "grind" and is_condition(node.path):
        return CONDITION_FACTOR
    if move.family == "simp":
        return 2 if node.is_heavy else 1 if move.rarely_loops or move.retries else SIMP_SHARE
    return 2 if move.tactic == "grind" else 1


def limit(node: Node, move: Move) -> int:
    first = FIRST_BEATS * _factor(node, move) * (1 if node.path.kinds else 2)
    return min(move.heartbeats, int(first * RETRY_FACTOR**move.retries))


def is_heavy(move: Move, heartbeats: int, limit: int) -> bool:
    """Whether a trial shows that `simp` takes long at its goal, even when it does not loop."""
    return move.family == "simp" and HEAVY_SIMP_BEATS < heartbeats < limit


def head_start(node: Node, move: Move) -> float:
    """The first `grind` at what `simp` left of a program often closes it, and later ones seldom."""
    is_likely = move.family == "grind" and node.path.last == "simp" and "expose" in node.path.kinds
    return FIRST_GRIND_HEAD_START * is_likely


def weariness(node: Node, move: Move, overruns: int, expected: Counter[str]) -> float:
    """What failures add to a move's cost. `expected` has, by family, those that are yet to come."""
    cost = node.weariness(expected.total())
    if alike := node.wasted[move.family] + expected[move.family]:
        cost += head_start(node, move)
    elif move.family == "grind" and is_condition(node.path):
        # `grind` is most likely to close such a goal as it stands, whatever `simp` made of it.
        cost -= SIMPLIFIED_COST * node.simplified
    if move.heartbeats != TYPED_BEATS and not move.retries:
        cost += FAMILY_COST * math.log1p(alike / FAMILY_BEATS)
    if node.path.kinds:
        cost += OVERRUN_COST * math.log1p(overruns / OVERRUN_BEATS)
    return cost
