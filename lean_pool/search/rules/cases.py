"""Case splits, and taking variables and hypotheses apart."""

from collections.abc import Sequence
from dataclasses import replace

from lean_pool.search.moves import Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.rules.logic import any_constructor
from lean_pool.search.rules.programs.unfolding import THEORY
from lean_pool.search.tactics import Raw, Tactic, steps
from messages.lean import GoalFacts, Local

# Relations which say that one side is made of the other and some more, with a pattern for that.
DECOMPOSITIONS = {
    "List.IsPrefix": "_",
    "List.IsSuffix": "_",
    "List.IsInfix": "_, _",
    "Dvd.dvd": "_",
}
# Their theories are built on their fields, so people take them apart however many lemmas they have.
CONTAINERS = ("Array", "Vector", "Fin", "Prod", "Sigma", "Subtype", "BitVec", "MProd", "PProd")
# What it costs more to take apart something that people use only through its lemmas.
THEORY_COST = 0.8


@rule()
def split(goal: GoalFacts, context: Context) -> Offers:
    """On an `if` or a `match`."""
    if goal.splits_target:
        yield Move(Raw("split"), 0.3, 0.25, Effect.SPLITS)
    for name in goal.splits_hypotheses[:2]:
        yield Move(Raw("split", at=name), 1.0, 0.8, Effect.SPLITS)
    for condition in goal.conditions[:2]:
        yield Move(Raw("by_cases", f"hc : {condition}"), 1.1, 0.8, Effect.SPLITS)


def _with_cases(goal: GoalFacts) -> list[Local]:
    """A string's fields are its bytes, which no lemma about strings speaks of."""
    return [x for x in goal.values if x.constructors and x.head != "String"]


def _is_record(x: Local) -> bool:
    return len(x.constructors) == 1 and 0 < x.constructors[0] <= 2 and not x.recursive


def has_theory(x: Local) -> bool:
    return len(x.constructors) == 1 and x.lemmas >= THEORY and x.head not in CONTAINERS


def _taking_apart(records: Sequence[Local], substituted: int) -> Tactic:
    """For the first few, `rfl` substitutes a second field that is an equation."""
    lines = []
    for position, x in enumerate(records):
        rest = ["rfl" if position < substituted else "_"] * (x.constructors[0] - 1)
        lines.append(Raw("rcases", f"{x.name} with ⟨{', '.join([x.name, *rest])}⟩"))
    return steps(*lines)


@rule()
def destructure(goal: GoalFacts, context: Context) -> Offers:
    """Take all the small structures apart at once."""
    if not (records := list(filter(_is_record, _with_cases(goal)))):
        return
    # In a proof about a program, an array is better left whole.
    is_array = context.path.is_in_program and all(x.head == "Array" for x in records)
    again = 0.6 * (context.uses_of(destructure) + is_array)
    if plain := [x for x in records if not has_theory(x)]:
        records = plain
    else:
        again += THEORY_COST
    move = Move(_taking_apart(records, 0), 0.5 + again, 0.4 + again, Effect.CHANGES)
    for substituted in sorted({1, len(records)}):
        if (tactic := _taking_apart(records, substituted)) != move.tactic:
            move = replace(move, tactic=tactic, otherwise=move)
    yield move


@rule()
def cases_of_variable(goal: GoalFacts, context: Context) -> Offers:
    repeat = 0.5 * context.path.count(Effect.TAKES_CASES)
    is_in_induction = Effect.INDUCTS in context.path.recent
    inductive = goal.induction_hypotheses
    fixed = {name for x in inductive for name in x.mentions}
    for x in _with_cases(goal):
        is_small = not x.recursive and len(x.constructors) > 1
        # A function that recurses on one argument often matches on another too.
        is_likely = is_small or (x.in_target and is_in_induction)
        cost = (0.6 if x.scrutinised else 0.6 + 0.15 if is_likely else 1.4) + repeat
        cost += 0 if x.in_target else 0.6
        # Before any induction, `induction` does all that `cases` would.
        cost += 0.4 if x.recursive and not is_in_induction else 0
        cost += (0.5 if _is_record(x) else 0) + THEORY_COST * has_theory(x)
        # The step case is stuck on a variable for all of whose values its hypothesis holds.
        if x.scrutinised and x.in_target and inductive and x.name not in fixed:
            cost = 0.25 + 0.3 * repeat
        yield Move(Raw("cases", x.name), cost, cost, Effect.TAKES_CASES, is_long_shot=x.recursive)


@rule()
def cases_of_hypothesis(goal: GoalFacts, context: Context) -> Offers:
    repeat = 0.5 * context.path.count(Effect.TAKES_CASES)
    for x in goal.hypotheses:
        if x.head in ("And", "Exists"):
            yield Move(Raw("obtain", f"⟨_, _⟩ := {x.name}"), 0.5, 0.3, Effect.USES_HYPOTHESIS)
        elif x.head in DECOMPOSITIONS:
            tactic = Raw("obtain", f"⟨{DECOMPOSITIONS[x.head]}, rfl⟩ := {x.name}")
            yield Move(tactic, 0.5, 0.3, Effect.USES_HYPOTHESIS)
        elif x.head == "Eq":
            yield Move(Raw("subst", x.name), 0.5, 0.3, Effect.USES_HYPOTHESIS)
        elif x.constructors and x.head != "True":
            is_plain = x.head == "Or" or (len(x.constructors) == 1 and not x.recursive)
            cost, cases = (0.5 if is_plain else 1.2) + repeat, Raw("cases", x.name)
            yield Move(cases, cost, cost + THEORY_COST / 2 * has_theory(x), Effect.TAKES_CASES)
            if is_plain and x.head == goal.head not in ("Or", "Iff"):
                toll = 0.1 + THEORY_COST / 2 * has_theory(x)
                yield Move(steps(cases, any_constructor(context)), 0.2, toll, Effect.DIVIDES)
