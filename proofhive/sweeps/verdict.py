"""Decides whether each arm beats the baseline. Pure."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from messages.base import ProofhiveError
from messages.chat import Usage
from messages.sweeps import SweepCell
from proofhive.render.results import count
from proofhive.sweeps import caveats, costs, statistics
from proofhive.sweeps.comparison import ArmSummary, ArmVerdict, Comparison, EqualCost
from proofhive.sweeps.data import SweepData

FEW_SEEDS = 4

Tries = Mapping[str, Sequence[SweepCell]]
"""One arm's cells, by target."""


def _solved(tries: Tries) -> set[str]:
    return {name for name, cells in tries.items() if any(c.outcome == "solved" for c in cells)}


def _undecided(tries: Tries) -> set[str]:
    missing = {name for name, cells in tries.items() if any(c.is_missing for c in cells)}
    return missing - _solved(tries)


def ran_of(tries: Tries) -> costs.Ran:
    """Whether a target is left out never depends on how its other cells ended."""
    ran = ([cell for cell in cells if not cell.is_missing] for cells in tries.values())
    return [cells for cells in ran if cells]


def _standing(arm: str, tries: Tries) -> ArmSummary:
    cells, ran = [cell for each in tries.values() for cell in each], ran_of(tries)
    solved, seeds, outcomes = len(_solved(tries)), costs.seeds_of(ran), costs.outcomes(ran)
    sizes = sorted({2**power for power in range(seeds.bit_length())} | {seeds} - {0})
    rate = statistics.pass_at(seeds, outcomes)
    used = sum((cell.usage for cell in cells), Usage())
    return ArmSummary(
        arm=arm,
        targets=len(tries),
        measured=len(ran),
        solved=solved,
        undecided=len(_undecided(tries)),
        seeds=seeds,
        rate=rate.rate,
        interval=rate.interval,
        pass_at={k: statistics.pass_at(k, outcomes).rate for k in sizes},
        proved_by=dict(Counter(cell.proved_by for cell in cells if cell.proved_by)),
        cells=len(cells),
        missing=sum(cell.is_missing for cell in cells),
        tokens=used.tokens,
        cost_usd=used.cost,
        cost_per_solve=used.cost / solved if solved and used.cost is not None else None,
        elapsed_s=round(sum(cell.elapsed_s for cell in cells), 3),
    )


def _decide(arm: ArmSummary, base: ArmSummary, signs: Sequence[str]) -> tuple[str, str]:
    score = f"{count(arm.solved, 'target')} solved to {base.solved}"
    could = "missing cells could change the answer"
    if signs:
        return "INCONCLUSIVE", f"there are signs of contamination ({signs[0]})"
    if arm.solved > base.solved + base.undecided:
        return "BEATS", score
    if arm.solved + arm.undecided < base.solved:
        return "NO BEATS", score
    if arm.solved != base.solved:
        return "INCONCLUSIVE", f"{score}, but {could}"
    tie = f"a tie, with {arm.solved} solved by each" if arm.solved else "nothing was solved"
    return "INCONCLUSIVE", f"{tie}, and {could}" if arm.undecided or base.undecided else tie


def _warnings(
    arm: ArmSummary, base: ArmSummary, pair: Mapping[str, Any], seeds: int
) -> Iterator[str]:
    lead = arm.solved - base.solved
    if lead and pair["p_corrected"] >= statistics.LEVEL:
        yield "a lead of this size could be chance."
    if seeds < FEW_SEEDS:
        yield f"there are fewer than four seeds ({seeds})."
    leader = arm.arm if lead > 0 else base.arm
    if lead * operator.sub(*pair["pass_at_1"]) < 0:
        yield f"{leader} solved more targets, but has the lower pass@1."
    if pair["equal_cost"] and lead * operator.sub(*pair["equal_cost"].solved) < 0:
        yield f"{leader} solved more targets, but solves fewer at equal cost."


def _equal_cost(ours: costs.Ran, theirs: costs.Ran) -> EqualCost | None:
    """At what the cheaper arm spends on the seeds that every target has had."""
    if not (unit := costs.common_unit([ours, theirs])):
        return None
    own, other = (costs.per_try(ran, unit) or 0 for ran in (ours, theirs))
    seeds, least = costs.seeds_of(ours), min(own, other)
    solved = (
        costs.solved_in(seeds * (least / own), ours),
        costs.solved_in(seeds * (least / other), theirs),
    )
    return EqualCost(unit=unit.name, cost=seeds * least, solved=solved, ratio=own / other)


def _paired(arm: Tries, base: Tries) -> dict[str, Any]:
    """Each target counts with the seeds that both arms ran on it."""
    pairs: dict[str, list[tuple[SweepCell, SweepCell]]] = defaultdict(list)
    for target, cells in arm.items():
        others = {cell.seed: cell for cell in base.get(target, ()) if not cell.is_missing}
        for cell in (cell for cell in cells if cell.seed in others and not cell.is_missing):
            pairs[target].append((cell, others[cell.seed]))
    ours, theirs = (
        {name: [x[side] for x in each] for name, each in pairs.items()} for side in (0, 1)
    )
    wins, losses = _solved(ours) - _solved(theirs), _solved(theirs) - _solved(ours)
    ran = ran_of(ours), ran_of(theirs)
    return {
        "only_arm": sorted(wins),
        "only_baseline": sorted(losses),
        "p": statistics.paired_p(len(wins), len(losses)),
        "pass_at_1": tuple(statistics.pass_at(1, costs.outcomes(each)).rate for each in ran),
        "equal_cost": _equal_cost(*ran),
    }


def tries_of(arms: Sequence[str], cells: Iterable[SweepCell]) -> dict[str, Tries]:
    tries: dict[str, dict[str, list[SweepCell]]] = {arm: defaultdict(list) for arm in arms}
    for cell in cells:
        tries[cell.arm][cell.target].append(cell)
    return dict(tries)


def compare(sweep: SweepData, baseline: str | None = None) -> Comparison:
    """A single arm has its figures, and no verdict."""
    arms, baseline = sweep.arms, baseline or sweep.arms[0]
    if baseline not in arms:
        raise ProofhiveError(f"No arm is named {baseline!r}; they are {', '.join(arms)}.")
    tries, others = tries_of(arms, sweep.cells), [arm for arm in arms if arm != baseline]
    standings = {arm: _standing(arm, tries[arm]) for arm in (baseline, *others)}
    pairs = [_paired(tries[arm], tries[baseline]) for arm in others]
    planned = (len(plan.seeds) for plan in sweep.plans)
    seeds = min(map(len, tries[baseline].values()), default=min(planned, default=0))
    verdicts = []
    corrected = statistics.holm([pair["p"] for pair in pairs])
    for arm, pair, p in zip(others, pairs, corrected, strict=True):
        pair["p_corrected"], signs = p, caveats.contamination(sweep, (baseline, arm))
        word, reason = _decide(standings[arm], standings[baseline], signs)
        warnings = tuple(_warnings(standings[arm], standings[baseline], pair, seeds))
        fields = {"arm": arm, "verdict": word, "reason": reason, "warnings": warnings}
        verdicts.append(ArmVerdict(**fields | pair))
    return Comparison(
        verdicts=tuple(verdicts),
        baseline=baseline,
        arms=tuple(standings.values()),
        caveats=caveats.caveats(sweep, list(tries[baseline].values())),
        remarks=tuple(caveats.remarks(sweep)),
    )
