"""Breaks the long lines of a proof, where that cannot change how they parse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# After any of these, the column of what follows matters, or a space may be part of a token.
FRAGILE = re.compile(r"""["«]|' '|--|/-|\bby\b.|=>|[^<];|^\W*(first|try|all_goals)\b""")
# Other tactics, such as `repeat`, may hold tactics, whose arguments must stand to their right.
WITH_TERM = re.compile(
    r"[ ·]*(exact|exact_mod_cast|refine|apply|convert|simpa|have|obtain|use|n?linarith"
    r"|linear_combination)\b(.*?)(<;>|$)"
)
# These align their parts.
BLOCK = re.compile(r"\{|\b(do|calc|have|let|suffices|match|where)\b")
TERM_START = re.compile(r"[\w(⟨↑¬∀∃∑∏]")
TERM_END = re.compile(r"[\w)⟩\]']")


class Break(NamedTuple):
    """A space that may become a line break. The least is the best."""

    depth: int
    """How many brackets it is in. It is -1 after `<;>`, and between the items of a list."""
    is_in_application: bool
    from_end: int


def _breaks(line: str) -> Iterator[tuple[int, Break]]:
    tactic, lists, depth = WITH_TERM.match(line), 0, 0
    term = range(*tactic.span(2)) if tactic and not BLOCK.search(tactic[2]) else ()
    for at, letter in enumerate(line):
        lists += (letter == "[") - (letter == "]")
        depth += (letter in "([⟨") - (letter in ")]⟩")
        if letter != " ":
            continue
        if line.endswith("<;>", 0, at) or (lists and line[at - 1] == ","):
            yield at, Break(-1, False, len(line) - at)
        elif at in term and TERM_START.match(line, at + 1) and line[at + 1 :] != "by":
            yield at, Break(depth, bool(TERM_END.match(line, at - 1)), len(line) - at)


def _wrapped(line: str, width: int) -> Iterator[str]:
    first = len(line) - len(line.lstrip(" ·"))
    # The rest of a statement stands deeper than its proof.
    margin = " " * (first + (4 if line.endswith(" by") else 2))
    breaks = dict(() if FRAGILE.search(line) else _breaks(line))
    prefix, start = "", 0
    while len(prefix) + len(line) - start > width:
        end = start + width - len(prefix)
        fitting = [at for at in breaks if max(start, first) < at <= end]
        late = [at for at in fitting if at > end - width // 2 or breaks[at].depth < 0]
        if not late:
            break
        at = min(late, key=breaks.__getitem__)
        yield prefix + line[start:at]
        prefix, start = margin, at + 1
    yield prefix + line[start:]


def wrap(proof: str, width: int) -> str:
    return "\n".join(part for line in proof.split("\n") for part in _wrapped(line, width))
