"""Simplifying, and unfolding the definitions in a goal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lean_pool.search.moves import GRIND, Budget, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules import closers
from lean_pool.search.sources.lemmas import ask_for_lemmas
from lean_pool.search.tactics import Raw, Rewrite, Simp, grind_for, simp_for
from messages.lean import Definition, GoalFacts, Lemma

STEADY = Budget(rarely_loops=True)


@rule()
def simp(goal: GoalFacts, context: Context) -> Offers:
    """With the project's definitions. Those that have lemmas are first left folded."""
    full, carried = simp_for(goal), context.path.carried
    own = goal.for_simp(goal.own_definitions)
    names = (*goal.for_simp(carried), *own)
    move = Move(full, 0.1, 0.15, Effect.SIMPLIFIES, STEADY, not goal.has_lemmas, carries=own)
    if context.path.last is Effect.NOTES:
        move = replace(move, cost=0.6, normalises=False)
    if goal.has_lemmas:
        bare = goal.for_simp(goal.definitions_without_lemmas)
        yield replace(move, tactic=full.given(goal.for_simp(carried), bare), carries=bare)
        move = replace(move, toll=0.3)
    if goal.hypotheses:
        yield replace(
            move, tactic=Simp().given(names), cost=max(move.cost, 0.3), toll=0.3, is_quick=True
        )
        yield Move(Simp().given(names, ["*"]), 0.6, 0.5, Effect.SIMPLIFIES, STEADY, carries=own)
    yield replace(move, tactic=full.given(names), is_quick=True)
    if carried or goal.own_definitions:
        yield Move(full, 0.7, 0.6, Effect.SIMPLIFIES, STEADY)


def _erasing(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    if erased := tuple(f"-{x.name}" for x in lemmas if x.rests_on_sorry and x.is_simp):
        path = replace(context.path, carried=context.path.carried + erased)
        for each in (simp, closers.grind_with_definitions, closers.grind):
            yield from each.moves(goal, replace(context, path=path))


@rule()
def simp_without_holes(goal: GoalFacts, context: Context) -> Offers:
    """Where a proof may not rest on a `sorry`, turn off the `simp` lemmas that do."""
    if context.steering.strict:
        yield ask_for_lemmas(context, _erasing)


def _worth_unfolding(goal: GoalFacts) -> list[Definition]:
    ranked = sorted(goal.definitions, key=lambda d: (d.indirect, not d.is_local, -d.weight))
    return [d for d in ranked if d.is_local or d.weight > 3.5][:6]


def _with_costs(goal: GoalFacts) -> Iterator[tuple[Definition, float]]:
    for position, d in enumerate(_worth_unfolding(goal)):
        start = 0.5 if d.is_local or not d.lemmas else 0.9
        yield d, start + rank_cost(position) + (0.6 if d.indirect else 0)


def _risk(definition: Definition) -> float:
    return 1.5 if definition.endless else 0.0


@rule()
def simp_with_definition(goal: GoalFacts, context: Context) -> Offers:
    """`simp` and `grind` with one more definition, a library's too, and then with several."""
    full, carried = simp_for(goal), context.path.carried
    for d, cost in _with_costs(goal):
        tactic, carries = full.given(carried, [d.name]), goal.for_simp([d.name])
        yield Move(tactic, cost + _risk(d), cost, Effect.SIMPLIFIES, carries=carries)
        yield Move(grind_for(goal, carried, [d.name]), cost + 1.0, budget=GRIND)
    ranked = [d.name for d in _worth_unfolding(goal)]
    for count in sorted({2, len(ranked)}):
        if 1 < count <= len(ranked):
            names = goal.for_simp(ranked[:count])
            yield Move(full.given(carried, names), 0.9, 1.0, Effect.SIMPLIFIES, carries=names)
            yield Move(grind_for(goal, ranked[:count]), 1.6, budget=GRIND)


@rule()
def unfold(goal: GoalFacts, context: Context) -> Offers:
    again = context.path.count(Effect.UNFOLDS)
    for d, cost in _with_costs(goal):
        if d.in_target:
            yield Move(Raw("unfold", d.name), cost + 0.4, cost + 0.3 + again, Effect.UNFOLDS)
            yield Move(Rewrite(d.name), cost + 0.7, cost + 0.5 + again, Effect.UNFOLDS)
            only = Simp(only=True, lemmas=(d.name,))
            yield Move(only, cost + 0.5 + _risk(d), cost + 0.3, Effect.UNFOLDS)
        elif not d.indirect:
            yield Move(Raw("unfold", d.name, at="*"), cost + 0.8, cost + 0.6, Effect.UNFOLDS)
