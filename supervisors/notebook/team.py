"""The notebook team, as the supervisor sees it. The stage alone decides who speaks."""

from messages.log import Turn
from messages.notebook import events as e
from messages.notebook.state import SPEAKERS, State
from supervisors import stop_rules
from supervisors.team import Team
from supervisors.teams import TeamSpec


def validated(state: State) -> str | None:
    return "validated" if state.stage == "validated" else None


TEAM: Team[State] = Team(
    read=Turn[e.Event, e.Payload].model_validate_json,
    fold=State.fold,
    route=lambda state, _speaker, _designated: SPEAKERS[state.stage],
    rules=(
        validated,
        stop_rules.halt,
        stop_rules.timeout,
        stop_rules.iteration_limit,
        stop_rules.stagnation,
    ),
)
ROLES = ("admin", "coder", "reviewer")
SPEC = TeamSpec(
    team=TEAM,
    command="notebook",
    roles=ROLES,
    model_roles=ROLES,
    defaults={"iterations": 24, "prompt_tokens": 6000},
)
