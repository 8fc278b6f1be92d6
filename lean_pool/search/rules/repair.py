"""The pieces of a proof that failed: a broken one of the user's, or an unfinished candidate."""

from lean_pool.search.moves import MAIN_GRIND, TYPED, USUAL, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.logic import intro_all
from lean_pool.search.tactics import Simp, grind_for, read
from messages.lean import GoalFacts


@rule()
def old_ending(goal: GoalFacts, context: Context) -> Offers:
    """It comes before all else, so that as much of the old proof is kept as can be."""
    endings = context.steering.hints.endings
    for position, ending in enumerate(endings):
        yield Move(read(ending), 0.01 + 0.02 * position, budget=TYPED)
    if endings and goal.head == "forall":
        # A statement that gained a premise may need no other change.
        yield Move(intro_all(goal), 0.07, 0.0, Effect.CHANGES)


@rule()
def old_step(goal: GoalFacts, context: Context) -> Offers:
    for position, step in enumerate(context.steering.hints.steps):
        cost = 0.3 + rank_cost(position)
        yield Move(read(step), cost, cost - 0.15, Effect.CHANGES, USUAL.up_to(12_000))


@rule()
def old_lemmas(goal: GoalFacts, context: Context) -> Offers:
    if not (cited := context.steering.hints.lemmas):
        return
    local = {x.name for x in goal.locals}
    lemmas = tuple(name for name in cited if name not in local)
    names = (*context.path.carried, *goal.own_definitions, *lemmas)
    yield Move(Simp().given(cited), 0.2, 0.3, Effect.SIMPLIFIES, carries=lemmas)
    if goal.hypotheses:
        yield Move(Simp(all=True).given(names), 0.3, 0.4, Effect.SIMPLIFIES, carries=lemmas)
    yield Move(grind_for(goal, names), 0.5, budget=MAIN_GRIND.up_to(12_000))
