"""The order in which a run tries its methods, and the strategy that each belongs to. Pure."""

from messages.prover.events import Method, Strategy
from messages.prover.state import State
from messages.settings import Settings
from messages.tactics import unfinished_definitions

SYMBOLIC: dict[Method, Strategy] = {
    "closers": "exploration",
    "counterexample": "validation",
    "induction": "recovery",
    "shallow": "refinement",
    "deep": "refinement",
    "library": "refinement",
}
# For a broken proof these come first, since they keep more of it.
REPAIRS: dict[Method, Strategy] = {
    "edits": "exploration",
    "counterexample": "validation",
    "mending": "refinement",
}
REPAIR_SHARES: dict[Method, float] = {"edits": 0.35, "mending": 0.65}
LONG = ("deep", "library", "mending")

# In thousands of heartbeats: about 80% of what one core does in a second of search.
HEARTBEATS_PER_SECOND = 5500
SHALLOW_S = 1.0
BEFORE_MODEL_S = 20.0


def next_step(state: State) -> tuple[Method, Strategy] | None:
    settings = state.settings
    if state.proof:
        return None if "strict" in state.methods else ("strict", "validation")
    steps: dict[Method, Strategy] = {"given": "exploration"} if settings.tries else {}
    if state.task.hole.broken:
        steps |= REPAIRS if settings.search else {"edits": REPAIRS["edits"]}
    if settings.search:
        steps |= SYMBOLIC
    if state.task.searched:
        steps = {}
    # Nothing can be known of a definition with no body, so a long search would be wasted.
    is_blocked = bool(unfinished_definitions(state.shape))
    for method, strategy in steps.items():
        if method not in state.methods and not (is_blocked and method in LONG):
            return method, strategy
    if "tactic" in settings.models and not is_blocked:
        if "model" in state.methods or not steps:
            return "model", state.strategy
        return "model", "refinement"
    return None


def is_exhausted(state: State) -> bool:
    """Whether the present strategy has nothing left to try."""
    step = next_step(state)
    return step is None or step[1] != state.strategy


def allowance(settings: Settings) -> float:
    """The symbolic search's share of the timeout."""
    return min(settings.timeout / 3, BEFORE_MODEL_S) if settings.models else settings.timeout


def seconds(state: State, method: Method) -> float:
    """The clock's backstop for a method. On a slow machine too, the model must get its time."""
    if method in REPAIR_SHARES:
        return REPAIR_SHARES[method] * min(state.seconds_left, allowance(state.settings))
    if method in SYMBOLIC:
        return min(state.seconds_left, 1.5 * allowance(state.settings) - state.worked_s)
    return state.seconds_left


def heartbeats(state: State, method: Method) -> int:
    """A search's budget. It follows from the settings, not from how busy the machine is."""
    whole = allowance(state.settings)
    shallow = min(SHALLOW_S, whole / 4)
    shares = {"shallow": shallow, "deep": whole - shallow, "strict": whole / 4, "edits": 0}
    return int(HEARTBEATS_PER_SECOND * shares.get(method, whole / 2))


def untried_sketch(state: State) -> str | None:
    """The salvaged candidate of the latest round that leaves the fewest goals."""
    if state.proof or not (state.settings.search or state.methods[-1:] == ("sketch",)):
        return None
    fresh = [v for v in state.latest if v.sketch]
    if any(verdict.sketch in state.sketches for verdict in fresh):
        return None
    return min(fresh, key=lambda verdict: len(verdict.goals)).sketch if fresh else None
