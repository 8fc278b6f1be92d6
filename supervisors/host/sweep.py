"""Runs a sweep's cells, for any team, or those that an earlier try left missing."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from messages.chat import Usage
from messages.settings import Settings
from messages.state import RunState
from messages.sweeps import SEARCH, Arm, Plan, SweepCell, SweepTarget
from messages.targets import PLAN_NAME
from supervisors.eventlog import read_notes
from supervisors.host.job import HostJob

CELLS_PER_WORKER = 2


class Cells(Protocol):
    """Runs the cells of one team."""

    async def run(
        self, run: str, target: SweepTarget, settings: Settings, *, searched: bool
    ) -> tuple[RunState | None, dict[str, Any]]:
        """The run's last state, if it began, and the cell's fields that are the team's own."""


class PlannedCell(NamedTuple):
    run: str
    arm: Arm
    target: SweepTarget
    seed: int
    is_searched: bool = False
    """The shared search has done all that its own would."""


def _measures(state: RunState | None) -> dict[str, Any]:
    if state is None:
        return {"outcome": "crashed", "usage": Usage()}
    fields: dict[str, Any] = {"iterations": state.iterations, "usage": state.usage}
    fields["elapsed_s"] = round(state.worked_s, 3)
    if state.is_cut_short:
        outage = state.ended in ("provider", "provider_fatal")
        fields["outcome"] = "provider_outage" if outage else "crashed"
    return fields


async def run_sweep(cells: Callable[[HostJob, Plan], Cells], job: HostJob) -> None:
    await Sweep(job, cells).run()


class Sweep:
    def __init__(self, job: HostJob, cells: Callable[[HostJob, Plan], Cells]) -> None:
        self._job = job
        self._plan = Plan.model_validate_json((job.folder / PLAN_NAME).read_bytes())
        self._cells = cells(job, self._plan)
        logged = read_notes(job.log, SweepCell)
        self._done = {cell.run: cell for cell in logged if not cell.is_missing}

    async def run(self) -> None:
        job, plan = self._job, self._plan
        await job.note("plan", plan)
        cells_per_target = len(plan.arms) * len(plan.seeds)
        job.targets_opened = len(plan.aims)
        job.runs_found = len(plan.aims) * cells_per_target
        searches: dict[int, SweepCell | None] = {}
        if plan.search:
            job.runs_found += len(plan.aims)
            shared, runs = Arm(name=SEARCH, settings=plan.search), range(len(plan.aims))
            await self._run_all(
                [PlannedCell(plan.search_run(n), shared, plan.aims[n], 0) for n in runs]
            )
            searches = {n: self._done.get(plan.search_run(n)) for n in runs}
        settled = {target for target, cell in searches.items() if cell and cell.settles}
        job.runs_found -= len(settled) * cells_per_target

        def planned(arm: int, target: int, seed: int) -> PlannedCell:
            is_searched = bool(searches.get(target)) and not plan.arms[arm].searches
            run = plan.run(arm, target, seed)
            return PlannedCell(run, plan.arms[arm], plan.aims[target], seed, is_searched)

        await self._run_all([planned(*each) for each in plan.order() if each[1] not in settled])

    def _parallel(self) -> int:
        calls = [arm.settings.calls.concurrency for arm in self._plan.arms if arm.settings.models]
        return self._plan.parallel or max([CELLS_PER_WORKER * self._job.pool.size, *calls])

    async def _run_all(self, cells: list[PlannedCell]) -> None:
        left = [cell for cell in cells if cell.run not in self._done]
        self._job.runs_ended += len(cells) - len(left)
        parts = (functools.partial(self._run_cell, cell) for cell in left)
        await self._job.run_each(parts, self._parallel)

    async def _run_cell(self, planned: PlannedCell) -> None:
        run, arm, target, seed, searched = planned
        state, fields = await self._cells.run(run, target, arm.settings, searched=searched)
        fields = _measures(state) | fields
        cell = SweepCell(arm=arm.name, target=target.id, seed=seed, run=run, **fields)
        await self._job.note(run, cell)
        if not cell.is_missing:
            self._done[run] = cell
        self._job.runs_ended += 1
        self._job.notify(cell)
