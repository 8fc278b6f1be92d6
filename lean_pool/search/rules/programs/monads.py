"""Runs the `do` blocks of `Except` and `StateT`, which `simp` alone leaves as they are."""

from lean_pool.search.moves import LONG, Effect, Move
from lean_pool.search.rule import Context, Offers, rule
from lean_pool.search.tactics import Simp
from messages.lean import GoalFacts

CLASSES = ("bind", "pure", "Functor.map")
THROWING = ("throw", "throwThe", "MonadExceptOf.throw", "Except.bind", "Except.pure", "Except.map")
WITH_STATE = (
    "StateT.run", "StateT.bind", "StateT.pure", "StateT.map", "get", "getThe", "MonadStateOf.get",
    "StateT.get", "set", "StateT.set", "modify", "modifyGet", "MonadStateOf.modifyGet",
    "StateT.modifyGet",
)  # fmt: skip
# By a constant in the goal, the definitions that its monad's operations are made of.
OPERATIONS = {"Except": THROWING, "StateT.run": WITH_STATE}


@rule(facts=["symbols"])
def run_monad(goal: GoalFacts, context: Context) -> Offers:
    names = tuple(name for symbol in goal.symbols for name in OPERATIONS.get(symbol, ()))
    if names and goal.own_definitions and not context.is_after(run_monad, within=1):
        lemmas = (*goal.for_simp(goal.all_definitions), *CLASSES, *names)
        tactic = Simp(only=True, asks=True, at="*" if goal.hypotheses else "").given(lemmas)
        yield Move(tactic, 0.3, 0.1, Effect.TRANSLATES, LONG)
