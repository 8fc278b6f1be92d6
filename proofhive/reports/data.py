"""What a report says, gathered from a job's log: a cell for each result, and each run's story."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from messages.log import Header
from messages.notices import FileSettled, FileUnchecked
from messages.settings import Settings
from messages.sweeps import SEARCH, SweepCell
from messages.targets import Action
from proofhive.jobs.folder import RECORD, JobFolder
from proofhive.render.images import data_url
from proofhive.render.prover import outcome_of_result
from proofhive.render.results import count
from proofhive.render.tally import Tally
from proofhive.render.teams import next_step, rendering_of
from proofhive.reports.advice import Advice, advice, shown_outcome
from proofhive.reports.stories import items
from proofhive.sweeps.comparison import Comparison
from proofhive.sweeps.data import SweepData, of_log
from proofhive.sweeps.verdict import compare
from supervisors.eventlog import read_header, read_notes, read_turns
from supervisors.prover.settled_files import latest_settlements
from supervisors.teams import spec_of


class Cell(SweepCell):
    """With what a reader needs in order to go on from it."""

    problem: str = ""
    sketch: str | None = None
    open_goals: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()
    error: str | None = None
    """In a repair, what Lean said against the proof as it was."""


HELP = ("sketch", "open_goals", "lemmas", "depends_on", "axioms")


@dataclass
class ReportData:
    header: Header
    settings: dict[str, Settings] = field(default_factory=dict)
    """By arm."""
    comparison: Comparison | None = None
    figures: list[str] = field(default_factory=list)
    """Sentences on who proved what, and on a data set's rates."""
    cells: list[Cell] = field(default_factory=list)
    apart: list[Cell] = field(default_factory=list)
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
        counts = Counter(map(shown_outcome, self.cells))
        noun = "cell" if self.comparison else rendering_of(self.header.team).noun
        if not self.comparison and self.settings[self.header.team].is_evaluation:
            noun = "attempt"
        parts = ", ".join(f"{number} {name}" for name, number in sorted(counts.items()))
        summary = f"{count(len(self.cells), noun)}: {parts}.".replace(": .", ".")
        unchecked = f" {count(len(self.problems), 'input')} could not be checked."
        return summary + unchecked if self.problems else summary

    def advice(self, cell: Cell) -> Advice:
        is_evaluation = cell.arm in self.settings and self.settings[cell.arm].is_evaluation
        is_prover, is_sweep = self.header.team == "prover", bool(self.comparison)
        found = advice(cell, is_prover=is_prover, is_evaluation=is_evaluation, is_sweep=is_sweep)
        return found._replace(next=found.next.replace("JOB", self.header.job))


def _cell(team: str, state: Any) -> Cell:
    usual = {"seed": 1, "run": state.run, "elapsed_s": round(state.worked_s, 3)}
    usual |= {"iterations": state.iterations, "usage": state.usage}
    outcome = rendering_of(team).outcome(state)
    return Cell(arm=team, **usual | {"problem": outcome["target"]} | outcome)


def _problems(log: Path, files: Sequence[FileSettled]) -> list[str]:
    has_record = log.with_name(RECORD).exists()
    found = list(JobFolder("", log.parent).record().complaints if has_record else ())
    settled = {each.target for each in files}
    unchecked = {each.target: each.message for each in read_notes(log, FileUnchecked)}
    found += (message for target, message in unchecked.items() if target not in settled)
    return found + [message for each in files for message in each.complaints]


def _figures(log: Path, settings: Settings, files: Sequence[FileSettled]) -> list[str]:
    action: Action = "evaluate" if settings.is_evaluation else "prove"
    tally = Tally(
        "shorten" if files and files[0].shortens else action, has_model=bool(settings.models)
    )
    for settled in files:
        tally.add(settled)
    if log.with_name(RECORD).exists() and (folder := JobFolder("", log.parent)).has_lean_targets:
        tally.add_rest(folder.record().left_out, folder.unsettled({f.target for f in files}))
    return list(tally.figures())


def _of_sweep(data: ReportData, sweep: SweepData) -> None:
    (plan,) = sweep.plans
    data.comparison = compare(sweep)
    data.settings = {arm.name: arm.settings for arm in plan.arms}
    data.settings |= {SEARCH: plan.search} if plan.search else {}
    data.goals = {target.id: target.goal for target in plan.aims}
    problems = {target.id: target.problem or target.id for target in plan.aims}
    data.cells, data.apart = (
        [Cell(**dict(cell), problem=problems[cell.target]) for cell in cells]
        for cells in (sweep.cells, sweep.apart)
    )


def _of_job(data: ReportData, log: Path, *, stories: bool) -> None:
    team, settings = data.header.team, Settings.model_validate(data.header.settings)
    files = sorted(latest_settlements(log), key=lambda settled: settled.target)
    data.settings = {team: settings}
    data.cells = [Cell(arm=team, **outcome_of_result(r)) for f in files for r in f.results]
    data.problems, data.figures = _problems(log, files), _figures(log, settings, files)
    charts = sorted(log.with_name("charts").rglob("*")) if stories else []
    data.charts = [(path.name, url) for path in charts if (url := data_url(path))]


def gather(log: Path, *, stories: bool) -> ReportData:
    data, sweep = ReportData(read_header(log)), of_log(log)
    name = data.header.team
    team, rendering = spec_of(name).team, rendering_of(name)
    if sweep:
        _of_sweep(data, sweep)
    else:
        _of_job(data, log, stories=stories)
    settled = {cell.run for cell in data.cells if not sweep or cell.outcome == "solved"}
    states: dict[str, Any] = {}
    began: dict[str, float] = {}
    for turn in read_turns(log, team.read) if stories or not sweep else ():
        root = turn.run.partition("/")[0]
        if turn.run == root and root not in settled:
            states[root] = team.fold(states.get(root), turn)
        if stories:
            seconds = round(turn.at - began.setdefault(root, turn.at), 2)
            story = data.stories[root].setdefault(turn.run, [])
            story[turn.number :] = [[seconds, turn.agent, next_step(turn), items(rendering, turn)]]
    found = {run: _cell(name, state) for run, state in states.items()}
    if not sweep:
        data.cells += found.values()
        return data
    for cells in (data.cells, data.apart):
        helped = (
            (c, found[c.run].model_dump(include=set(HELP)) if c.run in found else {}) for c in cells
        )
        cells[:] = [cell.model_copy(update=more) for cell, more in helped]
    return data
