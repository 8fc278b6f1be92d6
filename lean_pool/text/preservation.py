"""Checks that a text with new proofs has lost nothing else of the original. Pure."""

import bisect
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lean_pool.text.blocks import Span
from lean_pool.text.commands import Command, commands
from lean_pool.text.lexer import comments, spans_lines, tokens
from lean_pool.text.lines import Lines
from messages.lean import Position
from messages.results import Result


def _wording(comment: str) -> str:
    """A comment that has moved may be indented in another way, or be inside another."""
    lines = (line.strip().removeprefix("--") for line in comment.split("\n"))
    return " ".join(re.sub(r"^/-[-!]?", "", " ".join(lines)).split())


def lost_comments(old: str, new: str) -> list[str]:
    """One that is there three times must stay three times. It may follow commented-out code."""
    spare, missing = Counter(map(_wording, comments(new))), []
    for comment in comments(old):
        spare[_wording(comment)] -= 1
        missing += [comment] if spare[_wording(comment)] < 0 else []
    ends = [re.split(r" (?=--|/-)", each, maxsplit=1)[1:] for each in spare.elements()]
    inside = Counter(_wording(each) for end in ends if end for each in comments(end[0]))
    lost = []
    for comment in missing:
        inside[_wording(comment)] -= 1
        lost += [comment] if inside[_wording(comment)] < 0 else []
    return lost


def between(text: str, whole: Span, spans: Sequence[Span]) -> list[Span]:
    """The rest of `whole`. A proof that starts on a new line takes the spaces before it along."""
    starts = [whole.start, *(span.stop for span in spans)]
    stops = (at + len(text[at : s.start].rstrip(" ")) for at, s in zip(starts, spans, strict=False))
    return list(map(Span, starts, [*stops, whole.stop]))


def located(original: str, kept: Sequence[Span], text: str) -> list[int] | None:
    """Where a text has these parts of the original, in order, from its start to its end."""
    first, *others = (original[start:stop] for start, stop in kept)
    if not others or not text.startswith(first):
        return [0] if text == first else None
    found, at = [0], len(first)
    for piece in others[:-1]:
        found.append(text.find(piece, at))
        at = found[-1] + len(piece)
    found.append(len(text) - len(others[-1]))
    return found if text.endswith(others[-1]) and min(found) >= 0 and at <= found[-1] else None


def _outline(found: Iterable[Command]) -> list[tuple[str | None, ...]]:
    return [(each.keyword, *(d.name for d in each.declarations)) for each in found]


def spans_of(original: str, results: Iterable[Result]) -> list[Span]:
    """A result with no end is that of a `sorry` or an `admit`."""
    lines = Lines(original)
    ends = (
        (r, r.end_line or r.line, r.end_column if r.end_line else r.column + 5) for r in results
    )
    return [Span(lines.offset(r.line, r.column), lines.offset(n, at or 0)) for r, n, at in ends]


def loss(
    original: str,
    patched: str,
    spans: Iterable[Span],
    others: Iterable[Position] = (),
    *,
    shortens: bool = False,
) -> str | None:
    """What `patched` lacks, given that only these spans may be replaced.

    `others` are the commands that only Lean can tell to be such. A job that `shortens` may drop
    the comments within the spans.
    """
    ordered, before = sorted(spans), commands(original)
    if not located(original, between(original, Span(0, len(original)), ordered), patched):
        return "text outside the proofs"
    lines = Lines(original)
    starts = sorted({*(lines.offset(*at) for at in others), *(each.start for each in before)})
    for start, stop in ordered:
        if bisect.bisect_left(starts, stop) > bisect.bisect_right(starts, start):
            return "a command that follows a proof"
        if any(map(spans_lines, tokens(original[start:stop]))):
            return "the text after an unclosed quote or comment"
    after = iter(_outline(commands(patched)))
    if gone := next((each for each in _outline(before) if each not in after), None):
        return f"`{' '.join(filter(None, gone))}`"
    has_comments = any(comments(original[start:stop]) for start, stop in ordered)
    lost = lost_comments(original, patched) if has_comments and not shortens else []
    return f"the comment `{_wording(lost[0])}`" if lost else None
