"""Sums and products over finite sets."""

import itertools

from lean_pool.search.moves import INTERPRETED, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import Raw, Rewrite, Simp
from messages.lean import GoalFacts

EACH = "fun i hi => ?_"
# By the target's head, the ways to show it term by term. `{}` is `sum` or `prod`.
TERM_BY_TERM = {
    "Eq": (f"Finset.{{}}_congr rfl {EACH}", f"Finset.sum_eq_zero {EACH}"),
    "LE.le": (
        f"Finset.sum_le_sum {EACH}", f"Finset.{{}}_nonneg {EACH}", f"Finset.sum_nonpos {EACH}",
    ),
    "LT.lt": (
        f"Finset.sum_pos ({EACH}) ?_", f"Finset.prod_pos {EACH}",
        f"Finset.sum_lt_sum_of_nonempty ?_ {EACH}",
    ),
    "Dvd.dvd": (f"Finset.dvd_sum {EACH}",),
}  # fmt: skip
REARRANGEMENTS = (
    ("Finset.sum_add_distrib", "Finset.sum_sub_distrib", "← Finset.mul_sum", "← Finset.sum_mul"),
    ("← Finset.sum_add_distrib", "← Finset.sum_sub_distrib", "Finset.mul_sum", "Finset.sum_mul"),
    ("Finset.card_filter", "Finset.sum_filter"),
    ("Finset.prod_mul_distrib", "Finset.prod_pow"),
)


def _operators(symbols: tuple[str, ...]) -> list[str]:
    return [name for name in ("sum", "prod") if f"Finset.{name}" in symbols]


@rule(facts=["symbols"])
def term_by_term(goal: GoalFacts, context: Context) -> Offers:
    """Compare it with another sum, with 0, or with the bound that a hypothesis gives each term."""
    for name in _operators(goal.target_symbols):
        for way in TERM_BY_TERM.get(goal.head, ()):
            yield Move(Raw("refine", way.format(name)), 0.3, 0.35, Effect.GUESSES)
    if "Finset.sum" in goal.target_symbols and goal.head == "LE.le":
        for x in (x for x in goal.hypotheses if x.head == "forall"):
            for use in (f"fun i _ => {x.name} i", x.name):
                bound = f"(Finset.sum_le_sum {use})"
                yield Move(Raw("refine", f"{bound}.trans ?_"), 0.4, 0.3, Effect.GUESSES)
                yield Move(Raw("refine", f"le_trans ?_ {bound}"), 0.4, 0.3, Effect.GUESSES)


@rule(lemmas=itertools.chain(*REARRANGEMENTS), facts=["symbols"])
def rearrange_sums(goal: GoalFacts, context: Context) -> Offers:
    """Swap two of them, take them apart or together, or count by adding ones."""
    for name in _operators(goal.target_symbols):
        yield Move(Raw("exact", f"Finset.{name}_comm"), 0.2, is_quick=True)
        yield Move(Rewrite(f"Finset.{name}_comm"), 0.4, 0.4, Effect.CHANGES)
        for position, lemmas in enumerate(REARRANGEMENTS):
            tactic = Simp(only=True, asks=True).given(context.present(lemmas))
            yield Move(tactic, 0.45, 0.3 + 0.5 * rank_cost(position), Effect.TRANSLATES)


@rule(tactics=["norm_num"], facts=["symbols"])
def last_term(goal: GoalFacts, context: Context) -> Offers:
    """Take it off a sum over a range, as in an induction, or all if the range is known."""
    equations = [x.name for x in goal.hypotheses if x.head == "Eq"]
    is_open = any(x.head == "Nat" and x.in_target for x in goal.values)
    for name in _operators(goal.symbols):
        lemmas = [f"Finset.{name}_range_succ"] if "Finset.range" in goal.symbols else []
        lemmas += [
            f"Finset.{name}_{kind}_succ_top"
            for kind in ("Icc", "Ico")
            if f"Finset.{kind}" in goal.symbols
        ]
        for lemma in lemmas if is_open else ():
            for ih in equations[-1:] if Effect.INDUCTS in context.path else ():
                yield Move(Raw("rw", lemmas=(lemma, ih)), 0.05, 0.0, Effect.TRANSLATES)
            yield Move(Rewrite(lemma), 0.2, 0.15, Effect.TRANSLATES)
        if lemmas:
            tactic = Raw("norm_num", at="*" if goal.hypotheses else "").given(lemmas)
            yield Move(tactic, 0.5, 0.3, Effect.TRANSLATES, INTERPRETED)
