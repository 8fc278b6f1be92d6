"""The analyst's runs in words."""

import json
from typing import Any

from actors.kernel.outputs import in_words
from messages.analyst import events as e
from messages.analyst.state import State
from proofhive.render.results import count
from proofhive.render.teams import OUTPUT_LENGTH, Rendering
from supervisors.analyst.outcome import outcome


def _event(event: Any) -> list[str]:
    match event:
        case e.Opened():
            return [event.question]
        case e.Described():
            return [
                f"{f.file}: {t.name}, {count(t.rows, 'row')}" for f in event.files for t in f.tables
            ]
        case e.Planned():
            return list(event.steps)
        case e.Coded():
            return [event.code]
        case e.Executed():
            answer = f"answer = {json.dumps(event.answer, ensure_ascii=False)}"
            return [in_words(event.run.outputs, OUTPUT_LENGTH), answer if event.is_set else ""]
        case e.Hinted():
            return [event.hint]
        case e.Judged():
            return [f"{event.verdict}: {event.reason}"]
        case e.Confirmed():
            return [*event.doubts] or [event.fault or ("no data" if event.no_data else "confirmed")]
        case e.Routed():
            return [
                f"back to step {event.back_to}" if event.back_to else "add a step",
                event.reason,
            ]
        case e.Stated():
            return [event.sentence]
        case e.Split():
            return list(event.questions) or ["the draft lacks nothing"]
        case e.PartsEnded():
            return [f"{part.question} {part.reason or 'answered'}" for part in event.parts]
        case e.Drafted():
            return [event.text, *event.faults]
    return []


def _outcome(state: State) -> dict[str, Any]:
    found = outcome(state)
    answer = json.dumps(found.answer, ensure_ascii=False) if found.status == "answered" else None
    fields = {"target": found.question, "outcome": found.status}
    return fields | {"reason": found.reason, "proof": answer}


def _images(event: Any) -> list[str]:
    outputs = event.run.outputs if isinstance(event, e.Executed) else ()
    return [str(data) for each in outputs if (data := each.get("data", {}).get("image/png"))]


RENDERING = Rendering("task", "answered", _event, _outcome, images=_images)
