"""The counting team's runs in words."""

from typing import Any

from messages.counting import Counted, State

from proofhive.render.teams import Rendering


def _event(event: Any) -> list[str]:
    return [str(event.number) if isinstance(event, Counted) else f"count to {event.goal}"]


def _outcome(state: State) -> dict[str, Any]:
    return {"target": f"count to {state.task.goal}", "outcome": state.ended or "unfinished"}


RENDERING = Rendering("task", "counted", _event, _outcome)
