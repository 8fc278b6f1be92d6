"""How many broken proofs `repair` mends, and with how small a change. Plain Lean is the judge.

The files are left as they are. A proof counts only if its statement has no error.
"""

import difflib
import statistics

from plain_lean import rewritten


def changed_lines(before: str, after: str) -> int:
    """A line that is replaced counts once."""
    changes = difflib.SequenceMatcher(None, before.split("\n"), after.split("\n")).get_opcodes()
    return sum(max(b - a, d - c) for tag, a, b, c, d in changes if tag != "equal")


def main() -> None:
    pairs, _, seconds = rewritten("repair", __doc__)
    broken = [(old, new) for old, new in pairs if old.is_stated and not old.is_right]
    sizes = [changed_lines(old.text, new.text) for old, new in broken if new.is_right]
    healthy = [(old, new) for old, new in pairs if old.is_right]
    print(
        f"{len(sizes)} of {len(broken)} mended ({len(sizes) / len(broken):.0%}) in {seconds:.0f} s"
    )
    print(f"lines changed: median {statistics.median(sizes):g}, at most {max(sizes)}")
    print(f"errors outside proofs: {len(pairs) - len(broken) - len(healthy)}")
    print(f"newly broken: {sum(not new.is_right for _, new in healthy)}")
    print(f"healthy declarations changed: {sum(old.text != new.text for old, new in healthy)}")
    print(f"statements changed: {sum(old.statement != new.statement for old, new in pairs)}")


if __name__ == "__main__":
    main()
