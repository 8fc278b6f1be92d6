"""Runs a sweep's cells, for any team, or those that an earlier try left missing."""

import functools
import importlib
from pathlib import Path
from typing import Any, Protocol

from messages.chat import Usage
from messages.settings import Settings
from messages.state import RunState
from messages.sweeps import SEARCH, Arm, Plan, SweepCell, SweepTarget
from messages.targets import PLAN_NAME
from supervisors.eventlog import read_notes
from supervisors.host.job import HostJob

CELLS_PER_WORKER = 2


class Cells(Protocol):
    """Each team that can be swept has one, as `supervisors.TEAM.cells.Cells`."""

    async def run(
        self, run: str, aim: SweepTarget, settings: Settings, *, searched: bool
    ) -> tuple[RunState | None, dict[str, Any]]:
        """The run's last state, if it began, and the cell's fields that are the team's own."""


def _measures(state: RunState | None) -> dict[str, Any]:
    if state is None:
        return {"outcome": "crashed", "usage": Usage()}
    fields: dict[str, Any] = {"iterations": state.iterations, "usage": state.usage}
    fields["elapsed_s"] = round(state.worked_s, 3)
    if state.is_cut_short:
        outage = state.ended in ("provider", "provider_fatal")
        fields["outcome"] = "provider_outage" if outage else "crashed"
    return fields


class HostSweep(HostJob):
    async def work(self) -> None:
        plan = self._plan = Plan.model_validate_json(
            Path(self.order.folder, PLAN_NAME).read_bytes()
        )
        module = importlib.import_module(f"supervisors.{self.order.team}.cells")
        self._cells: Cells = module.Cells(self, plan)
        await self.note("plan", plan)
        logged = read_notes(Path(self.log), SweepCell)
        self._done = {cell.key: cell for cell in logged if not cell.is_missing}
        self.runs_found = len(plan.aims) * (len(plan.arms) * len(plan.seeds) + bool(plan.search))
        self.targets_opened = len(plan.aims)
        if plan.search:
            shared = Arm(name=SEARCH, settings=plan.search)
            await self._all([(f"search.{n}", shared, aim, 0) for n, aim in enumerate(plan.aims)])
        apart = {cell.target for cell in self._done.values() if cell.settles}
        self.runs_found -= len(apart) * len(plan.arms) * len(plan.seeds)
        cells = (
            (f"{arm}.{aim}.{seed}", plan.arms[arm], plan.aims[aim], seed)
            for arm, aim, seed in plan.order()
        )
        await self._all([cell for cell in cells if cell[2].id not in apart])

    def _parallel(self) -> int:
        calls = [arm.settings.calls.concurrency for arm in self._plan.arms if arm.settings.models]
        return self._plan.parallel or max([CELLS_PER_WORKER * self.workers, *calls])

    async def _all(self, cells: list[tuple[str, Arm, SweepTarget, int]]) -> None:
        left = [c for c in cells if (c[1].name, c[2].id, c[3]) not in self._done]
        self.runs_ended += len(cells) - len(left)
        await self.each((functools.partial(self._cell, *cell) for cell in left), self._parallel)

    async def _cell(self, run: str, arm: Arm, aim: SweepTarget, seed: int) -> None:
        searched = not arm.searches and (SEARCH, aim.id, 0) in self._done
        state, fields = await self._cells.run(run, aim, arm.settings, searched=searched)
        cell = SweepCell(
            arm=arm.name, target=aim.id, seed=seed, run=run, **_measures(state) | fields
        )
        await self.note(run, cell)
        if not cell.is_missing:
            self._done[cell.key] = cell
        self.runs_ended += 1
        self.notify(cell)
