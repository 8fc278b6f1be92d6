"""Solves against what a target was allowed to use, as the points of a step line. Pure."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from messages.sweeps import SweepCell
from proofhive.reports.data import ReportData

LEFT, RIGHT, TOP, BOTTOM = 44, 470, 12, 210


@dataclass(frozen=True)
class Plot:
    title: str
    lines: list[tuple[str, str]]
    """Each arm, and its SVG path."""
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]


def _ticks(most: float, least_step: float = 0) -> list[float]:
    rough = max(most, 1e-6) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = max(least_step, next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough))
    return [step * number for number in range(max(1, math.ceil(most / step)) + 1)]


def _plot(title: str, data: ReportData, use: Callable[[SweepCell], float]) -> Plot:
    cheapest: dict[str, dict[str, float]] = defaultdict(dict)
    for cell in (cell for cell in data.cells if cell.outcome in data.successes):
        cheapest[cell.arm][cell.target] = min(
            use(cell), cheapest[cell.arm].get(cell.target, math.inf)
        )
    series = {arm: sorted(cheapest[arm].values()) for arm in data.arms}
    across = _ticks(max((values[-1] for values in series.values() if values), default=0) or 1)
    up = _ticks(max(map(len, series.values())), 1)

    def x(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * value / across[-1], 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / up[-1], 1)

    lines = []
    for arm, values in series.items():
        steps = {x(value): y(number) for number, value in enumerate(values, 1)}
        path = "".join(f"H{at}V{height}" for at, height in steps.items())
        lines.append((arm, f"M{LEFT} {BOTTOM}{path}H{RIGHT}"))
    return Plot(title, lines, [(x(t), f"{t:g}") for t in across], [(y(t), f"{t:g}") for t in up])


def plots(data: ReportData) -> list[Plot]:
    """Only those of a measure that some success used any of."""
    measures: dict[str, Callable[[SweepCell], float]] = {
        "seconds of work per cell": lambda cell: cell.elapsed_s
    }
    if any(cell.usage.cost is None for cell in data.cells):
        measures["tokens per cell (a price is unknown)"] = lambda cell: cell.usage.tokens
    else:
        measures["US dollars per cell"] = lambda cell: cell.usage.cost or 0
    solved = [cell for cell in data.cells if cell.outcome in data.successes]
    return [
        _plot(f"Targets solved, against {name}", data, use)
        for name, use in measures.items()
        if len(data.cells) > 1 and any(map(use, solved))
    ]
