"""Mathlib's tactics that decide a goal by themselves."""

from lean_pool.search.moves import INTERPRETED, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import Raw
from messages.lean import GoalFacts

CLOSERS = (
    "norm_num", "ring", "linarith", "positivity", "tauto", "aesop", "nlinarith", "field_simp",
    "gcongr", "abel", "group", "fun_prop",
)  # fmt: skip


@rule(tactics=CLOSERS)
def mathlib_closers(goal: GoalFacts, context: Context) -> Offers:
    for position, name in enumerate(CLOSERS):
        yield Move(Raw(name), 0.4 + rank_cost(position), budget=INTERPRETED, is_quick=True)
