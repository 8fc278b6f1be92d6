"""Steps for inductive predicates: typing rules, operational semantics, sortedness."""

from collections.abc import Sequence

from lean_pool.search.moves import MAIN_GRIND, USUAL, Budget, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.cases import has_theory
from lean_pool.search.rules.induction import induction_on
from lean_pool.search.rules.logic import intro_all
from lean_pool.search.tactics import Grind, OnAll, Raw, grind_for
from messages.lean import GoalFacts, Local

ORDERS = ("LE.le", "LT.lt", "GE.ge", "GT.gt", "Membership.mem")
EVERY_CASE = Budget(40_000, is_long=True)


def _derivations(goal: GoalFacts) -> list[Local]:
    """The hypotheses that an inductive predicate holds."""
    found = (x for x in goal.hypotheses if x.recursive or goal.is_predicate(x.head))
    return [x for x in found if x.head not in ORDERS]


def _closers(goal: GoalFacts, context: Context, laws: Sequence[str] = ()) -> list[Grind]:
    """`grind` with the predicates' constructors, and then with their inversion too."""
    others = (x.head for x in _derivations(goal) if not goal.is_predicate(x.head))
    names = (*goal.predicates, *others)
    grind = grind_for(goal, context.path.carried, goal.own_definitions, laws, names)
    return [grind, grind.given(f"cases {name}" for name in names)]


@rule(facts=["predicates"])
def grind_with_laws(goal: GoalFacts, context: Context) -> Offers:
    """With the laws of the project's classes, and its last theorems about the goal's predicates."""
    if goal.laws:
        tactic = grind_for(goal, context.path.carried, goal.own_definitions, goal.laws)
        yield Move(tactic, 0.55 if context.path and not goal.predicates else 0.3, budget=MAIN_GRIND)


@rule()
def grind_with_constructors(goal: GoalFacts, context: Context) -> Offers:
    if goal.predicates or _derivations(goal):
        yield Move(Raw("contradiction"), 0.05, budget=USUAL.up_to(400))
        closers = dict.fromkeys((*_closers(goal, context), *_closers(goal, context, goal.laws)))
        for position, closer in enumerate(closers):
            yield Move(closer, 0.5 + 0.15 * position, budget=MAIN_GRIND)


@rule(facts=["predicates"])
def eliminate(goal: GoalFacts, context: Context) -> Offers:
    """Taking a hypothesis apart loses nothing, so one way to do that at a time is enough."""
    if not goal.predicates:
        return
    facts = goal.hypotheses
    steps = [
        *(Raw("obtain", f"⟨_, _⟩ := {x.name}") for x in facts if x.head in ("And", "Exists")),
        *(Raw("cases", x.name) for x in facts if x.head == "Or"),
        *(Raw("cases", x.name) for x in _derivations(goal) if not (x.recursive or has_theory(x))),
    ]
    if steps:
        yield Move(steps[0], 0.15, 0.02, Effect.ELIMINATES)
    if goal.head == "forall":
        yield Move(intro_all(goal), 0.1, 0.02, Effect.INTRODUCES)
    if any(x.head == "Eq" for x in facts):
        yield Move(Raw("subst_vars"), 0.14, 0.02, Effect.ELIMINATES)


@rule(facts=["predicates"])
def invert(goal: GoalFacts, context: Context) -> Offers:
    """Within an induction, take the cases of another derivation."""
    if goal.predicates and Effect.INDUCTS in context.path.recent:
        again = 0.5 * context.uses_of(invert)
        for x in (x for x in _derivations(goal) if x.recursive):
            yield Move(Raw("cases", x.name), 0.5 + again, 0.2 + again, Effect.CHANGES)


@rule(facts=["predicates"])
def rule_induction(goal: GoalFacts, context: Context) -> Offers:
    """Induction on one derivation, for all values of what it does not speak of."""
    derivations = _derivations(goal) if goal.predicates else []
    again = 1.3 * context.path.recent.count(Effect.INDUCTS)
    spoken = {name for x in goal.hypotheses for name in x.mentions}
    plain = [x for x in goal.values if not (x.is_type or x.head == "forall")]
    used = [x.name for x in plain if x.in_target or x.name in spoken]
    for first in (x for x in derivations if x.recursive):
        step = induction_on(first.name, [name for name in used if name not in first.mentions])
        yield Move(step, 0.5 + again, 0.4 + again, Effect.INDUCTS)
        for second in (x for x in derivations if x is not first):
            for position, closer in enumerate(_closers(goal, context)):
                tactic = OnAll(OnAll(step, Raw("cases", second.name)), closer, may_fail=True)
                cost = 0.6 + 0.2 * position + again
                yield Move(tactic, cost, 0.2 + again, Effect.INDUCTS, EVERY_CASE)
