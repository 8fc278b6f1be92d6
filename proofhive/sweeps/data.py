"""The cells of a sweep, and what is known about how they were run."""

from dataclasses import dataclass, field
from pathlib import Path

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


def of_log(log: Path) -> SweepData | None:
    plan = next(read_notes(log, Plan), None)
    if plan is None:
        return None
    latest = {cell.key: cell for cell in read_notes(log, SweepCell)}
    apart = {cell.target: cell for cell in latest.values() if cell.settles}
    unrun = (
        SweepCell(arm=arm.name, target=target.id, seed=seed, outcome="not_run")
        for target in plan.aims
        if target.id not in apart
        for arm in plan.arms
        for seed in plan.seeds
    )
    cells = [latest.get(cell.key, cell) for cell in unrun]
    return SweepData([arm.name for arm in plan.arms], cells, [plan], list(apart.values()))
