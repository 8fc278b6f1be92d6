"""Corrects the costs that the rules give to moves, by how often such moves were needed.

scripts/fit_costs.py makes costs.json, with `fit`.
"""

import functools
import itertools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import resources

from lean_pool.search.moves import Move, Path

Table = Mapping[str, Sequence[float]]
"""By situation, what is added to a move's cost and to its toll."""

FITTED: Table = json.loads(resources.files(__package__).joinpath("costs.json").read_text("utf-8"))
MARKS = {"[": "with lemmas", "←": "backwards", " at ": "at a hypothesis", "<;>": "on all goals"}
LISTS = {7: "7 or more lemmas", 4: "4 to 6 lemmas", 2: "2 or 3 lemmas", 1: "1 lemma", 0: "no lemma"}
# This many uses are added to both sides of a ratio, so that a little evidence changes little.
PRIOR_USES = 3
SCALE, LARGEST, SMALLEST = 0.2, 0.3, 0.05
BAND = 0.25


@functools.lru_cache(maxsize=4096)
def _described(tactic: str) -> tuple[str, str]:
    marks = [words for mark, words in MARKS.items() if mark in tactic]
    name = tactic.split(maxsplit=1)[0]
    items = tactic.count(",") + 1 if "[" in tactic else 0
    listing = next(words for least, words in LISTS.items() if items >= least)
    return f"{name}, {listing}", " ".join([name, *marks])


def situations(move: Move, path: Path) -> tuple[str, str]:
    """A broad and a narrow description of a move, with no name that a target could have given."""
    broad, narrow = _described(move.tactic)
    where = "in a program" if "expose" in path.kinds else "later" if path.kinds else "at the hole"
    after = f"after {path.last or 'step'}" if path.kinds else "first"
    return f"{broad}, {where}", f"{narrow} {after}"


def corrected(move: Move, path: Path, table: Table) -> Move:
    """The table says nothing of the steps that a broken proof suggests: it was fitted on holes."""
    entries = [table[name] for name in situations(move, path) if name in table]
    if not entries or move.kind == "hint":
        return move
    more_cost, more_toll = map(sum, zip(*entries, strict=True))
    # A correction makes no step free, or a search could descend for ever.
    toll = move.toll and max(move.toll + more_toll, min(move.toll, move.toll / 2))
    return replace(move, cost=max(move.cost + more_cost, move.cost / 2), toll=toll)


@dataclass(frozen=True)
class Sample:
    """One trial in a search that found a proof."""

    situations: tuple[str, str]
    cost: float
    toll: float | None
    """None unless it left goals."""
    heartbeats: int
    heartbeats_below: int
    """What was spent at the goals that it left, and at those that they led to."""
    is_in_proof: bool


def _ratios(
    names: Sequence[str], expected: Sequence[float], used: Sequence[bool]
) -> dict[str, float]:
    """By situation, its uses against those that were expected of its trials."""
    totals = dict.fromkeys(names, float(PRIOR_USES))
    for name, share in zip(names, expected, strict=True):
        totals[name] += share
    seen = Counter(itertools.compress(names, used))
    return {name: (seen[name] + PRIOR_USES) / total for name, total in totals.items()}


def _corrections(rows: Sequence[tuple[Sample, float, float]]) -> dict[str, float]:
    """From each trial with its cost and effort: how a situation's uses compare with those that the
    same effort brought in all trials of about that cost. The narrow situations get what the broad
    ones leave unexplained."""
    efforts: defaultdict[float, float] = defaultdict(float)
    for _, cost, effort in rows:
        efforts[cost // BAND] += effort
    uses = Counter(cost // BAND for sample, cost, _ in rows if sample.is_in_proof)
    expected = [effort * uses[cost // BAND] / efforts[cost // BAND] for _, cost, effort in rows]
    used = [sample.is_in_proof for sample, _, _ in rows]
    changes: dict[str, float] = {}
    for names in zip(*(sample.situations for sample, _, _ in rows), strict=True):
        ratios = _ratios(names, expected, used)
        expected = [share * ratios[name] for name, share in zip(names, expected, strict=True)]
        changes |= {name: -SCALE * math.log(ratio) for name, ratio in ratios.items()}
    return {
        name: round(max(-LARGEST, min(change, LARGEST)), 2)
        for name, change in changes.items()
        if abs(change) >= SMALLEST
    }


def fit(samples: Sequence[Sample]) -> Table:
    costs = _corrections([(s, s.cost, s.heartbeats) for s in samples])
    tolls = _corrections(
        [(s, s.toll, s.heartbeats_below + 1) for s in samples if s.toll is not None]
    )
    return {name: (costs.get(name, 0), tolls.get(name, 0)) for name in sorted({*costs, *tolls})}
