"""The cells of a sweep, and what is known about how they were run."""

import itertools
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from messages.sweeps import Plan, SweepCell
from supervisors.eventlog import read_notes


@dataclass
class SweepData:
    arms: list[str] = field(default_factory=list)
    cells: list[SweepCell] = field(default_factory=list)
    """Those that were planned and never ran are here too."""
    plans: list[Plan] = field(default_factory=list)
    apart: list[SweepCell] = field(default_factory=list)
    """What the shared search settled."""
    iterations: dict[str, set[int]] = field(default_factory=dict)
    """For an arm that no plan describes, the budgets that its files state."""
    remarks: list[str] = field(default_factory=list)


def of_plan(plan: Plan, logged: Iterable[SweepCell]) -> SweepData:
    """A cell goes by the names that its arm and its target have in this plan."""
    latest = {cell.run: cell for cell in logged}
    sweep = SweepData([arm.name for arm in plan.arms], plans=[plan])
    for number, target in enumerate(plan.aims):
        searched = latest.get(plan.search_run(number)) if plan.search else None
        if searched and searched.settles:
            sweep.apart.append(searched.model_copy(update={"target": target.id}))
            continue
        for (place, arm), seed in itertools.product(enumerate(plan.arms), plan.seeds):
            names: dict[str, Any] = {"arm": arm.name, "target": target.id}
            cell = latest.get(plan.run(place, number, seed))
            sweep.cells.append(
                cell.model_copy(update=names)
                if cell
                else SweepCell(**names, seed=seed, outcome="not_run")
            )
    return sweep


def of_log(log: Path) -> SweepData | None:
    """By its latest plan."""
    plans = deque(read_notes(log, Plan), maxlen=1)
    return of_plan(plans[0], read_notes(log, SweepCell)) if plans else None
