"""Inductions on variables, on hypotheses and on the calls of functions."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lean_pool.search.moves import LONG, MAIN_GRIND, Budget, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.programs.hints import HINT_LEMMAS, usual_hints
from lean_pool.search.sources.lemmas import later, with_lemmas
from lean_pool.search.tactics import OnAll, Raw, Simp, Tactic, grind_for, steps
from lean_pool.text.lexer import last_part
from messages.lean import Call, GoalFacts, Lemma, Local

# It has several goals to close.
EVERY_CASE = Budget(is_long=True, is_main=True)

# By a type, how the names of the lemmas about its steps end.
STEPS = {"Nat": ("_succ", "_succ_last", "_add_one"), "List": ("_cons", "_concat")}
# For these, a principle from the library is seldom what is needed.
PLAIN = ("LE.le", "LT.lt", "Membership.mem", "Or", "And", "Exists", "Int", "Rat", "Real")


def induction_on(name: str, general: Sequence[str] = ()) -> Raw:
    return Raw("induction", f"{name} generalizing {' '.join(general)}" if general else name)


def recursive_predicates(goal: GoalFacts) -> list[str]:
    """Those that both a hypothesis and the target have. `grind` uses their constructors."""
    heads = (x.head for x in goal.hypotheses if x.recursive and x.head not in PLAIN)
    return [head for head in heads if head in goal.target_symbols]


def _again(context: Context) -> float:
    recent = context.path.recent
    return 1.3 * recent.count(Effect.INDUCTS) + 0.15 * len(recent)


def _variables(goal: GoalFacts) -> list[Local]:
    """Those that a recursive function looks at come first."""
    usable = [x for x in goal.values if x.recursive and x.in_target]
    return sorted(usable, key=lambda x: not x.scrutinised)


def _on_variable(goal: GoalFacts, x: Local, cost: float) -> Iterator[Move]:
    # Lean refuses to generalise a variable that `x` depends on, or one that depends on `x`.
    values = [y for y in goal.values if y.in_target and y is not x and not y.is_type]
    others = [y for y in values if x.name not in y.mentions and y.name not in x.mentions]
    every = tuple(y.name for y in others)
    plain = tuple(y.name for y in others if y.head != "forall")
    # The more general hypothesis nearly always serves; shortening drops it if it can.
    for general, more in {every: 1.0, (): 0.9, plain: 0.0}.items():
        tactic, total = induction_on(x.name, general), cost + more
        yield Move(tactic, total, total, Effect.INDUCTS, is_long_shot=not x.scrutinised)


def _on_variables(goal: GoalFacts, context: Context) -> Iterator[Move]:
    for position, x in enumerate(_variables(goal)[:4]):
        cost = (0.5 if x.scrutinised else 1.2) + rank_cost(position) + _again(context)
        yield from _on_variable(goal, x, cost)


def _on_hypotheses(goal: GoalFacts, context: Context) -> Iterator[Move]:
    for x in (x for x in goal.hypotheses if x.recursive):
        # One derivation is mostly turned into another of its kind step by step.
        cost = 1.8 if x.head in ("LE.le", "LT.lt") else 0.4 if x.head == goal.head else 0.8
        cost += _again(context)
        yield Move(induction_on(x.name), cost, cost, Effect.INDUCTS, is_long_shot=cost > 1.7)


def _following(call: Call) -> Tactic:
    """Lean unfolds the call only in the target."""
    tactic = Raw("fun_induction" if call.recursive else "fun_cases", call.text)
    if not call.hypothesis:
        return tactic
    return steps(Raw("revert", call.hypothesis), OnAll(tactic, Raw("intro", call.hypothesis)))


def _on_calls(goal: GoalFacts, context: Context) -> Iterator[Move]:
    # The more lemmas a library function has, the less its definition is needed.
    known = {d.name: d.lemmas for d in goal.definitions if not d.is_local}
    for position, call in enumerate(goal.calls):
        cost = 0.7 + 0.2 * math.log1p(known.get(call.function, 0) / 6) + rank_cost(position)
        # No variable's induction follows such a function.
        cost += _again(context) - 0.4 * call.well_founded
        carries = goal.for_simp([call.function])
        yield Move(_following(call), cost, cost, Effect.INDUCTS, carries=carries)


@rule()
def induction(goal: GoalFacts, context: Context) -> Offers:
    """On a variable, or on a hypothesis."""
    yield from _on_variables(goal, context)
    yield from _on_hypotheses(goal, context)


@rule()
def fun_induction(goal: GoalFacts, context: Context) -> Offers:
    """Follow the cases of a function that the target calls, or whose result a hypothesis gives."""
    return _on_calls(goal, context)


@rule()
def fun_induction_with_others(goal: GoalFacts, context: Context) -> Offers:
    """Then `grind` for every case, with the definitions that the cases have not unfolded."""
    calls = [c for c in goal.calls if c.recursive and c.function in goal.own_definitions]
    for position, call in enumerate(calls[:2]) if not context.path else ():
        others = (name for name in goal.own_definitions if name != call.function)
        inverted = (f"cases {name}" for name in goal.predicates)
        closer = grind_for(goal, others, goal.predicates, inverted, goal.laws)
        cost = 0.45 + 0.1 * position
        yield Move(OnAll(_following(call), closer), cost, budget=EVERY_CASE)
        if goal.predicates:
            tactic = OnAll(_following(call), closer.given(goal.theorems), may_fail=True)
            yield Move(tactic, cost + 0.1, 0.1, Effect.INDUCTS, EVERY_CASE)


@rule()
def induction_then_simp(goal: GoalFacts, context: Context) -> Offers:
    """Whole proofs of one line, which are tried once before the search."""
    if not context.is_before_search:
        return
    own = goal.own_definitions
    openings = [induction_on(x.name) for x in _variables(goal)[:2]]
    calls = [call for call in goal.target_calls[:1] if call.recursive and call.function in own]
    openings += [Raw("fun_induction", call.text) for call in calls]
    small = [x for x in goal.locals if len(x.constructors) > 1 and not x.recursive]
    openings += [Raw("cases", x.name) for x in small[:2]]
    # Without a definition to unfold, `grind` is slow to fail: the search gets to it later.
    simp = Simp(all=True).given(goal.for_simp(own))
    for closer in (simp, grind_for(goal, own)) if own else (simp,):
        for opening in openings:
            yield Move(OnAll(opening, closer), 1.0, effect=Effect.INDUCTS, is_quick=True)


@rule(lemmas=HINT_LEMMAS)
@with_lemmas
@later(0.6)
def induction_then_grind(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """`grind` at the hole's own goal, alone and for every case of an induction.

    Step by step, the search would first change each case with `simp`.
    """
    derived = recursive_predicates(goal)
    if not context.path.has_only(Effect.INTRODUCES, *[Effect.DIVIDES] * bool(derived)):
        return
    names = [x.name for x in lemmas if not (x.is_simp or x.name in context.patternless)]
    plain = grind_for(goal, goal.definitions_without_lemmas, usual_hints(goal, context), derived)
    informed = plain.given(names[:3])
    yield Move(informed, 1.0, budget=MAIN_GRIND)
    kinds = (_on_variables, _on_hypotheses, _on_calls)
    openings = sorted((m for kind in kinds for m in kind(goal, context)), key=lambda m: m.cost)
    closers = [(1.2, plain), (1.4, informed)]
    if theorems := [name for name in goal.theorems if name not in context.patternless]:
        closers.append((1.1, grind_for(goal, goal.own_definitions, theorems)))
    for position, opening in enumerate(openings[:3]):
        for cost, closer in closers:
            yield Move(OnAll(opening.tactic, closer), cost + 0.1 * position, budget=EVERY_CASE)


@rule(tactics=["classical skip"])
def library_induction(goal: GoalFacts, context: Context) -> Offers:
    """With the principles that the library's own proofs use most, such as `Finset.induction_on`."""
    subjects = [x for x in goal.locals if x.in_target or (x.is_proof and x.head != "Eq")]
    for x in subjects if not context.path.is_in_program else ():
        start = 1.5 if x.recursive or x.head in PLAIN else 0.8
        for position, principle in enumerate(x.principles):
            cost = start + 1.5 * rank_cost(position) + _again(context)
            targets = [x.name, *(f"{name}, {x.name}" for name in x.mentions[-1:] if x.is_proof)]
            for tactic in (Raw("induction", f"{each} using {principle}") for each in targets):
                move = Move(tactic, cost, cost, Effect.INDUCTS, is_long_shot=True)
                yield replace(move, otherwise=replace(move, tactic=steps(Raw("classical"), tactic)))
                if not position and start < 1 and context.path.has_only(Effect.INTRODUCES):
                    closing = steps(Raw("classical"), OnAll(tactic, Simp(all=True)))
                    yield Move(closing, start - 0.4)


@rule()
def induction_after_clearing(goal: GoalFacts, context: Context) -> Offers:
    """Other hypotheses about a derivation's subject would become premises of the induction's."""
    for x in (
        x for x in goal.hypotheses if x.recursive and goal.predicates and x.head not in PLAIN
    ):
        shared = (y for y in goal.hypotheses if y is not x and set(y.mentions) & set(x.mentions))
        if (others := " ".join(y.name for y in shared)) and Effect.INDUCTS not in context.path:
            yield Move(steps(Raw("clear", others), induction_on(x.name)), 0.6, 0.6, Effect.INDUCTS)


def _step_lemmas(goal: GoalFacts, x: Local, lemmas: Sequence[Lemma]) -> list[tuple[str, ...]]:
    """For each way to take one step of its type, what the goal's functions do with that step."""
    functions = {last_part(name) for name in goal.target_symbols}
    names = [lemma.name for lemma in lemmas if not lemma.is_simp]
    groups = (
        [name for name in names if last_part(name) in {each + ending for each in functions}]
        for ending in STEPS[x.head]
    )
    return [tuple(group[:4]) for group in groups if group]


@rule()
@with_lemmas
def induction_by_lemmas(goal: GoalFacts, context: Context, lemmas: Sequence[Lemma]) -> Offers:
    """Where lemmas, and not the definitions themselves, say how a step goes.

    Variables that are taken apart together, as two lists in a comparison are, go in one step.
    """
    if goal.definitions_without_lemmas or not context.path.has_only(Effect.INTRODUCES):
        return
    variables = [x for x in _variables(goal) if x.head in STEPS][:3]
    for position, x in enumerate(variables):
        opening, cost = (
            min(_on_variable(goal, x, 0), key=lambda m: m.cost).tactic,
            0.5 + 0.1 * position,
        )
        # With the project's own definitions, one `grind` for every case is the plainer proof.
        cost += 1.0 if goal.own_definitions else 0
        for names in _step_lemmas(goal, x, lemmas):
            tactic = OnAll(opening, Simp(all=True).given(names), may_fail=True)
            yield Move(
                tactic, cost, cost - 0.2, Effect.INDUCTS, LONG, carries=names, is_long_shot=True
            )
        if (others := [y for y in variables if y is not x]) and position < 2:
            cases = functools.reduce(OnAll, (Raw("cases", y.name) for y in others), opening)
            tactic = OnAll(cases, Simp(all=True), may_fail=True)
            yield Move(tactic, cost + 0.3, cost + 0.1, Effect.INDUCTS, LONG, is_long_shot=True)
