"""Who speaks next in the counting team, and what ends a run."""

from messages.counting import Event, Payload, State

from messages.log import Turn
from supervisors import stop_rules
from supervisors.team import Team
from supervisors.teams import TeamSpec


def counted(state: State) -> str | None:
    return "counted" if len(state.numbers) >= state.task.goal else None


TEAM: Team[State] = Team(
    read=Turn[Event, Payload].model_validate_json,
    fold=State.fold,
    route=lambda state, _speaker, _designated: "even" if len(state.numbers) % 2 else "odd",
    rules=(counted, stop_rules.halt),
)
SPEC = TeamSpec(team=TEAM, command="count", roles=("odd", "even"))
