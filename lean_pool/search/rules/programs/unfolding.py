"""Unfolds a program as far as its loops and recursive functions."""

from lean_pool.search.moves import Budget, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.mathlib.shapes import is_mathematics
from lean_pool.search.tactics import Raw, Simp, Tactic
from messages.lean import GoalFacts

# All that follows depends on such a step, so it gets more heartbeats from the start.
EXPOSING = Budget(30_000, is_long=True)
# The weight of a constant that about one lemma in 2,000 mentions.
RARE = 7.5
# A definition with this many lemmas is a notion of some theory, and no program.
THEORY = 10
LOOPS = ("ForIn.forIn", "List.foldl")
STRINGS = ("String.toList_ofList", "← String.length_toList")

# These turn Boolean tests into propositions, and `do` blocks into loops over lists. A `decide p`
# must go before the program is unfolded in `p`, since its instance would then no longer fit.
NORMAL_FORM = (
    "↓ decide_eq_true_eq", "↓ Bool.and_eq_true", "↓ Bool.or_eq_true", "beq_iff_eq", "bne_iff_ne",
    "↓ List.all_eq_true", "↓ List.any_eq_true", "↓ Array.all_eq_true", "↓ Array.any_eq_true",
    "List.isPerm_iff", "List.elem_eq_mem", "List.contains_iff_mem", "List.mem_range",
    *STRINGS, "String.foldl_eq_foldl_toList",
    "Id.run_bind", "Id.run_pure", "Id.run_map", "pure_bind", "← Array.forIn_toList",
    "← Array.foldl_toList", "Std.Legacy.Range.forIn_eq_forIn_range'", "Std.Legacy.Range.size",
    "Std.Range.forIn_eq_forIn_range'", "Std.Range.size", "Nat.add_sub_cancel", "Nat.div_one",
    "Nat.sub_zero", "Int.ofNat_eq_natCast",
)  # fmt: skip


def calls_recursion(goal: GoalFacts) -> bool:
    return any(d.is_local and d.recursive and not d.indirect for d in goal.definitions)


def has_loop(goal: GoalFacts) -> bool:
    return calls_recursion(goal) or any(name in goal.symbols for name in LOOPS)


def wrappers(goal: GoalFacts) -> list[str]:
    """The project's definitions that hide the loops and the specification."""
    plain = [d for d in goal.definitions if d.is_local and not (d.recursive or d.unfinished)]
    return [d.name for d in plain if not (d.indirect and calls_recursion(goal))]


def exposing(tactic: Tactic) -> Move:
    return Move(tactic, 0.0, 0.0, Effect.EXPOSES, EXPOSING, normalises=True)


@rule(lemmas=NORMAL_FORM)
def unfold_program(goal: GoalFacts, context: Context) -> Offers:
    """Once, at the start. A definition that has lemmas is first left for them."""
    if not context.path.has_only(Effect.INTRODUCES) or not (names := wrappers(goal)):
        return
    chosen = [d for d in goal.definitions if d.name in names]
    is_theory = all(d.lemmas >= THEORY for d in chosen if not d.indirect)
    if (is_theory or is_mathematics(goal)) and not has_loop(goal):
        return
    place = " ".join([*(x.name for x in goal.hypotheses), "⊢"]) if goal.hypotheses else ""
    lemmas = context.present(NORMAL_FORM)
    layers = (
        [d.name for d in chosen if not d.lemmas],
        [d.name for d in chosen if not (d.lemmas and d.indirect)],
        names,
        [d.name for d in chosen if not d.indirect],
    )
    for depth, layer in enumerate(dict.fromkeys(map(tuple, layers))):
        if any(d.name in layer and not d.indirect for d in chosen):
            tactic = Simp(only=True, asks=bool(lemmas), at=place).given(layer, lemmas)
            cost, toll = 0.08 + 0.2 * depth, 0.05 + 0.2 * depth
            normalises = not any(d.lemmas for d in chosen)
            yield Move(tactic, cost, toll, Effect.EXPOSES, EXPOSING, normalises)


@rule()
def unfold_rare_function(goal: GoalFacts, context: Context) -> Offers:
    """A library function that few lemmas mention, such as `Array.eraseIdx!`."""
    plain = [d for d in goal.definitions if not (d.is_local or d.recursive or d.indirect)]
    rare = [d for d in plain if d.in_target and d.weight > RARE and d.name != "String.mk"]
    if not rare:
        return
    rarest = max(rare, key=lambda d: d.weight)
    tactic = Simp(only=True, lemmas=(rarest.name,))
    if context.path.is_condition:
        again = 0.3 * max(context.path.count(Effect.EXPOSES) - 1, 0)
        yield Move(tactic, 0.4 + again, 0.1 + again, Effect.EXPOSES)
    elif not rarest.lemmas:
        yield Move(tactic, 0.2, 0.2, Effect.UNFOLDS)


@rule()
def split_program(goal: GoalFacts, context: Context) -> Offers:
    """A loop inside a branch starts from a state that only that branch's condition makes right."""
    path, loops = context.path, has_loop(goal)
    if not (path.is_in_program and path.has_only(Effect.EXPOSES, Effect.SPLITS, Effect.INTRODUCES)):
        return
    if goal.splits_target:
        # After a `for`, a `match` looks for an early `return`. The invariant must come before that.
        cost = 0.2 if "ForIn.forIn" in goal.symbols else 0.04 if loops else 0.09
        yield Move(Raw("split"), cost, 0.0, Effect.SPLITS, normalises=loops)
    elif loops and goal.splits_hypotheses:
        yield Move(Raw("split", at=goal.splits_hypotheses[0]), 0.1, 0.05, Effect.SPLITS)
