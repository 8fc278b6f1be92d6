"""Corrects the costs that the rules give to moves, by how often such moves were needed.

scripts/fit_costs.py makes the table, with `fit`.
"""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lean_pool.search import fitted
from lean_pool.search.moves import Effect, Move, Path
from lean_pool.search.tactics import Tactic, Written

Table = Mapping[str, Sequence[float]]
"""By situation, what is added to a move's cost and to its toll."""

FITTED: Table = fitted.load("costs")
LISTS = {7: "7 or more lemmas", 4: "4 to 6 lemmas", 2: "2 or 3 lemmas", 1: "1 lemma", 0: "no lemma"}
# This many uses are added to both sides of a ratio, so that a little evidence changes little.
PRIOR_USES = 3
SCALE, LARGEST, SMALLEST = 0.2, 0.3, 0.05
BAND = 0.25


@functools.lru_cache(maxsize=2**14)
def _situations(what: str, count: int, last: Effect | None, is_in_program: bool) -> tuple[str, str]:
    listing = next(words for least, words in LISTS.items() if count >= least)
    where = "in a program" if is_in_program else "later" if last else "at the hole"
    after = f"after a step that {last.name.lower()}" if last else "first"
    return f"{what}, {listing}, {where}", f"{what} {after}"


def situations(rule: str, tactic: Tactic, path: Path) -> tuple[str, str]:
    """A broad and a narrow description of a move, with no name that a target could have given."""
    what = f"{rule}: {'text' if type(tactic) is Written else tactic.name}"
    return _situations(what, tactic.lemma_count, path.last, path.is_in_program)


def corrected(rule: str, move: Move, path: Path, table: Table) -> Move:
    """The move as the search queues it: with its rule's name, and the table's corrections."""
    cost, toll = move.cost, move.toll
    if entries := [table[name] for name in situations(rule, move.tactic, path) if name in table]:
        more_cost, more_toll = map(sum, zip(*entries, strict=True))
        # A correction makes no step free, or a search could descend for ever.
        toll = toll and max(toll + more_toll, min(toll, toll / 2))
        cost = max(cost + more_cost, cost / 2)
    return replace(move, rule=rule, cost=cost, toll=toll)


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
    return changes


def _moved(correction: float, change: float) -> float:
    total = round(max(-LARGEST, min(correction + change, LARGEST)), 2)
    return total if abs(total) >= SMALLEST else 0


def fit(samples: Sequence[Sample], table: Table) -> Table:
    """A better table, from searches that used this one."""
    costs = _corrections([(s, s.cost, s.heartbeats) for s in samples])
    tolls = _corrections(
        [(s, s.toll, s.heartbeats_below + 1) for s in samples if s.toll is not None]
    )
    better = {}
    for name in sorted({*table, *costs}):
        cost, toll = table.get(name, (0, 0))
        better[name] = _moved(cost, costs.get(name, 0)), _moved(toll, tolls.get(name, 0))
    return {name: entry for name, entry in better.items() if any(entry)}
