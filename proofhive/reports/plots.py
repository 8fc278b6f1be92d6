"""Targets solved against what was spent, as the lines of a plot. Pure."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from proofhive.reports.data import ReportData
from proofhive.sweeps import costs
from proofhive.sweeps.verdict import ran_of, tries_of

LEFT, RIGHT, TOP, BOTTOM = 44, 470, 12, 210
MAX_POINTS = 16

Points = Sequence[tuple[float, float]]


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


def _plot(title: str, series: Mapping[str, Points], *, is_stepped: bool) -> Plot:
    """Each line starts at the origin. A stepped one goes on to the right edge."""
    points = [point for each in series.values() for point in each]
    across = _ticks(max((spent for spent, _ in points), default=0) or 1)
    up = _ticks(max((solved for _, solved in points), default=0), 1)

    def x(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * value / across[-1], 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / up[-1], 1)

    lines = []
    for arm, values in series.items():
        steps = {x(spent): y(solved) for spent, solved in values}.items()
        path = "".join(f"H{at}V{to}" if is_stepped else f"L{at} {to}" for at, to in steps)
        lines.append((arm, f"M{LEFT} {BOTTOM}{path}" + (f"H{RIGHT}" if is_stepped else "")))
    return Plot(title, lines, [(x(t), f"{t:g}") for t in across], [(y(t), f"{t:g}") for t in up])


def _per_cell(data: ReportData, unit: costs.Unit) -> Plot:
    """Each target counts with its cheapest success."""
    cheapest: dict[str, dict[str, float]] = defaultdict(dict)
    for cell in (cell for cell in data.cells if cell.outcome in data.successes):
        known = cheapest[cell.arm].get(cell.target, math.inf)
        cheapest[cell.arm][cell.target] = min(unit.of(cell) or 0, known)
    ordered = {arm: sorted(cheapest[arm].values()) for arm in data.arms}
    series = {arm: [(spent, n) for n, spent in enumerate(each, 1)] for arm, each in ordered.items()}
    return _plot(f"Targets solved, against {unit.name} per cell", series, is_stepped=True)


def _in_all(data: ReportData, unit: costs.Unit) -> Plot:
    """The losses are paid for too. Each point is one more seed at every target."""
    series = {}
    for arm, tries in tries_of(data.arms, data.cells).items():
        seeds = costs.seeds_of(ran := ran_of(tries))
        counts = sorted({math.ceil(seeds * step / MAX_POINTS) for step in range(MAX_POINTS + 1)})
        price = costs.per_try(ran, unit) or 0
        series[arm] = [(k * price, costs.solved_in(k, ran)) for k in counts]
    return _plot(f"Targets solved, against {unit.name} for all of them", series, is_stepped=False)


def plots(data: ReportData) -> list[Plot]:
    """Only those of a measure that some success used any of."""
    dollars, tokens, seconds = costs.UNITS
    money = tokens if any(cell.usage.cost is None for cell in data.cells) else dollars
    solved = [cell for cell in data.cells if cell.outcome in data.successes]
    wanted = ((_in_all if data.comparison else _per_cell, money), (_per_cell, seconds))
    return [
        plot(data, unit)
        for plot, unit in wanted
        if len(data.cells) > 1 and any(map(unit.of, solved))
    ]
