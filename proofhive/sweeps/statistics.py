"""The weight of a sweep's evidence. The target is the unit: its seeds are not independent."""

from collections.abc import Collection, Iterable, Sequence
from math import comb

LEVEL = 0.05


def interval(solved: int, targets: int) -> tuple[float, float]:
    """Wilson's 95% interval for a solve rate."""
    from scipy.stats import binomtest  # It takes a second to import.

    if not targets:
        return 0.0, 1.0
    bounds = binomtest(solved, targets).proportion_ci(1 - LEVEL, method="wilson")
    return float(bounds.low), float(bounds.high)


def paired_p(wins: int, losses: int) -> float:
    """McNemar's exact test, two-sided, on the targets that just one of two arms solved."""
    from scipy.stats import binomtest

    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def holm(values: Sequence[float]) -> list[float]:
    """Corrects p-values for several arms' being compared with one baseline."""
    corrected, highest = [1.0] * len(values), 0.0
    for rank, at in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        corrected[at] = highest = max(highest, min(1.0, (len(values) - rank) * values[at]))
    return corrected


def pass_at(k: int, outcomes: Iterable[tuple[int, int]]) -> float:
    """The chance that k of a problem's attempts hold a success, from (attempts, successes)."""
    chances = [1 - comb(n - c, k) / comb(n, k) if n >= k else float(c > 0) for n, c in outcomes]
    return sum(chances) / len(chances) if chances else 0.0


def pass_rates(outcomes: Collection[tuple[int, int]]) -> dict[int, float]:
    """For each power of two up to the most attempts, and for that."""
    most = max((attempts for attempts, _ in outcomes), default=0)
    sizes = {2**power for power in range(most.bit_length())} | ({most} if most else set())
    return {k: pass_at(k, outcomes) for k in sorted(sizes)}
