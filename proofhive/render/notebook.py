"""The notebook team's runs in words."""

from typing import Any

from actors.kernel.outputs import in_words
from actors.llm.templates import shortened
from messages.notebook import events as e
from messages.notebook.state import State
from proofhive.render.teams import OUTPUT_LENGTH, Rendering
from supervisors.stop_rules import explain


def step_in_words(step: e.Step) -> str:
    return f"{step.step} Why: {step.reason}"


def _event(event: Any) -> list[str]:
    match event:
        case e.Opened():
            return [event.task]
        case e.Edited():
            return [f"edited {event.cell}:\n{event.source}"]
        case e.Inserted():
            return [f"inserted {event.cell.id}:\n{event.cell.source}"]
        case e.Deleted():
            return [f"deleted {event.cell}"]
        case e.Ran():
            return [
                f"{cell}: {run.status}\n{in_words(run.outputs, OUTPUT_LENGTH)}".strip()
                for cell, run in event.runs.items()
            ] + [f"{flaw.cell} {flaw.message}" for flaw in event.flaws]
        case e.Passed():
            return [f"passed it on. {event.remark}".strip(), *map(step_in_words, event.plan)]
        case e.Refused():
            return [f"sent it back: {event.reasons}"]
    return []


def why_not_validated(state: State) -> str:
    return "" if state.stage == "validated" else explain(state, "not validated", "steps")


def _outcome(state: State) -> dict[str, Any]:
    target = shortened(state.task.task, 200)
    return {"target": target, "outcome": state.stage, "reason": why_not_validated(state)}


RENDERING = Rendering("task", "validated", _event, _outcome)
