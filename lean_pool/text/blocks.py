"""Splits a proof into blocks of steps, by its brackets and its indentation. Pure.

This is a guess that knows no notation, so Lean must confirm whatever is made from it.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lean_pool.text.commands import column_of
from lean_pool.text.lexer import Token, depth_change, tokens

# A line that starts with one of these, or follows one of those, goes on with the same step.
GOES_ON = frozenset({"|", "<;>", "_"})
UNFINISHED = frozenset({"<;>", ",", ":=", "using", "at", ":"})
BINDERS = frozenset({"∀", "∃", "∑", "∏", "exists", "use"})
AFTER_PROOF = frozenset({"where", "termination_by", "decreasing_by"})


class Span(NamedTuple):
    start: int
    stop: int

    def of(self, text: str) -> str:
        return text[self.start : self.stop]

    def replaced(self, text: str, put: str) -> str:
        return text[: self.start] + put + text[self.stop :]

    def covers(self, other: "Span") -> bool:
        return self.start <= other.start and other.stop <= self.stop


Block = tuple[Span, ...]
"""Its steps."""


def starts_line(text: str, offset: int) -> bool:
    return not text[offset - column_of(text, offset) : offset].strip()


def line_margin(text: str, offset: int) -> int:
    """The column of the first step on the line that holds an offset."""
    before = text[offset - column_of(text, offset) : offset]
    return len(before) - len(before.lstrip(" ·"))


def extent(text: str, found: Sequence[Token], first: int, margin: int) -> int:
    """The index after the block or term that starts at `first`, and keeps right of `margin`."""
    column = column_of(text, found[first].start)
    if starts_line(text, found[first].start):
        margin = min(margin, column - 1)
    is_enclosed = sum(map(depth_change, found[:first])) > 0
    depth = binders = 0
    for index in range(first, len(found)):
        token = found[index]
        is_outside = starts_line(text, token.start) and column_of(text, token.start) <= margin
        ends_item = is_enclosed and token.text == "," and not binders
        if not depth and (is_outside or ends_item or token.text in AFTER_PROOF):
            return index
        if not depth:
            binders = max(0, binders + (token.text in BINDERS) - (token.text == ","))
        depth += depth_change(token)
        if depth < 0:
            return index
    return len(found)


def _opens_block(text: str, found: Sequence[Token], index: int) -> bool:
    token = found[index]
    if token.text in ("·", "."):
        before = text[token.start - column_of(text, token.start) : token.start]
        return not before.strip(" ·") and text[token.stop : token.stop + 1].isspace()
    if token.text == "=>":
        heads = ("|", "case", "next", "fun", "λ", "conv", "=>")
        nearest = next((t.text for t in reversed(found[:index]) if t.text in heads), "")
        return nearest in heads[:3]
    if token.text == "classical" and index + 1 < len(found):
        first = found[index + 1].start
        return starts_line(text, first) and column_of(text, first) > line_margin(text, token.start)
    return token.text == "by"


def _steps(text: str, found: Sequence[Token], first: int, end: int) -> Iterator[Span]:
    column, start = column_of(text, found[first].start), found[first].start
    depth, is_nested = 0, False
    for index in range(first, end - 1):
        token, following = found[index], found[index + 1]
        depth += depth_change(token)
        is_nested |= not depth and _opens_block(text, found, index)
        on_new_line = (
            starts_line(text, following.start)
            and column_of(text, following.start) == column
            and following.text not in GOES_ON
            and token.text not in UNFINISHED
        )
        if not depth and (on_new_line or (token.text == ";" and not is_nested)):
            yield Span(start, token.start if token.text == ";" else token.stop)
            start, is_nested = following.start, False
    yield Span(start, found[end - 1].stop)


@functools.lru_cache(maxsize=64)
def blocks(proof: str) -> tuple[Block, ...]:
    """In the order of their starts, so the whole proof comes first."""
    found = list(tokens(proof))
    extents = [(0, len(found))] if found else []
    for index, (opener, first) in enumerate(itertools.pairwise(found)):
        if _opens_block(proof, found, index):
            margin = line_margin(proof, opener.start)
            if opener.text == "·" or starts_line(proof, first.start):
                margin = column_of(proof, first.start) - 1
            extents.append((index + 1, extent(proof, found, index + 1, margin)))
    return tuple(tuple(_steps(proof, found, first, end)) for first, end in extents if first < end)


def links(proof: str, step: Span) -> list[Span]:
    """The operands of a step's `<;>`s. One that opens a block takes the rest."""
    text = proof[step.start : step.stop]
    found, spans, first, depth = list(tokens(text)), [], 0, 0
    for index, token in enumerate(found[:-1]):
        depth += depth_change(token)
        if not depth and (token.text in ("by", "=>") or text.startswith("·")):
            break
        if not depth and token.text == "<;>" and index > first:
            spans.append(Span(step.start + found[first].start, step.start + found[index - 1].stop))
            first = index + 1
    return [*spans, Span(step.start + found[first].start if found else step.start, step.stop)]


def steps_around(found: Sequence[Block], offset: int) -> list[tuple[Block, int]]:
    """Each block with the index of its step that holds an offset, from the innermost out."""
    return [
        (block, index)
        for block in reversed(found)
        for index, step in enumerate(block)
        if step.start <= offset <= step.stop
    ]


def excerpt(proof: str, span: Span) -> str:
    """Some steps as a proof of their own."""
    first, *rest = proof[span.start : span.stop].split("\n")
    margins = (len(line) - len(line.lstrip()) for line in rest if line.strip())
    column, least = column_of(proof, span.start), min(margins, default=0)
    cut = column if least >= column else max(least - 2, 0)
    return "\n".join([first, *(line[cut:] for line in rest)])
