"""The prover's runs in words."""

from typing import Any

from messages.prover import events as e
from messages.prover.state import State
from messages.results import Result
from messages.tactics import indent
from proofhive.render import story
from proofhive.render.results import count, place
from proofhive.render.teams import Rendering
from supervisors.prover import statuses


def _event(event: Any) -> list[str]:
    match event:
        case e.Opened():
            return list(event.hole.goals) or [event.posed.statement if event.posed else ""]
        case e.Scored():
            return [event.flaw or (event.ruling and event.ruling.fault) or "the gate accepts it"]
        case e.LemmasFound():
            return [f"{lemma.name} : {lemma.type}" for lemma in event.lemmas[:5]]
        case e.Proposed():
            return [f"{a.text}  -- {a.explanation}" for a in event.attempts if a.text]
        case e.AttemptNoted():
            return [f"noted: {event.attempt.text}  -- {event.attempt.explanation}"]
        case e.Checked():
            return [
                f"{v.tag or 'closed'}: {v.candidate}\n{v.message}".strip() for v in event.verdicts
            ]
        case e.Gated():
            fault = event.ruling and event.ruling.fault
            return [f"the gate refused: {fault}" if fault else f"accepted: {event.proof}"]
        case e.Diagnosed():
            return [", ".join(dict.fromkeys(event.failures)), event.advice]
        case e.Sketched():
            return [f"a sketch with {count(len(event.steps), 'step')}:\n{event.sketch}"]
        case e.StepsEnded():
            return [f"{count(sum(bool(o.proof) for o in event.outcomes), 'step')} proved"]
        case e.SketchKept():
            return [event.remark]
    return []


def outcome_of_result(result: Result) -> dict[str, Any]:
    return {
        "target": f"{place(result)}: {result.name or result.declaration}",
        "seed": result.attempt,
        "outcome": result.status,
        "problem": result.name or result.declaration,
        **result.model_dump(include={"reason", "proof", "run", "elapsed_s", "iterations"}),
        **result.model_dump(
            include={"proved_by", "sketch", "open_goals", "lemmas", "depends_on", "axioms", "error"}
        ),
        "usage": result.usage,
    }


def _summary(state: State) -> str:
    task, ended = state.task, f", ended by {state.ended}" if state.ended else ""
    where = "a step" if task.step else f"{task.file}:{task.hole.line}:{task.hole.column}"
    lines = [
        f"run {state.run}: {where}: {task.hole.declaration}",
        f"    phase {state.phase}, strategy {state.strategy}{ended}",
        f"    turn {len(state.speakers) - 1}: {count(state.iterations, 'iteration')}, "
        f"{count(len(state.lemmas), 'lemma')}, {count(len(state.attempts), 'attempt')}, "
        f"{count(len(state.verdicts), 'verdict')}, {state.worked_s:.1f} s of work",
    ]
    if state.proof:
        lines.append(indent(state.proof.proof, "    "))
    return "\n".join(lines)


RENDERING = Rendering(
    "hole",
    "solved",
    _event,
    lambda state: outcome_of_result(statuses.of_run(state)),
    _summary,
    told=story.told,
)
