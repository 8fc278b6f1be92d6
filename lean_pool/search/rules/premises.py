"""The steps that use the lemmas which were retrieved for a goal."""

from collections.abc import Iterator, Sequence

from lean_pool.search.moves import MAIN_GRIND, UNIFYING, Budget, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.induction import recursive_predicates
from lean_pool.search.rules.mathlib.shapes import ORDERS
from lean_pool.search.sources.lemmas import later, with_lemmas
from lean_pool.search.tactics import (
    OnAll,
    Raw,
    Rewrite,
    Simp,
    grind_for,
    simp_for,
)
from messages.lean import GoalFacts, Lemma

# So many of the best lemmas are also tried where nothing says that they match.
UNMATCHED, WIDE_UNMATCHED = 12, 48
SHORT = Budget(1000, share=0.3)
MANY_LEMMAS = MAIN_GRIND.up_to(12_000)


def _with_costs(lemmas: Sequence[Lemma]) -> Iterator[tuple[Lemma, float]]:
    for position, lemma in enumerate(lemmas):
        cost = 0.6 + 1.2 * rank_cost(position) + (0.3 if lemma.rests_on_sorry else 0)
        cost += 1.5 * max(0.0, 0.6 - lemma.score) - 0.5 * max(0.0, min(lemma.score, 1.4) - 0.6)
        yield lemma, cost


def _best(context: Context, lemmas: Sequence[Lemma]) -> Iterator[tuple[Lemma, float]]:
    return _with_costs(lemmas[: WIDE_UNMATCHED if context.steering.is_wide else UNMATCHED])


@rule()
@with_lemmas
def apply_lemma(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    fitting = [(lemma, cost) for lemma, cost in _with_costs(lemmas) if lemma.applies]
    is_whole = goal.head in ORDERS and {name for name, _ in goal.algebras} in ({"Nat"}, {"Int"})
    closer = Raw("omega") if is_whole else simp_for(goal)
    for position, (lemma, cost) in enumerate(fitting):
        apply, toll = Raw("apply", lemma.name), cost + 0.1
        yield Move(apply, cost - 0.9, toll, Effect.GUESSES, UNIFYING, is_quick=position < 3)
        yield Move(OnAll(apply, Raw("assumption")), cost - 0.7, budget=UNIFYING)
        if position < (3 if context.path else 8) and not context.path.is_in_program:
            soon = min(cost - 0.4, 0.6 + rank_cost(position))
            yield Move(OnAll(apply, closer), soon)
        if goal.hypotheses:
            tactic = OnAll(apply, Raw("assumption"), may_fail=True)
            yield Move(tactic, cost - 0.5, toll, Effect.GUESSES, UNIFYING)
    for lemma, cost in _best(context, lemmas):
        if not lemma.applies:
            yield Move(Raw("apply", lemma.name), cost - 0.3, cost + 0.3, Effect.GUESSES, UNIFYING)


@rule()
@with_lemmas
def rewrite_with_lemma(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    forward = [(lemma, cost) for lemma, cost in _with_costs(lemmas) if lemma.forward]
    for position, (lemma, cost) in enumerate(forward):
        tactic = Rewrite(lemma.name)
        yield Move(tactic, cost - 0.5, cost - 0.1, Effect.CHANGES, UNIFYING, is_quick=position < 3)
    backward = [(lemma, cost) for lemma, cost in _with_costs(lemmas) if lemma.backward]
    for position, (lemma, cost) in enumerate(backward):
        tactic = Rewrite(lemma.name, backwards=True)
        yield Move(tactic, cost + 0.4, cost + 0.4, Effect.CHANGES, UNIFYING, is_quick=position < 2)


@rule()
@with_lemmas
def simp_with_lemma(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """With one lemma that `simp` does not have already, and then with several."""
    full, carried = simp_for(goal), context.path.carried

    def adding(simp: Simp, name: str, cost: float, toll: float, *more: str) -> Move:
        tactic = simp.given(carried, [name], more)
        return Move(tactic, cost, toll, Effect.SIMPLIFIES, carries=(name,))

    for lemma, cost in _with_costs(lemmas):
        if (lemma.forward or lemma.in_hypothesis) and not lemma.is_simp:
            yield adding(full, lemma.name, cost, cost)
        if lemma.forward and goal.hypotheses and not lemma.is_simp:
            yield adding(Simp(), lemma.name, cost + 0.6, cost + 0.2, "*")
        if lemma.backward:
            yield Move(full.given([f"← {lemma.name}"]), cost + 0.5, cost + 0.5, Effect.SIMPLIFIES)
    for lemma, cost in _best(context, lemmas):
        if not (lemma.forward or lemma.is_simp):
            yield adding(full, lemma.name, cost + 0.5, cost + 0.3)
    rewriting = [x.name for x in lemmas if (x.forward or x.in_hypothesis) and not x.is_simp]
    for count in (2, 4, 8):
        if len(rewriting) >= count:
            tactic = full.given(carried, rewriting[:count])
            yield Move(tactic, 0.5 + count / 20, 0.3 + count / 16, Effect.SIMPLIFIES)
    if context.is_before_search:
        own = goal.for_simp(goal.own_definitions)
        for lemma in [lemma for lemma in lemmas if lemma.forward][:3]:
            if not lemma.is_simp:
                yield Move(Simp().given(own, [lemma.name]), 0.6, is_quick=True)


@rule()
@with_lemmas
def simpa_using_lemma(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    for lemma, cost in _best(context, lemmas):
        yield Move(Raw("simpa", f"using {lemma.name}"), cost + 0.6)
        yield Move(Raw("simpa", f"using {lemma.name} .."), cost + 0.7)


@rule()
@with_lemmas
@later(0.6)
def grind_with_lemmas(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """Those that are no rewrite rules get a try of their own, since `simp` skips them."""
    items = {f"= {x.name}" if x.forward else x.name: x for x in lemmas}
    names = [item for item in items if item not in context.patternless]
    bare = (*goal.definitions_without_lemmas, *recursive_predicates(goal))
    if others := [name for name in names if not items[name].forward][:5]:
        yield Move(grind_for(goal, bare, others), 0.8, budget=MANY_LEMMAS)
    for count, cost in ((4, 1.0), (10, 1.3), (20, 1.9)):
        if len(names) > count // 2:
            tactic = grind_for(goal, goal.own_definitions, names[:count])
            yield Move(tactic, cost, budget=MANY_LEMMAS)
            if goal.has_lemmas:
                yield Move(grind_for(goal, bare, names[:count]), cost - 0.4, budget=MANY_LEMMAS)


@rule(tactics=["simp_rw [x]", "convert x"])
@with_lemmas
def towards_lemma(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """Rewrite under binders or in a hypothesis, or make the target match a lemma part by part."""
    if "simp_rw" in context.lacking:
        return
    for position, (lemma, cost) in enumerate(_with_costs(lemmas[:UNMATCHED])):
        for matches, item, more in ((lemma.forward, "{}", 0.1), (lemma.backward, "← {}", 0.6)):
            if matches:
                tactic = Raw("simp_rw", lemmas=(item.format(lemma.name),))
                yield Move(tactic, cost + more, cost + more - 0.1, Effect.CHANGES, SHORT)
        for x in goal.hypotheses[::-1][:3] if lemma.in_hypothesis else ():
            tactic = Raw("rw", at=x.name, lemmas=(lemma.name,))
            yield Move(tactic, cost - 0.2, cost, Effect.CHANGES, UNIFYING)
        if position < 4 and not lemma.applies:
            tactic = Raw("convert", f"{lemma.name} .. using 1")
            yield Move(tactic, cost + 0.6, cost + 0.3, Effect.GUESSES, SHORT)
