"""The notebook team, as the supervisor sees it. The stage alone decides who speaks."""

from messages.events import Begin
from messages.log import Turn
from messages.notebook import events as e
from messages.notebook.state import SPEAKERS, State
from supervisors import rules
from supervisors.team import Team, crash, revive


def validated(state: State) -> str | None:
    return "validated" if state.stage == "validated" else None


TEAM: Team[State] = Team(
    read=Turn[e.Event, e.Payload].model_validate_json,
    begin=Begin(),
    fold=State.fold,
    route=lambda state, _speaker, _designated: SPEAKERS[state.stage],
    rules=(validated, rules.halt, rules.timeout, rules.iteration_limit, rules.stagnation),
    crash=crash,
    revive=revive,
)
