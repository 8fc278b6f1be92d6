"""Tactics that decide a goal by themselves."""

from lean_pool.search.moves import GRIND, MAIN_GRIND, TYPED, TYPED_BEATS, USUAL, Budget, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import Grind, Raw, Simp, grind_for
from messages.lean import GoalFacts


def _brief(context: Context) -> Budget:
    return USUAL.up_to(60 if context.path else 300)


def _may_be_arithmetic(goal: GoalFacts) -> bool:
    """`omega` applies constructors first, which can close a goal that has no arithmetic in it."""
    return not goal.is_predicate(goal.head)


@rule()
def typed_tactics(goal: GoalFacts, context: Context) -> Offers:
    """What a person would try first, with all the heartbeats that it would get there."""
    if context.path:
        return
    for cost, names in ((0.4, goal.own_definitions), (0.6, goal.all_definitions), (0.9, ())):
        yield Move(grind_for(goal, names), cost, budget=Budget(TYPED_BEATS, is_main=True))
        simp = Simp(all=True).given(names)
        yield Move(simp, cost + 0.3, budget=Budget(TYPED_BEATS, rarely_loops=True))
    if _may_be_arithmetic(goal):
        yield Move(Raw("omega"), 0.04, budget=TYPED)


@rule()
def rfl(goal: GoalFacts, context: Context) -> Offers:
    yield Move(Raw("rfl"), 0.05, budget=_brief(context), is_quick=True)


@rule()
def omega(goal: GoalFacts, context: Context) -> Offers:
    if _may_be_arithmetic(goal):
        yield Move(Raw("omega"), 0.05, is_quick=True)


@rule()
def assumption(goal: GoalFacts, context: Context) -> Offers:
    if goal.hypotheses:
        yield Move(Raw("assumption"), 0.05, budget=_brief(context), is_quick=True)
        yield Move(Raw("solve_by_elim"), 1.2, budget=USUAL.up_to(400))


def _is_all_unfolded(goal: GoalFacts, context: Context) -> bool:
    return bool(goal.own_definitions) and not (goal.has_lemmas or context.path)


@rule()
def grind_with_definitions(goal: GoalFacts, context: Context) -> Offers:
    """Where no theorem speaks of the hole's definitions, this need not wait for lemmas."""
    if _is_all_unfolded(goal, context):
        tactic = grind_for(goal, context.path.carried, goal.own_definitions)
        yield Move(tactic, 0.4, budget=MAIN_GRIND, is_quick=True)


@rule()
def grind(goal: GoalFacts, context: Context) -> Offers:
    """With the project's definitions in layers: those that no theorem speaks of come first."""
    carried = context.path.carried
    known = (*carried, *goal.own_definitions)
    if goal.has_lemmas:
        folded = grind_for(goal, carried, goal.definitions_without_lemmas)
        yield Move(folded, 0.4, budget=MAIN_GRIND)
    if known and not _is_all_unfolded(goal, context):
        yield Move(grind_for(goal, known), 0.4, budget=MAIN_GRIND, is_quick=True)
    yield Move(Grind(), 0.9 if known else 0.4, budget=GRIND, is_quick=not known)
    if goal.all_definitions != goal.own_definitions:
        yield Move(grind_for(goal, known, goal.all_definitions), 0.6, budget=MAIN_GRIND)


@rule()
def decide(goal: GoalFacts, context: Context) -> Offers:
    yield Move(Raw("decide"), 0.8, budget=USUAL.up_to(1000), is_quick=not goal.locals)
