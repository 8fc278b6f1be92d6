"""`proofhive show`: a job's state, from its log alone."""

import argparse
import re

from messages.base import ProofhiveError
from messages.prover.state import State
from messages.state import RunState
from messages.tactics import indent
from proofhive.cli.terminal import show
from proofhive.jobs.folder import JobFolder
from proofhive.render.events import onward, told
from proofhive.render.results import count
from supervisors.eventlog import read_header, read_turns
from supervisors.ledger import AnyTurn, Ledger
from supervisors.team import team_named


def _turn(turn: AnyTurn) -> str:
    lines = [indent(text, "    ") for event in turn.events for text in told(event)]
    return "\n".join([f"{turn.number}. {turn.agent} → {onward(turn)}", *lines])


def _state(state: RunState) -> str:
    ended = f", ended by {state.ended}" if state.ended else ""
    if not isinstance(state, State):
        work = f"turn {len(state.speakers) - 1}: {state.worked_s:.1f} s of work{ended}"
        return f"run {state.run}: {told(state.task)[0]}\n    {work}"
    task = state.task
    place = "a step" if task.step else f"{task.file}:{task.hole.line}:{task.hole.column}"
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
    log = JobFolder.find(flags.job).log
    ledger = Ledger(team := team_named(read_header(log).team))
    for turn in read_turns(log, team.read):
        if flags.run in (None, turn.run) and (flags.turn is None or turn.number <= flags.turn):
            ledger.record(turn)
            if flags.run and not flags.json:
                show(_turn(turn))
    if flags.run and not ledger.runs:
        raise ProofhiveError(f"{flags.job} has no run {flags.run}; without --run they are listed.")
    for name in sorted(ledger.runs, key=lambda name: [*map(int, re.findall(r"\d+", name))]):
        each = ledger.runs[name]
        show(each.state.model_dump_json() if flags.json else _state(each.state))
    return 0
