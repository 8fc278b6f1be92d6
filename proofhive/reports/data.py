"""What a report says, gathered from a job's log: a cell for each result, and each run's story."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from actors.llm.templates import shortened
from messages.analyst.state import State as Analysis
from messages.chat import Reply
from messages.events import ModelAsked
from messages.log import Header
from messages.prover.state import State as Proof
from messages.results import Result
from messages.sweeps import SweepCell
from proofhive.render import events as telling
from proofhive.render import results as words
from proofhive.sweeps.comparison import Comparison
from proofhive.sweeps.data import of_log
from proofhive.sweeps.verdict import compare
from supervisors.analyst.outcome import outcome
from supervisors.eventlog import read_header, read_turns
from supervisors.prover import statuses
from supervisors.prover.settled_files import latest_settlements
from supervisors.rules import explain
from supervisors.team import team_named

SUCCESSES = ("solved", "answered", "validated")
TEXT_LENGTH = 6000


@dataclass
class ReportData:
    header: Header
    comparison: Comparison | None = None
    cells: list[SweepCell] = field(default_factory=list)
    apart: list[SweepCell] = field(default_factory=list)
    goals: dict[str, str] = field(default_factory=dict)
    """By target, for a cell that has no run."""
    stories: dict[str, dict[str, list[Any]]] = field(default_factory=lambda: defaultdict(dict))
    """By top-level run: for it and each run below it, its turns."""

    @property
    def arms(self) -> list[str]:
        return [arm.arm for arm in self.comparison.arms] if self.comparison else [self.header.team]

    def summary(self) -> str:
        counts = Counter(cell.outcome for cell in self.cells)
        noun = "cell" if self.comparison else "hole" if self.header.team == "prover" else "task"
        parts = ", ".join(f"{number} {name}" for name, number in sorted(counts.items()))
        return f"{words.count(len(self.cells), noun)}: {parts}.".replace(": .", ".")


def _lines(event: Any) -> Iterator[str]:
    yield from telling.told(event)
    if isinstance(event, ModelAsked) and isinstance(reply := event.outcome, Reply):
        yield from filter(None, (reply.text, *(f"{c.name}({c.arguments})" for c in reply.calls)))


def _of_result(result: Result) -> SweepCell:
    return SweepCell(
        arm="prover",
        target=f"{words.place(result)}: {result.name or result.declaration}",
        seed=result.attempt,
        outcome=result.status,
        usage=result.usage,
        **result.model_dump(include={"reason", "proof", "run", "elapsed_s", "iterations"}),
    )


def _of_state(team: str, state: Any) -> SweepCell:
    if isinstance(state, Proof):
        return _of_result(statuses.of_run(state))
    if isinstance(state, Analysis):
        found = outcome(state)
        answer = (
            json.dumps(found.answer, ensure_ascii=False) if found.status == "answered" else None
        )
        own = {
            "target": found.question,
            "outcome": found.status,
            "reason": found.reason,
            "proof": answer,
        }
    else:
        why = "" if state.stage == "validated" else explain(state, "not validated", "steps")
        own = {"target": shortened(state.task.task, 200), "outcome": state.stage, "reason": why}
    used = {
        "elapsed_s": round(state.worked_s, 3),
        "iterations": state.iterations,
        "usage": state.usage,
    }
    return SweepCell(arm=team, seed=1, run=state.run, **own | used)


def gather(log: Path, *, stories: bool) -> ReportData:
    facts, sweep = ReportData(read_header(log)), of_log(log)
    if sweep:
        facts.comparison, facts.cells, facts.apart = (
            compare(sweep),
            sweep.cells,
            sweep.apart,
        )
        facts.goals = {aim.id: aim.goal for aim in sweep.plans[0].aims}
    else:
        files = sorted(latest_settlements(log), key=lambda settled: settled.target)
        facts.cells = [_of_result(result) for settled in files for result in settled.results]
    team, settled = team_named(facts.header.team), {cell.run for cell in facts.cells}
    states: dict[str, Any] = {}
    began: dict[str, float] = {}
    for turn in read_turns(log, team.read) if stories or not sweep else ():
        root = turn.run.partition("/")[0]
        if turn.run == root and root not in settled and not sweep:
            states[root] = team.fold(states.get(root), turn)
        if stories:
            texts = [shortened(text, TEXT_LENGTH) for each in turn.events for text in _lines(each)]
            seconds = round(turn.at - began.setdefault(root, turn.at), 2)
            story = facts.stories[root].setdefault(turn.run, [])
            story[turn.number :] = [[seconds, turn.agent, telling.onward(turn), texts]]
    facts.cells += (_of_state(facts.header.team, state) for state in states.values())
    return facts
