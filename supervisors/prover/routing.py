"""The policies that choose the next speaker."""

from typing import assert_never

from messages.prover.state import Phase, State
from messages.settings import ROLES, Role

BY_PHASE: dict[Phase, Role] = {
    "init": "coordinator",
    "search": "search",
    "generate": "tactic",
    "verify": "verifier",
    "analyze": "critic",
}
# No designations can keep the Verifier from ending an iteration for longer than this.
MAX_TURNS = 12


def _designated(state: State, designated: str | None) -> str:
    recent = state.speakers[-MAX_TURNS:]
    if len(recent) == MAX_TURNS and "verifier" not in recent:
        return "verifier" if recent[-1] == "tactic" else "tactic"
    return designated if designated in ROLES else "coordinator"


def route(state: State, speaker: str, designated: str | None) -> str:
    if state.settings.is_evaluation:
        return "verifier" if state.completion or state.task.completion else "tactic"
    match state.settings.routing:
        case "designation":
            return _designated(state, designated)
        case "phase":
            return BY_PHASE[state.phase]
        case "round-robin":
            return ROLES[(ROLES.index(speaker) + 1) % len(ROLES)] if speaker in ROLES else ROLES[0]
        case "critic-first":
            following = _designated(state, designated)
            return "critic" if following == "tactic" and speaker != "critic" else following
    assert_never(state.settings.routing)
