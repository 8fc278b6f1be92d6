"""The weight of a sweep's evidence. The target is the unit: its seeds are not independent."""

from collections.abc import Collection, Iterable, Sequence
from math import comb, sqrt
from statistics import NormalDist

from messages.base import Message

LEVEL = 0.05


def interval(rate: float, targets: int) -> tuple[float, float]:
    """Wilson's 95% interval for a mean over targets.

    A target's share may be a fraction, as in pass@k. It then varies less than a coin with the same
    mean, so the interval errs on the wide side.
    """
    if not targets:
        return 0.0, 1.0
    spread = NormalDist().inv_cdf(1 - LEVEL / 2) ** 2 / targets
    half = sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = ((rate + spread / 2 + sign * half) / (1 + spread) for sign in (-1, 1))
    return max(0.0, round(low, 12)), min(1.0, round(high, 12))


def paired_p(wins: int, losses: int) -> float:
    """McNemar's exact test, two-sided, on the targets that just one of two arms solved."""
    from scipy.stats import binomtest  # It takes a second to import.

    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def holm(values: Sequence[float]) -> list[float]:
    """Corrects p-values for several arms' being compared with one baseline."""
    corrected, highest = [1.0] * len(values), 0.0
    for rank, at in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        corrected[at] = highest = max(highest, min(1.0, (len(values) - rank) * values[at]))
    return corrected


class PassRate(Message):
    """The chance that k attempts at a target hold a success."""

    k: int
    rate: float
    interval: tuple[float, float]
    targets: int
    """Those with at least k attempts that are not missing. It rests on these alone."""


def pass_at(k: int, outcomes: Iterable[tuple[int, int]]) -> PassRate:
    """The unbiased estimate, from each target's attempts and successes."""
    chances = [1 - comb(n - c, k) / comb(n, k) for n, c in outcomes if n >= k]
    rate = sum(chances) / len(chances) if chances else 0.0
    return PassRate(k=k, rate=rate, interval=interval(rate, len(chances)), targets=len(chances))


def pass_rates(outcomes: Collection[tuple[int, int]]) -> list[PassRate]:
    """For each power of two up to the most attempts, and for that."""
    most = max((attempts for attempts, _ in outcomes), default=0)
    sizes = {2**power for power in range(most.bit_length())} | ({most} if most else set())
    return [pass_at(k, outcomes) for k in sorted(sizes)]
