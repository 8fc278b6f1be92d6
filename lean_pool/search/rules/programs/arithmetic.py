"""Products, quotients and machine words, which linear arithmetic cannot see into."""

import itertools
import re
from collections.abc import Iterator

from lean_pool.search.moves import GRIND, LONG_GRIND, TYPED, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.programs.hints import HINTS
from lean_pool.search.tactics import OnAll, Raw, Simp, grind_for, have, steps
from messages.lean import GoalFacts

# Facts about `a * b`, and about `a / b` and `a % b`. Each takes `a` and `b` first.
PRODUCT_FACTS = {
    (False, "Nat"): ("Nat.mul_pos",),
    (False, "Int"): (
        "Int.mul_pos", "Int.mul_nonneg", "Int.mul_neg_of_pos_of_neg", "Int.mul_neg_of_neg_of_pos",
        "Int.mul_nonneg_of_nonpos_of_nonpos",
    ),
    (True, "Nat"): ("Nat.div_add_mod", "Nat.mod_lt", "Nat.div_eq_of_lt"),
    (True, "Int"): ("Int.mul_ediv_add_emod", "Int.emod_lt_of_pos", "Int.emod_nonneg"),
}  # fmt: skip
WORD_ORDERS = HINTS["BitVec.toNat"]


def _product_facts(goal: GoalFacts, context: Context) -> Iterator[str]:
    for p in goal.products:
        for name in context.present(PRODUCT_FACTS.get((p.is_quotient, p.carrier), ())):
            yield f"@{name} {p.left} {p.right}"
    growing = [p for p in goal.products if p.carrier == "Nat" and not p.is_quotient]
    for p, q in itertools.permutations(growing, 2):
        yield f"@Nat.mul_le_mul {p.left} {p.right} {q.left} {q.right}"
    for p in growing:
        yield f"@Nat.le_mul_of_pos_right {p.right} {p.left}"


@rule(lemmas=[*itertools.chain(*PRODUCT_FACTS.values()), *WORD_ORDERS], facts=["products"])
def product_facts(goal: GoalFacts, context: Context) -> Offers:
    """With what is known of its products and quotients, a goal is often linear in them."""
    if facts := list(dict.fromkeys(_product_facts(goal, context)))[:12]:
        hints = context.present(WORD_ORDERS) if "BitVec.toNat" in goal.symbols else []
        closer = grind_for(goal, context.path.carried, goal.own_definitions, hints)
        cost = 0.1 if context.path.is_condition else 0.6
        yield Move(steps(*map(have, facts), closer), cost, budget=GRIND)


@rule(facts=["products"])
def small_cases_of_factor(goal: GoalFacts, context: Context) -> Offers:
    """`grind` does not multiply out a `k - 1`, but for `k + 2` there is none."""
    names = {name for p in goal.products if p.carrier == "Nat" for name in p.in_differences}
    for x in (x for x in goal.locals if x.head == "Nat" and x.name in names):
        cases = Raw("rcases", f"{x.name} with _ | _ | {x.name}")
        tactic = OnAll(cases, grind_for(goal, context.path.carried))
        yield Move(tactic, 0.08 if context.path.is_condition else 0.6, budget=LONG_GRIND)


@rule(tactics=["bv_decide"])
def machine_words(goal: GoalFacts, context: Context) -> Offers:
    """`bv_decide` trusts the compiler, so the screen runs it only with `--allow-native`."""
    if any(re.fullmatch(r"BitVec|U?Int\d+", x.head) for x in goal.locals):
        unfold = (
            [Simp(only=True, at="*").given(goal.all_definitions)] if goal.own_definitions else []
        )
        yield Move(steps(*unfold, Raw("bv_decide")), 0.7, budget=TYPED)
    if any(x.head == "BitVec" for x in goal.locals):
        yield Move(Raw("bv_omega"), 0.6)
    for word in dict.fromkeys(x.head for x in goal.locals if re.fullmatch(r"U?Int\d+", x.head)):
        tactic = Simp(only=True, lemmas=(f"← {word}.toBitVec_inj", "ne_eq"))
        yield Move(tactic, 0.5, 0.1, Effect.RESTATES)
