"""How the Coordinator chooses what to try next, from the goal and from what has failed. Pure.

To add a strategy, write a function like these, and list it in `STRATEGIES`. It chooses among the
methods of `messages/prover/events.py`. A new way to prove things is a rule of the search.
"""

from collections.abc import Callable
from typing import NamedTuple

from messages.prover.events import Method, Strategy
from messages.prover.state import State


class Choice(NamedTuple):
    strategy: Strategy
    methods: tuple[Method, ...]
    reason: str


def _untried(state: State, strategy: Strategy, reason: str, *methods: Method) -> Choice | None:
    left = tuple(method for method in methods if method not in state.methods)
    return Choice(strategy, left, reason) if left and not state.task.searched else None


def _searching(state: State, strategy: Strategy, reason: str, method: Method) -> Choice | None:
    return _untried(state, strategy, reason, method) if state.settings.search else None


def _long(state: State, reason: str, method: Method) -> Choice | None:
    is_blocked = bool(state.unfinished_definitions)
    return None if is_blocked else _searching(state, "refinement", reason, method)


def shortening(state: State) -> Choice:
    """Nothing else is tried on a proof that is right."""
    reason = "drop what the proof does not need, and search for fewer steps"
    return _untried(state, "refinement", reason, "shortening") or Choice("refinement", (), reason)


def cheap_candidates(state: State) -> Choice | None:
    methods: list[Method] = ["given"] if state.settings.tries else []
    if state.task.hole.broken:
        methods.append("edits")
    elif state.settings.search:
        methods.append("closers")
    return _untried(state, "exploration", "try the cheap candidates first", *methods)


def counterexample(state: State) -> Choice | None:
    reason = "test the goal on small values, in case it is false"
    is_tested = state.task.is_tested
    return None if is_tested else _searching(state, "validation", reason, "counterexample")


def mending(state: State) -> Choice | None:
    """Only when this has failed is a broken proof treated as a hole."""
    if not state.task.hole.broken:
        return None
    kept = _long(state, "keep the steps that work, and search for the others", "mending")
    return kept or _searching(state, "exploration", "look for a new proof", "closers")


def induction(state: State) -> Choice | None:
    if not any(candidate.inducts for candidate in state.offer.candidates):
        return None
    return _searching(state, "recovery", "the goal has data to take apart", "induction")


def short_search(state: State) -> Choice | None:
    return _searching(state, "refinement", "no single step will do, so search", "shallow")


def long_search(state: State) -> Choice | None:
    if state.is_too_narrow:
        return _long(state, "the search ran out of moves, so widen it", "wide")
    return _long(state, "the short search ran out of heartbeats, so give it more", "deep")


def library_search(state: State) -> Choice | None:
    if state.offer.replaces_library_search:
        return None
    return _long(state, "ask Lean's own library search", "library")


def is_stuck(state: State) -> bool:
    """Two rounds with the model have failed since the last sketch."""
    return [method for method in state.methods if method != "assembly"][-2:] == ["model", "model"]


def model(state: State) -> Choice | None:
    if "tactic" not in state.settings.models or state.unfinished_definitions:
        return None
    if is_stuck(state):
        return Choice("recovery", ("model",), "the model has failed twice, so try another way")
    is_after_search = bool(state.methods) and "model" not in state.methods
    return Choice("refinement" if is_after_search else state.strategy, ("model",), "ask the model")


STRATEGIES: tuple[Callable[[State], Choice | None], ...] = (
    cheap_candidates, counterexample, mending, induction, short_search, long_search,
    library_search, model,
)  # fmt: skip


def choose(state: State) -> Choice:
    """The first strategy that has something to try."""
    if state.task.hole.long:
        return shortening(state)
    found = next(filter(None, (strategy(state) for strategy in STRATEGIES)), None)
    if state.proof:
        reason = "the proof rests on an open hole, so look for one that does not"
        found = None if "strict" in state.methods else Choice("validation", ("strict",), reason)
    last: Strategy = "recovery" if state.strategies else "exploration"
    return found or Choice(last, (), "nothing is left to try")
