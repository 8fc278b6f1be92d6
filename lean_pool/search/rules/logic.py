"""Steps that follow the form of the target, and the use of hypotheses."""

import itertools

from lean_pool.search.moves import UNIFYING, Effect, Move, rank_cost
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import OnAll, Raw, Rewrite, Simp
from messages.lean import GoalFacts, Local

CONNECTIVES = ("forall", "Not", "Ne", "And", "Iff", "Or", "Exists", "Eq")
# By a variable's type, and then by a type in the goal, how to make the one into the other.
OTHER_FORMS = {
    "List": {"Array": "{}.toArray"},
    "Array": {"List": "{}.toList"},
    "Nat": {},
    "Int": {},
}
SINGLETONS = {"List": "[{}]", "Array": "#[{}]"}


def intro_all(goal: GoalFacts) -> Raw:
    return Raw("intro", " ".join(goal.binders))


def any_constructor(context: Context) -> Raw:
    """From 4.35, `constructor` warns if several fit, and `constructor!` does not."""
    return Raw("constructor" if "constructor!" in context.lacking else "constructor!")


@rule()
def intro(goal: GoalFacts, context: Context) -> Offers:
    if goal.head == "forall":
        yield Move(intro_all(goal), 0.2, 0.1, Effect.INTRODUCES)
    elif goal.head in ("Not", "Ne"):
        yield Move(Raw("intro", "h"), 0.7, 0.5, Effect.INTRODUCES)


@rule(facts=["terms"])
def through_definition(goal: GoalFacts, context: Context) -> Offers:
    """Take apart what a definition stands for, as one does with `s ⊆ t`, and leave it folded."""
    if context.path.is_in_program:
        return
    if goal.meaning == "forall" and goal.head not in CONNECTIVES:
        yield Move(Raw("intro", " ".join(goal.hidden_binders)), 0.3, 0.3, Effect.INTRODUCES)
    for x in goal.hypotheses:
        if x.meaning in ("And", "Exists"):
            yield Move(Raw("obtain", f"⟨_, _⟩ := {x.name}"), 0.6, 0.5, Effect.USES_HYPOTHESIS)
        elif x.meaning == "Or":
            yield Move(Raw("cases", x.name), 0.6, 0.5, Effect.TAKES_CASES)


@rule()
def constructor(goal: GoalFacts, context: Context) -> Offers:
    if goal.head == "And":
        yield Move(Raw("constructor"), 0.6, 0.4, Effect.DIVIDES)
    elif goal.head == "Iff":
        both = OnAll(Raw("constructor"), Raw("intro", goal.unused_name("h")))
        yield Move(both, 0.5, 0.6, Effect.DIVIDES)
    elif "Or" in (goal.head, goal.meaning):
        yield Move(Raw("left"), 0.9, 1.0, Effect.GUESSES)
        yield Move(Raw("right"), 0.9, 1.0, Effect.GUESSES)
    elif goal.head not in CONNECTIVES:
        toll = 0.3 if goal.is_predicate(goal.head) else 0.6
        yield Move(any_constructor(context), 0.3, toll, Effect.GUESSES)


@rule()
def witness(goal: GoalFacts, context: Context) -> Offers:
    """For `∃`, try the goal's variables and the simplest values."""
    if goal.head != "Exists" and (goal.meaning != "Exists" or context.path.is_in_program):
        return
    values = goal.values[::-1][:8]
    successors = [f"{x.name} + 1" for x in values if x.head in ("Nat", "Int")][:2]
    yield Move(Raw("exact", "⟨_, rfl⟩"), 0.6)
    for x in goal.hypotheses:
        yield Move(Raw("refine", f"⟨_, {x.name}, ?_⟩"), 1.0, 0.6, Effect.CHANGES)
        yield Move(Raw("exact", f"⟨_, {x.name}⟩"), 1.0)
    yield Move(Raw("exact", "⟨_, _, rfl, by simp_all⟩"), 0.9)
    for term in (*(x.name for x in values), "0", *successors, "1", "[]"):
        yield Move(Raw("refine", f"⟨{term}, ?_⟩"), 0.6, 0.6, Effect.GUESSES)


def _forms(goal: GoalFacts, x: Local) -> list[str]:
    others = OTHER_FORMS.get(x.head, SINGLETONS).items()
    return [x.name, *(form.format(x.name) for head, form in others if head in goal.symbols)]


@rule(facts=["symbols"])
def witness_from_other_side(goal: GoalFacts, context: Context) -> Offers:
    """What one side of an equivalence says exists usually serves the other side too."""
    if goal.head == "Iff" and "Exists" in goal.symbols:
        if not context.uses_of(witness_from_other_side):
            opening = Raw("(try", "simp only [forall_exists_index, and_imp])")
            opened = OnAll(OnAll(Raw("constructor"), opening), Raw("intros"))
            yield Move(OnAll(opened, Raw("subst_vars")), 0.3, 0.2, Effect.CHANGES)
    elif goal.head == "Exists" and context.is_after(witness_from_other_side, within=2):
        forms = [_forms(goal, x) for x in goal.values[-3:] if not x.is_type]
        for chosen in (*itertools.permutations(forms, 2), *zip(forms)):
            for terms in itertools.product(*chosen):
                yield Move(Raw("exact", f"⟨{', '.join(terms)}, by simp_all⟩"), 0.15)


@rule()
def ext(goal: GoalFacts, context: Context) -> Offers:
    path = context.path
    if goal.head != "Eq":
        return
    if goal.carrier == "Bool":
        yield Move(Rewrite("Bool.eq_iff_iff"), 1.2, 0.9, Effect.CHANGES)
    elif goal.carrier not in ("Nat", "Int") and Effect.EXTENDS not in path:
        yield Move(Raw("ext"), 0.8, 0.9, Effect.EXTENDS)
        yield Move(Raw("ext1"), 0.5, 0.9 if Effect.INDUCTS in path else 0.5, Effect.EXTENDS)


@rule()
def congr(goal: GoalFacts, context: Context) -> Offers:
    if goal.congruent:
        yield Move(Raw("congr", "1"), 0.5, 0.6, Effect.GUESSES)
        yield Move(Raw("congr"), 1.1, 0.9, Effect.GUESSES)


@rule()
def use_hypothesis(goal: GoalFacts, context: Context) -> Offers:
    """Apply one of the last hypotheses, rewrite with it, or simplify it."""
    for position, x in enumerate(goal.hypotheses[::-1][:5]):
        cost = 0.9 + rank_cost(position)
        yield Move(Raw("simpa", f"using {x.name}"), cost + 0.2)
        yield Move(Raw("apply", x.name), cost, cost - 0.2, Effect.GUESSES, UNIFYING)
        if x.head in ("Eq", "Iff", "forall"):
            yield Move(Rewrite(x.name), cost, cost - 0.3, Effect.CHANGES, UNIFYING)
            yield Move(Rewrite(x.name, backwards=True), cost + 0.4, cost, Effect.CHANGES, UNIFYING)
            backward = Simp().given(context.path.carried, [f"← {x.name}"])
            yield Move(backward, cost + 0.6, cost + 0.3, Effect.SIMPLIFIES)
        else:
            yield Move(Simp(at=x.name), cost + 0.5, cost, Effect.SIMPLIFIES)
