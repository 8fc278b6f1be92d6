"""Decides whether each arm beats the baseline. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from messages.base import ProofhiveError
from messages.chat import Usage
from messages.sweeps import SweepCell
from proofhive.render.results import count
from proofhive.sweeps import caveats, statistics
from proofhive.sweeps.comparison import ArmSummary, ArmVerdict, Comparison
from proofhive.sweeps.data import SweepData
from proofhive.sweeps.statistics import pass_rates

FEW_SEEDS = 4

Tries = Mapping[str, Sequence[SweepCell]]
"""One arm's cells, by target."""


def _solved(tries: Tries) -> set[str]:
    return {name for name, cells in tries.items() if any(c.outcome == "solved" for c in cells)}


def _undecided(tries: Tries) -> set[str]:
    missing = {name for name, cells in tries.items() if any(c.is_missing for c in cells)}
    return missing - _solved(tries)


def _standing(arm: str, tries: Tries) -> ArmSummary:
    cells = [cell for each in tries.values() for cell in each]
    solved, undecided = len(_solved(tries)), len(_undecided(tries))
    ran = ([c for c in each if not c.is_missing] for each in tries.values())
    used = sum((cell.usage for cell in cells), Usage())
    return ArmSummary(
        arm=arm,
        targets=len(tries),
        solved=solved,
        undecided=undecided,
        rate=solved / max(1, len(tries) - undecided),
        interval=statistics.interval(solved, len(tries) - undecided),
        pass_at=pass_rates([(len(x), sum(c.outcome == "solved" for c in x)) for x in ran if x]),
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


def _warnings(arm: ArmSummary, base: ArmSummary, p: float, seeds: int) -> Iterator[str]:
    if arm.solved != base.solved and p >= statistics.LEVEL:
        yield "a lead of this size could be chance."
    if seeds < FEW_SEEDS:
        yield f"there are fewer than four seeds ({seeds})."


def compare(sweep: SweepData, baseline: str | None = None) -> Comparison:
    arms, baseline = sweep.arms, baseline or sweep.arms[0]
    if baseline not in arms:
        raise ProofhiveError(f"No arm is named {baseline!r}; they are {', '.join(arms)}.")
    if len(arms) < 2:
        raise ProofhiveError(f"There is only the arm {baseline}, and nothing to compare it with.")
    tries: dict[str, dict[str, list[SweepCell]]] = {arm: defaultdict(list) for arm in arms}
    for cell in sweep.cells:
        tries[cell.arm][cell.target].append(cell)
    others = [arm for arm in arms if arm != baseline]
    standings = {arm: _standing(arm, tries[arm]) for arm in (baseline, *others)}
    theirs = _solved(tries[baseline])
    pairs: list[dict[str, Any]] = []
    for arm in others:
        ours = _solved(tries[arm])
        wins, losses = ours - theirs - _undecided(tries[baseline]), theirs - ours
        losses -= _undecided(tries[arm])
        p = statistics.paired_p(len(wins), len(losses))
        pairs.append({"only_arm": sorted(wins), "only_baseline": sorted(losses), "p": p})
    planned = (len(plan.seeds) for plan in sweep.plans)
    seeds = min(map(len, tries[baseline].values()), default=min(planned, default=0))
    verdicts = []
    corrected = statistics.holm([pair["p"] for pair in pairs])
    for arm, pair, p in zip(others, pairs, corrected, strict=True):
        signs = caveats.contamination(sweep, (baseline, arm))
        word, reason = _decide(standings[arm], standings[baseline], signs)
        warnings = tuple(_warnings(standings[arm], standings[baseline], p, seeds))
        fields = {"arm": arm, "verdict": word, "reason": reason, "warnings": warnings}
        verdicts.append(ArmVerdict(**fields | pair, p_corrected=p))
    return Comparison(
        verdicts=tuple(verdicts),
        baseline=baseline,
        arms=tuple(standings.values()),
        caveats=caveats.caveats(sweep, list(tries[baseline].values())),
        remarks=tuple(caveats.remarks(sweep)),
    )
