"""The analyst team, as the supervisor sees it: who speaks, and every rule that ends a run."""

from messages.analyst import events as e
from messages.analyst.state import Phase, State
from messages.log import Turn
from supervisors import stop_rules
from supervisors.team import Team
from supervisors.teams import TeamSpec

SPEAKERS: dict[Phase, str] = {
    "describe": "analyzer",
    "plan": "planner",
    "code": "coder",
    "execute": "executor",
    "debug": "debugger",
    "verify": "verifier",
    "route": "router",
    "confirm": "executor",
    "state": "finalizer",
}


def no_data(state: State) -> str | None:
    files = state.described.files if state.described else None
    empty = files is not None and not any(f.excerpt or any(t.rows for t in f.tables) for f in files)
    return "no_data" if empty or (state.confirmed and state.confirmed.no_data) else None


def success(state: State) -> str | None:
    """A confirmed value stands even if the Finalizer could not put it into words."""
    over = state.stated or state.halt or state.seconds_left <= 0
    return "success" if state.is_confirmed and over else None


TEAM: Team[State] = Team(
    read=Turn[e.Event, e.Payload].model_validate_json,
    fold=State.fold,
    route=lambda state, _speaker, _designated: SPEAKERS[state.phase],
    rules=(
        no_data,
        success,
        stop_rules.halt,
        stop_rules.timeout,
        stop_rules.iteration_limit,
        stop_rules.stagnation,
    ),
)
SPEC = TeamSpec(
    team=TEAM,
    command="analyze",
    roles=tuple(dict.fromkeys(SPEAKERS.values())),
    model_roles=("planner", "coder", "verifier", "router", "finalizer"),
    defaults={"iterations": 10, "prompt_tokens": 6000},
)
