"""`proofhive show`: a job's state, from its log alone."""

import argparse
from typing import assert_never

from messages.base import ProofhiveError
from messages.chat import Refusal
from messages.prover import events as e
from messages.prover.state import State
from messages.tactics import indent
from proofhive.report import count
from proofhive.store import JobFolder
from proofhive.terminal import show
from supervisors.eventlog import read_turns
from supervisors.ledger import AnyTurn, Ledger
from supervisors.prover.team import PROVER


def _words(event: e.Event) -> list[str]:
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
            return [f"{v.tag or 'closed'}: {v.candidate}" for v in event.verdicts]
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
        case e.ModelAsked():
            if isinstance(event.outcome, Refusal):
                return [f"{event.model}: {event.outcome.message}"]
            return [f"{event.model} replied ({event.outcome.usage.tokens} tokens)"]
        case e.Halted():
            return [f"{event.cause}: {event.message}"]
        case e.Revived():
            return ["the job was resumed"]
        case e.GoalDescribed() | e.LeanWorked():
            return []
    assert_never(event)


def _turn(turn: AnyTurn) -> str:
    onward = turn.sent.recipient if turn.sent else turn.ended or ", ".join(turn.children)
    lines = [indent(text, "    ") for event in turn.events for text in _words(event) if text]
    return "\n".join([f"{turn.number}. {turn.agent} → {onward}", *lines])


def _state(state: State) -> str:
    task = state.task
    place = "a step" if task.step else f"{task.file}:{task.hole.line}:{task.hole.column}"
    ended = f", ended by {state.ended}" if state.ended else ""
    lines = [
        f"run {state.run}: {place}: {task.hole.declaration}",
        f"    phase {state.phase}, strategy {state.strategy}{ended}",
        f"    turn {len(state.speakers) - 1}: {count(state.iterations, 'iteration')}, "
        f"{count(len(state.lemmas), 'lemma')}, {count(len(state.attempts), 'attempt')}, "
        f"{count(len(state.verdicts), 'verdict')}, {state.worked_s:.1f} s of work",
    ]
    return "\n".join([*lines, *([indent(state.proof.proof, "    ")] if state.proof else [])])


def run(flags: argparse.Namespace) -> int:
    if flags.turn is not None and flags.turn < 0:
        raise ProofhiveError("--turn counts from 0.")
    ledger = Ledger(PROVER)
    for turn in read_turns(JobFolder.find(flags.job).log, PROVER.read):
        if flags.run in (None, turn.run) and (flags.turn is None or turn.number <= flags.turn):
            ledger.record(turn)
            if flags.run and not flags.json:
                show(_turn(turn))
    if flags.run and not ledger.runs:
        raise ProofhiveError(f"{flags.job} has no run {flags.run}; without --run they are listed.")
    for each in ledger.runs.values():
        show(each.state.model_dump_json() if flags.json else _state(each.state))
    return 0
