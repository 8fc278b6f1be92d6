"""The analyst team, as the supervisor sees it: who speaks, and every rule that ends a run."""

from collections.abc import Sequence
from typing import Any

from messages.analyst import events as e
from messages.analyst.report import ReportState
from messages.analyst.state import Phase, State
from messages.events import BUDGETS, Summary
from messages.log import Turn
from supervisors import stop_rules
from supervisors.analyst.outcome import part_of
from supervisors.team import Family, Team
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
    "split": "planner",
    "delegate": "planner",
    "write": "finalizer",
    "review": "planner",
}


def no_data(state: State) -> str | None:
    files = state.described.files if state.described else None
    empty = files is not None and not any(f.excerpt or any(t.rows for t in f.tables) for f in files)
    return "no_data" if empty or (state.confirmed and state.confirmed.no_data) else None


def ambiguous(state: State) -> str | None:
    """No model can settle it: only the user knows how the file is meant."""
    return "ambiguous" if state.confirmed and state.confirmed.doubts else None


def reported(state: State) -> str | None:
    """A report whose budget runs out is delivered with the parts that it has."""
    if not isinstance(state, ReportState):
        return None
    is_spent = state.seconds_left <= 0 or (state.halt and state.halt.cause in BUDGETS)
    if any(part.is_answered for part in state.parts) and (is_spent or state.phase == "done"):
        return "success"
    return "no_parts" if state.phase == "done" else None


def iteration_limit(state: State) -> str | None:
    """A report counts its own rounds."""
    return None if state.task.report else stop_rules.iteration_limit(state)


def _fold(state: State | None, turn: Turn[Any, Any]) -> State:
    is_report = state is None and turn.events[0].report
    return ReportState.fold(None, turn) if is_report else State.fold(state, turn)


def _join(children: Sequence[State]) -> e.PartsEnded:
    return e.PartsEnded(parts=tuple(map(part_of, children)))


def success(state: State) -> str | None:
    """A confirmed value stands even if the Finalizer could not put it into words."""
    over = state.stated or state.halt or state.seconds_left <= 0
    return "success" if state.is_confirmed and over else None


TEAM: Team[State] = Team(
    read=Turn[e.Event, e.Payload].model_validate_json,
    fold=_fold,
    route=lambda state, _speaker, _designated: SPEAKERS[state.phase],
    rules=(
        no_data,
        ambiguous,
        success,
        reported,
        stop_rules.halt,
        stop_rules.timeout,
        iteration_limit,
        stop_rules.stagnation,
    ),
    family=Family(join=_join, rejoin=Summary(), spoils=lambda _: False),
)
SPEC = TeamSpec(
    team=TEAM,
    command="analyze",
    roles=tuple(dict.fromkeys(SPEAKERS.values())),
    model_roles=("planner", "coder", "verifier", "router", "finalizer"),
    defaults={"iterations": 10},
)
