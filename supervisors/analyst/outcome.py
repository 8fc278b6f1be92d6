"""What the user gets for a question. Pure."""

from typing import Literal

from pydantic import JsonValue

from messages.analyst.state import State
from messages.base import Message
from supervisors.stop_rules import explain


class AnalysisResult(Message):
    question: str
    status: Literal["answered", "no_data", "no_progress", "error"]
    answer: JsonValue = None
    sentence: str = ""
    reason: str = ""
    checked: tuple[str, ...] = ()
    judged: tuple[str, ...] = ()
    """What rests on a model's judgement alone."""
    notes: tuple[str, ...] = ()
    plan: tuple[str, ...] = ()
    code: str = ""
    contributions: dict[str, str]
    iterations: int
    elapsed_s: float
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    job: str
    notebook: str | None = None
    charts: tuple[str, ...] = ()


def _contributions(state: State) -> dict[str, str]:
    files = state.described.files if state.described else ()
    back = [route.back_to for route in state.routes if route.back_to]
    went = f"; went back to step {', '.join(map(str, back))}" if back else ""
    said = {
        "analyzer": f"described {', '.join(each.file for each in files)}",
        "planner": f"steps kept: {len(state.steps)}; dropped: {len(state.dropped)}",
        "coder": f"versions of the code: {len(state.codes)}",
        "executor": f"turns in a fresh kernel: {state.speakers.count('executor')}",
        "debugger": " ".join(state.hints),
        "verifier": f"{state.judged.verdict}: {state.judged.reason}" if state.judged else "",
        "router": f"asked for a further step: {len(state.routes) - len(back)}{went}",
        "finalizer": "stated the answer" if state.stated and state.stated.sentence else "",
    }
    return {
        role: text.rstrip(": ") for role, text in said.items() if text and role in state.speakers
    }


def _checks(state: State) -> dict[str, tuple[str, ...]]:
    moved = state.confirmed and state.confirmed.moved
    has_others = state.executed and state.executed.drawn and not state.executed.is_chart
    beside = ("The charts beside the value were not run on altered data.",) if has_others else ()
    return {
        "checked": (
            "The code ran without an error, and gave the same value again in a fresh kernel.",
            "On altered data the value changed."
            if moved
            else "On altered data the value did not change, but without the data it was lost.",
        ),
        "judged": ("That this code answers the question is the model's judgement.", *beside),
    }


def outcome(state: State) -> AnalysisResult:
    described = state.described
    notes = [
        f"{f.file}: {note}" for f in (described.files if described else ()) for note in f.notes
    ]
    base = AnalysisResult(
        question=state.task.question,
        status="error" if state.is_cut_short else "no_progress",
        reason=explain(state, "no answer", "rounds"),
        notes=(*notes, *(described.left_out if described else ())),
        plan=state.steps,
        code=state.code,
        contributions=_contributions(state),
        iterations=len(state.codes),
        elapsed_s=round(state.worked_s, 3),
        input_tokens=state.usage.input_tokens,
        output_tokens=state.usage.output_tokens,
        cost_usd=state.usage.cost,
        job=state.task.job,
    )
    if state.ended == "no_data":
        why = "the code found nothing to compute from" if state.code else "the tables have no rows"
        return base.model_copy(update={"status": "no_data", "reason": f"no data: {why}"})
    if state.ended != "success" or not state.executed:
        return base
    found = {"status": "answered", "reason": "success", "answer": state.executed.answer}
    sentence = state.stated.sentence if state.stated else ""
    return base.model_copy(update=found | _checks(state) | {"sentence": sentence})
