"""How a run's time is shared among its methods. Pure."""

from messages.pool import HEARTBEATS_PER_SECOND
from messages.prover.events import Method
from messages.prover.state import State
from messages.settings import Settings

# The most that a hole gets with no model, each in an iteration of its own.
SYMBOLIC: tuple[Method, ...] = (
    "closers", "counterexample", "induction", "shallow", "deep", "wide", "library",
)  # fmt: skip
REPAIR_SHARES: dict[Method, float] = {"edits": 0.35, "mending": 0.65}

# With no model to leave time for, the long search gets this many times more: all that a fast core
# does. The steps come in the same order, so what it finds early does not depend on the machine.
FULL_SPEED = 3.6
SHALLOW_S = 1.0
BEFORE_MODEL_S = 20.0


def allowance(settings: Settings) -> float:
    """The symbolic search's share of the timeout."""
    return min(settings.timeout / 3, BEFORE_MODEL_S) if settings.models else settings.timeout


def seconds(state: State, method: Method) -> float:
    """The clock's backstop for a method. On a slow machine too, the model must get its time."""
    if method in REPAIR_SHARES:
        return REPAIR_SHARES[method] * min(state.seconds_left, allowance(state.settings))
    if method in SYMBOLIC:
        return min(state.seconds_left, allowance(state.settings) - state.worked_s)
    return state.seconds_left


def heartbeats(state: State, method: Method) -> int:
    """A search's budget. It follows from the settings, not from how busy the machine is."""
    whole = allowance(state.settings)
    shallow = min(SHALLOW_S, whole / 4)
    long = (whole - shallow) * (1 if state.settings.models else FULL_SPEED)
    shares = {"shallow": shallow, "deep": long, "wide": long, "strict": whole / 4, "edits": 0}
    shares["shortening"] = long if state.settings.search else 0
    return int(HEARTBEATS_PER_SECOND * shares.get(method, whole / 2))
