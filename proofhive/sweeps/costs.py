"""What an arm solves for what it spends. Pure."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from messages.sweeps import SweepCell
from proofhive.sweeps.statistics import pass_at

Ran = Sequence[Sequence[SweepCell]]
"""For each target, an arm's cells that are not missing."""


class Unit(NamedTuple):
    name: str
    of: Callable[[SweepCell], float | None]


UNITS = (
    Unit("US dollars", lambda cell: cell.usage.cost),
    Unit("tokens", lambda cell: cell.usage.tokens),
    Unit("seconds of work", lambda cell: cell.elapsed_s),
)


def outcomes(ran: Ran) -> list[tuple[int, int]]:
    return [(len(cells), sum(cell.outcome == "solved" for cell in cells)) for cells in ran]


def seeds_of(ran: Ran) -> int:
    """As many as every target has had."""
    return min(map(len, ran), default=0)


def per_try(ran: Ran, unit: Unit) -> float | None:
    """For one seed at each target."""
    spent = [[unit.of(cell) for cell in cells] for cells in ran]
    if any(None in each for each in spent):
        return None
    return sum(sum(filter(None, each)) / len(each) for each in spent)


def common_unit(arms: Iterable[Ran]) -> Unit | None:
    """The first of which each arm is known to have spent some."""
    listed = list(arms)
    return next((unit for unit in UNITS if all(per_try(ran, unit) for ran in listed)), None)


def solved_in(tries: float, ran: Ran) -> float:
    """The targets that so many seeds are expected to solve. Half a try covers half of them."""
    fewer, share = math.floor(tries), tries % 1
    rates = [pass_at(k, outcomes(ran)).rate for k in (fewer, math.ceil(tries))]
    return len(ran) * (rates[0] * (1 - share) + rates[1] * share)
