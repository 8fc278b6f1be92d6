"""The prover team, as the supervisor sees it."""

from collections.abc import Sequence

from actors.prover.strategies import is_stuck
from messages.chat import Usage
from messages.log import Turn
from messages.prover import events as e
from messages.prover.state import State
from messages.settings import ROLES
from supervisors.prover.routing import route
from supervisors.prover.stop_rules import RULES
from supervisors.team import Family, Team
from supervisors.teams import TeamSpec


def _join(children: Sequence[State]) -> e.StepsEnded:
    """Children work side by side, so their parent is charged the time of the slowest."""
    outcomes = tuple(
        e.StepOutcome(
            step=child.task.step,
            proof=child.proof.proof if child.proof else None,
            author=child.proof.author if child.proof else None,
            counterexample=child.counterexample,
            halt=child.halt,
            exhausted=child.ended in ("timeout", "iteration_limit", "stagnation"),
            is_tested=child.is_tested,
        )
        for child in children
        if child.task.step
    )
    return e.StepsEnded(
        outcomes=outcomes,
        worked_s=max(child.worked_s for child in children),
        lean_s=sum(child.lean_s for child in children),
        usage=sum((child.usage for child in children), Usage()),
    )


def _spoils(child: State) -> bool:
    return child.counterexample is not None or child.ended == "provider_fatal"


def _activity(state: State, speaker: str | None) -> str:
    """Only for the whole holes of a job with a model, which can take minutes each."""
    if state.task.step or not state.settings.models or state.settings.is_evaluation:
        return ""
    rounds = sum(method in ("model", "sketch") for method in state.methods)
    if not speaker:
        steps = len(state.split.steps) if state.split else 0
        doing = f"round {rounds}, proving the sketch's {steps} step{'' if steps == 1 else 's'}"
    elif speaker == "tactic" and state.planned[:1] == ("model",):
        doing = f"round {rounds + 1}, waiting for the model"
    elif speaker == "coordinator" and is_stuck(state):
        doing = f"round {rounds + 1}, waiting for the model's sketch"
    else:
        doing = f"round {rounds}, checking the model's answer" if rounds else "searching"
    return f"{state.task.hole.declaration}: {doing}"


TEAM: Team[State] = Team(
    read=Turn[e.Event, e.Payload].model_validate_json,
    fold=State.fold,
    route=route,
    rules=RULES,
    family=Family(_join, e.Rejoin(), _spoils),
    activity=_activity,
)
SPEC = TeamSpec(
    team=TEAM,
    command="prove",
    roles=ROLES,
    model_roles=("coordinator", "search", "tactic", "critic"),
    needs_model=False,
    optional_roles=("search", "critic"),
    can_resume_from_elsewhere=True,
)
