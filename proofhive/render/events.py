"""Each team's events in words, for `show` and for reports. Pure."""

import json
from typing import Any

from actors.kernel.outputs import in_words
from messages import events as shared
from messages.analyst import events as analyst
from messages.chat import Refusal
from messages.notebook import events as notebook
from messages.prover import events as e
from proofhive.render.results import count

OUTPUT_LENGTH = 2000


def _prover(event: Any) -> list[str]:
    match event:
        case e.Opened():
            return list(event.hole.goals)
        case e.StrategySet():
            return [f"{event.strategy}: {event.reason}"]
        case e.LemmasFound():
            return [f"{lemma.name} : {lemma.type}" for lemma in event.lemmas[:5]]
        case e.Proposed():
            return [
                f"{a.text or a.method}  -- {a.confidence}: {a.explanation}" for a in event.attempts
            ]
        case e.AttemptNoted():
            return [f"noted: {event.attempt.text}  -- {event.attempt.explanation}"]
        case e.Checked():
            return [
                f"{v.tag or 'closed'}: {v.candidate}\n{v.message}".strip() for v in event.verdicts
            ]
        case e.Gated():
            fault = event.ruling and event.ruling.fault
            return [f"the gate refused: {fault}" if fault else f"accepted: {event.proof}"]
        case e.Disproved():
            return [str(event.counterexample)]
        case e.Diagnosed():
            return [", ".join(dict.fromkeys(event.failures)), event.advice]
        case e.Sketched():
            return [f"a sketch with {count(len(event.steps), 'step')}:\n{event.sketch}"]
        case e.StepsEnded():
            return [f"{count(sum(bool(o.proof) for o in event.outcomes), 'step')} proved"]
        case e.SketchKept():
            return [event.remark]
    return []


def _analyst(event: Any) -> list[str]:
    match event:
        case analyst.Opened():
            return [event.question]
        case analyst.Described():
            return [
                f"{f.file}: {t.name}, {count(t.rows, 'row')}" for f in event.files for t in f.tables
            ]
        case analyst.Planned():
            return list(event.steps)
        case analyst.Coded():
            return [event.code]
        case analyst.Executed():
            answer = f"answer = {json.dumps(event.answer, ensure_ascii=False)}" * event.is_set
            return [in_words(event.run.outputs, OUTPUT_LENGTH), answer]
        case analyst.Hinted():
            return [event.hint]
        case analyst.Judged():
            return [f"{event.verdict}: {event.reason}"]
        case analyst.Confirmed():
            return [event.fault or ("no data" if event.no_data else "confirmed")]
        case analyst.Routed():
            return [
                f"back to step {event.back_to}" if event.back_to else "add a step",
                event.reason,
            ]
        case analyst.Stated():
            return [event.sentence]
    return []


def _notebook(event: Any) -> list[str]:
    match event:
        case notebook.Opened():
            return [event.task]
        case notebook.Edited():
            return [f"edited {event.cell}:\n{event.source}"]
        case notebook.Inserted():
            return [f"inserted {event.cell.id}:\n{event.cell.source}"]
        case notebook.Deleted():
            return [f"deleted {event.cell}"]
        case notebook.Ran():
            return [
                f"{cell}: {run.status}\n{in_words(run.outputs, OUTPUT_LENGTH)}".strip()
                for cell, run in event.runs.items()
            ]
        case notebook.Passed():
            return [f"passed it on. {event.remark}".strip()]
        case notebook.Refused():
            return [f"sent it back: {event.reasons}"]
    return []


def told(event: Any) -> list[str]:
    match event:
        case shared.ModelAsked(outcome=Refusal() as refusal):
            return [f"{event.model}: {refusal.message}"]
        case shared.ModelAsked():
            return [f"{event.model} replied ({event.outcome.usage.tokens} tokens)"]
        case shared.Halted():
            return [f"{event.cause}: {event.message}"]
        case shared.Revived():
            return ["the job was resumed"]
    return [text for text in _prover(event) or _analyst(event) or _notebook(event) if text]


def onward(turn: Any) -> str:
    """Who was to speak next, or what ended the run."""
    return str(turn.sent.recipient if turn.sent else turn.ended or ", ".join(turn.children))
