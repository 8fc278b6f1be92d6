"""What a report says, gathered from a job's log: a cell for each result, and each run's story."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from actors.llm.templates import shortened
from messages.chat import Reply
from messages.events import ModelAsked
from messages.log import Header
from messages.notices import FileSettled, FileUnchecked
from messages.sweeps import SweepCell
from proofhive.jobs.folder import RECORD, JobFolder
from proofhive.render.images import data_url
from proofhive.render.prover import outcome_of_result
from proofhive.render.results import count
from proofhive.render.teams import Rendering, next_step, rendering_of
from proofhive.sweeps.comparison import Comparison
from proofhive.sweeps.data import of_log
from proofhive.sweeps.verdict import compare
from supervisors.eventlog import read_header, read_notes, read_turns
from supervisors.prover.settled_files import latest_settlements
from supervisors.teams import spec_of

PROMPT_LENGTH = 100_000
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
    charts: list[tuple[str, str]] = field(default_factory=list)
    """An answer's, each with its name."""
    problems: list[str] = field(default_factory=list)
    """A sentence on each input that could not be checked."""

    @property
    def arms(self) -> list[str]:
        return [arm.arm for arm in self.comparison.arms] if self.comparison else [self.header.team]

    @property
    def successes(self) -> tuple[str, str]:
        """A sweep calls a success `solved`, whatever its team."""
        return "solved", rendering_of(self.header.team).success

    def summary(self) -> str:
        counts = Counter(cell.outcome for cell in self.cells)
        noun = "cell" if self.comparison else rendering_of(self.header.team).noun
        parts = ", ".join(f"{number} {name}" for name, number in sorted(counts.items()))
        summary = f"{count(len(self.cells), noun)}: {parts}.".replace(": .", ".")
        unchecked = f" {count(len(self.problems), 'input')} could not be checked."
        return summary + unchecked if self.problems else summary


def _items(rendering: Rendering, event: Any) -> Iterator[str | dict[str, str]]:
    """Each is a text, a `prompt` or an `image`."""
    texts = rendering.event(event)
    if isinstance(event, ModelAsked):
        yield {"prompt": shortened(event.prompt, PROMPT_LENGTH)}
        if isinstance(reply := event.outcome, Reply):
            texts += filter(None, (reply.text, *(f"{c.name}({c.arguments})" for c in reply.calls)))
    yield from (shortened(text, TEXT_LENGTH) for text in texts)
    yield from ({"image": image} for image in rendering.images(event))


def _cell(team: str, state: Any) -> SweepCell:
    usual = {"seed": 1, "run": state.run, "elapsed_s": round(state.worked_s, 3)}
    usual |= {"iterations": state.iterations, "usage": state.usage}
    return SweepCell(arm=team, **usual | rendering_of(team).outcome(state))


def _problems(log: Path, files: Sequence[FileSettled]) -> list[str]:
    has_record = log.with_name(RECORD).exists()
    found = list(JobFolder("", log.parent).record().complaints if has_record else ())
    settled = {each.target for each in files}
    unchecked = {each.target: each.message for each in read_notes(log, FileUnchecked)}
    found += (message for target, message in unchecked.items() if target not in settled)
    return found + [message for each in files for message in each.complaints]


def gather(log: Path, *, stories: bool) -> ReportData:
    data, sweep = ReportData(read_header(log)), of_log(log)
    name = data.header.team
    team, rendering = spec_of(name).team, rendering_of(name)
    if sweep:
        data.comparison = compare(sweep)
        data.cells = sweep.cells
        data.apart = sweep.apart
        data.goals = {target.id: target.goal for target in sweep.plans[0].aims}
    else:
        files = sorted(latest_settlements(log), key=lambda settled: settled.target)
        data.cells = [SweepCell(arm=name, **outcome_of_result(r)) for f in files for r in f.results]
        data.problems = _problems(log, files)
        charts = sorted(log.with_name("charts").rglob("*")) if stories else []
        data.charts = [(path.name, url) for path in charts if (url := data_url(path))]
    settled = {cell.run for cell in data.cells}
    states: dict[str, Any] = {}
    began: dict[str, float] = {}
    for turn in read_turns(log, team.read) if stories or not sweep else ():
        root = turn.run.partition("/")[0]
        if turn.run == root and root not in settled and not sweep:
            states[root] = team.fold(states.get(root), turn)
        if stories:
            texts = [item for event in turn.events for item in _items(rendering, event)]
            texts += filter(None, [shortened(rendering.told(turn), TEXT_LENGTH)])
            seconds = round(turn.at - began.setdefault(root, turn.at), 2)
            story = data.stories[root].setdefault(turn.run, [])
            story[turn.number :] = [[seconds, turn.agent, next_step(turn), texts]]
    data.cells += (_cell(name, state) for state in states.values())
    return data
