"""How many tokens `shorten` saves. Plain Lean is the judge, and the files are left as they are.

Every right theorem counts, also one that stays as it is.
"""

import re
import statistics
from collections import Counter

from plain_lean import rewritten


def main() -> None:
    pairs, results, seconds = rewritten("shorten", __doc__)
    right = [
        (old, new)
        for old, new in pairs
        if old.is_right and re.search(r"\b(theorem|lemma)\b", old.statement)
    ]
    savings = [1 - new.proof_tokens / old.proof_tokens for old, new in right]
    before, after = (sum(pair[side].proof_tokens for pair in right) for side in (0, 1))
    ratios = [r["heartbeats_after"] / r["heartbeats_before"] for r in results if r["tokens_after"]]
    warned = sum(bool(Counter(new.warnings) - Counter(old.warnings)) for old, new in right)
    print(f"{sum(map(bool, savings))} of {len(right)} shortened in {seconds:.0f} s")
    mean, median = statistics.mean(savings), statistics.median(savings)
    print(f"fewer tokens: mean {mean:.1%}, median {median:.1%}")
    print(f"in total: {before} to {after} ({1 - after / before:.1%} fewer)")
    print(f"heartbeats, new to old: median {statistics.median(ratios):.2f}, most {max(ratios):.2f}")
    print(
        f"newly broken: {sum(not new.is_right for _, new in right)}; with a new warning: {warned}"
    )
    print(f"statements changed: {sum(old.statement != new.statement for old, new in pairs)}")


if __name__ == "__main__":
    main()
