"""Corrects the costs that the rules give to moves, by how often such moves were needed.

scripts/fit_costs.py makes costs.json, with `fit`.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources

from lean_pool.search.moves import Move, Path

Table = Mapping[str, Sequence[float]]
"""By situation, what is added to a move's cost and to its toll."""

FITTED: Table = json.loads(resources.files(__package__).joinpath("costs.json").read_text("utf-8"))
MARKS = {"[": "with lemmas", "←": "backwards", " at ": "at a hypothesis", "<;>": "on all goals"}
# This many uses are added to both sides of a ratio, so that a little evidence changes little.
PRIOR_USES = 3
SCALE, LARGEST, SMALLEST = 0.3, 0.5, 0.05
BAND = 0.25


def situation(move: Move, path: Path) -> str:
    """The kind of tactic and the step before it, with no name that a target could have given."""
    marks = [words for mark, words in MARKS.items() if mark in move.tactic]
    name = re.split(r"\s", move.tactic, maxsplit=1)[0]
    return " ".join([name, *marks, f"after {path.last or 'step'}" if path.kinds else "first"])


def corrected(move: Move, path: Path, table: Table) -> Move:
    if not (entry := table.get(situation(move, path))):
        return move
    # A correction makes no step free, or a search could descend for ever.
    toll = move.toll and max(move.toll + entry[1], min(move.toll, move.toll / 2))
    return replace(move, cost=max(move.cost + entry[0], move.cost / 2), toll=toll)


@dataclass(frozen=True)
class Sample:
    """One trial in a search that found a proof."""

    situation: str
    cost: float
    toll: float | None
    """None unless it left goals."""
    heartbeats: int
    is_in_proof: bool


def _corrections(rows: Iterable[tuple[str, float, float, bool]]) -> dict[str, float]:
    """From each trial's situation, cost, effort and use: how a situation's uses compare with
    those that the same effort brought in all trials of about that cost."""
    rows = [(name, cost // BAND, effort, used) for name, cost, effort, used in rows]
    efforts: dict[float, float] = {}
    for _, band, effort, _ in rows:
        efforts[band] = efforts.get(band, 0) + effort
    uses = Counter(band for _, band, _, used in rows if used)
    seen = Counter(name for name, _, _, used in rows if used)
    expected: dict[str, float] = {}
    for name, band, effort, _ in rows:
        expected[name] = expected.get(name, 0) + effort * uses[band] / efforts[band]
    changes = {
        name: SCALE * math.log((count + PRIOR_USES) / (seen[name] + PRIOR_USES))
        for name, count in expected.items()
    }
    return {
        name: round(max(-LARGEST, min(change, LARGEST)), 2)
        for name, change in changes.items()
        if abs(change) >= SMALLEST
    }


def fit(samples: Sequence[Sample]) -> Table:
    costs = _corrections((s.situation, s.cost, s.heartbeats, s.is_in_proof) for s in samples)
    tolls = _corrections(
        (s.situation, s.toll, 1, s.is_in_proof) for s in samples if s.toll is not None
    )
    return {name: (costs.get(name, 0), tolls.get(name, 0)) for name in sorted({*costs, *tolls})}
