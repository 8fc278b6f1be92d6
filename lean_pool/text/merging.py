"""Finds a job's holes again in a file in which another job has meanwhile put proofs. Pure."""

from collections.abc import Iterator, Sequence

from lean_pool.text.blocks import Span
from lean_pool.text.commands import THEOREMS, Command, commands
from lean_pool.text.lexer import HOLE_WORDS
from lean_pool.text.preservation import between, located


def _head(text: str, command: Command) -> str:
    """Its text before anything that may be a proof."""
    stops = [token.start for token in command.tokens if token.text in ("by", *HOLE_WORDS)]
    for each in command.declarations:
        if each.kind in (*THEOREMS, "example", "instance"):
            stops += (token.stop for token in each.tokens[each.value_index :][:1])
    return text[command.start : min(stops, default=command.stop)].rstrip()


def _with_gaps(text: str, found: Sequence[Command]) -> Iterator[Span]:
    """Each reaches up to the next command."""
    starts = [command.start for command in found]
    return map(Span, starts, [*starts[1:], len(text)])


def _place(original: str, whole: Span, free: Sequence[Span], now: str, at: int) -> int | None:
    """Where an offset of a command is in its present text, in which `free` may hold anything."""
    kept = between(original, whole, free)
    if (found := located(original, kept, now)) is None:
        return None
    return next(n + at - start for n, (start, stop) in zip(found, kept, strict=True) if at <= stop)


def moved(original: str, now: str, spans: Sequence[Span]) -> dict[Span, Span | str] | None:
    """Where each span is now or, if it was replaced, the whole command that it was in.

    None if the file has changed elsewhere than in proofs.
    """
    before, after = commands(original), commands(now)
    if len(before) != len(after) or not before:
        return None
    if original[: before[0].start] != now[: after[0].start]:
        return None
    found: dict[Span, Span | str] = {}
    pairs = zip(before, after, _with_gaps(original, before), _with_gaps(now, after), strict=True)
    for old, new, was, whole in pairs:
        inside = sorted(span for span in spans if was.start <= span.start < was.stop)
        text, shift = now[whole.start : whole.stop], whole.start - was.start
        if text == original[was.start : was.stop]:
            found |= {span: Span(span.start + shift, span.stop + shift) for span in inside}
            continue
        is_edited = old.spelling == new.spelling or not text.startswith(_head(original, old))
        if is_edited or not text.endswith(original[old.stop : was.stop]):
            return None
        holes = (Span(old.tokens[n].start, old.tokens[n].stop) for n in old.holes)
        free = {h for h in holes if not any(s.start <= h.start < s.stop for s in inside)}
        free.update(inside)
        if inside and _place(original, was, sorted(free), text, was.start) is None:
            return None
        for span in inside:
            at = _place(original, was, sorted(free - {span}), text, span.start)
            shift = whole.start + (at or 0) - span.start
            found[span] = text if at is None else Span(span.start + shift, span.stop + shift)
    return found
