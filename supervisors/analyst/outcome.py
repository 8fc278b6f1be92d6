"""What the user gets for a question. Pure."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import JsonValue

from messages.analyst.events import Part
from messages.analyst.report import ReportState
from messages.analyst.state import State
from messages.base import Message
from supervisors.stop_rules import explain


class PartResult(Message):
    """A report cites it by its place, from 1."""

    question: str
    status: Literal["answered", "unanswered"]
    answer: JsonValue = None
    reason: str = ""
    code: str = ""
    charts: tuple[str, ...] = ()


class AnalysisResult(Message):
    question: str
    status: Literal["answered", "ambiguous", "no_data", "no_progress", "error"]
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
    parts: tuple[PartResult, ...] = ()
    page: str | None = None
    """Of a report, whose text is `answer`."""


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
    tables = [t for file in (state.described.files if state.described else ()) for t in file.tables]
    both = ["It is the same under each reading of what is in doubt."]
    return {
        "checked": (
            "The code ran without an error, and gave the same value again in a fresh kernel.",
            "On altered data the value changed."
            if moved
            else "On altered data the value did not change, but without the data it was lost.",
            *(both if any(table.doubts for table in tables) else ()),
        ),
        "judged": ("That this code answers the question is the model's judgement.",),
    }


def _listed(parts: Sequence[Part]) -> str:
    """In place of a text that no model wrote."""
    values = ((at, part.answer) for at, part in enumerate(parts, 1) if part.is_answered)
    return "\n".join(f"- {json.dumps(value, ensure_ascii=False)} [{at}]" for at, value in values)


def _of_report(state: ReportState, base: AnalysisResult) -> AnalysisResult:
    parts = tuple(
        PartResult(status="answered" if part.is_answered else "unanswered", **dict(part))
        for part in state.parts
    )
    found: dict[str, Any] = {"parts": parts, "plan": tuple(part.question for part in parts)}
    found |= {"iterations": state.iterations, "contributions": {}}
    if state.ended == "no_parts":
        reasons = dict.fromkeys(part.reason for part in parts)
        found["reason"] = f"no_parts: no part of the question was answered ({'; '.join(reasons)})"
    if state.ended != "success":
        return base.model_copy(update=found)
    notes = list(base.notes)
    if state.phase != "done":
        spent = state.halt.message if state.halt else "its time was up (--timeout)"
        notes.append(f"The report is not finished, since {spent}.")
    if state.taken_out:
        notes.append(f"Sentences taken out for a number that no part computed: {state.taken_out}.")
    found |= {
        "status": "answered",
        "reason": "success",
        "answer": state.draft or _listed(state.parts),
        "notes": (*notes,),
    }
    found["checked"] = (
        "Each part's value was computed from the data, and again in a fresh kernel.",
        "Each number in the text is a value of a part that its sentence cites.",
    )
    found["judged"] = ("What the numbers are said to mean is the model's judgement.",)
    return base.model_copy(update=found)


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
    if isinstance(state, ReportState):
        return _of_report(state, base)
    if state.confirmed and state.confirmed.fault and base.status == "no_progress":
        why = f"{base.reason}; the last was turned down: {state.confirmed.fault}"
        return base.model_copy(update={"reason": why})
    if state.confirmed and state.confirmed.doubts:
        why = f"the answer depends on how a file is read. {'. '.join(state.confirmed.doubts)}."
        return base.model_copy(update={"status": "ambiguous", "reason": f"ambiguous: {why}"})
    if state.ended != "success" or not state.executed:
        return base
    found = {"status": "answered", "reason": "success", "answer": state.executed.answer}
    sentence = state.stated.sentence if state.stated else ""
    return base.model_copy(update=found | _checks(state) | {"sentence": sentence})


def part_of(state: State) -> Part:
    found = outcome(state)
    is_answered = found.status == "answered"
    work = {"code": state.code, "executed": state.executed, "kept_in": state.kept_in}
    return Part(
        question=found.question,
        is_answered=is_answered,
        answer=found.answer,
        usage=state.usage,
        **work if is_answered else {"reason": found.reason, "halt": state.halt},
    )
