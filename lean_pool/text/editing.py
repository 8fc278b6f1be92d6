"""Changes a few steps of a proof, and leaves the rest of its text as it is. Pure.

The comments on what is dropped or replaced go with it. A repair puts them back when it is written.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lean_pool.text.blocks import Block, Span, starts_line
from lean_pool.text.commands import column_of
from lean_pool.text.lexer import Token, depth_change, tokens
from lean_pool.text.patcher import WIDTH
from lean_pool.text.wrapping import wrap
from messages.tactics import indent

TRAILING_COMMENT = re.compile(r"( *--.*)?")


def _line_stop(proof: str, offset: int) -> int:
    """After the comment that follows on the same line, if there is one."""
    found = TRAILING_COMMENT.match(proof, offset)
    return found.end() if found else offset


def spliced(proof: str, block: Block, start: int, stop: int, steps: str) -> str:
    """With these steps in place of a block's from `start` up to `stop`, which may be none."""
    column = column_of(proof, block[0].start)
    if start == len(block):
        span = Span(*[_line_stop(proof, block[-1].stop)] * 2)
    else:
        first = block[start].start
        span = Span(first, block[stop - 1].stop if stop > start else first)
    put = indent(steps, " " * column)[column:]
    line_start = proof.rfind("\n", 0, span.start) + 1
    is_inline = proof.count("\n", block[0].start, block[-1].stop) == 0 and not re.fullmatch(
        r"[ ·]*", proof[block[0].start - column : block[0].start]
    )
    is_short = "\n" not in steps and span.start - line_start + len(steps) < WIDTH
    is_commented = span.start > block[-1].stop
    joins = is_inline and is_short and not is_commented and not steps.startswith("·")
    joint = "; " if joins else "\n" + " " * column
    if start == len(block):
        put = joint + put
    elif stop == start:
        put += joint
    return span.replaced(proof, put)


def wrapped(proof: str, block: Block, steps: str, column: int) -> str:
    """New steps for a block of a proof that starts at a column. Its own lines stay as they are."""
    kept, width = set(map(str.strip, proof.split("\n"))), WIDTH - column
    width -= column_of(proof, block[0].start)
    return "\n".join(x if x.strip() in kept else wrap(x, width) for x in steps.split("\n"))


def without(proof: str, parts: Sequence[Span], start: int, stop: int) -> str:
    """Without some of a block's steps, or of a step's links. At least one must stay."""
    first, last = parts[start].start, parts[stop - 1].stop
    if stop < len(parts) and not (start and starts_line(proof, parts[stop].start)):
        # What stands above the next part, its comments included, moves up.
        gap = proof[_line_stop(proof, last) : parts[stop].start]
        return proof[:first] + re.sub(r"^(<;>|[;\s])+", "", gap) + proof[parts[stop].start :]
    kept = parts[start - 1].stop
    if proof[_line_stop(proof, last) :][:1] in ("", "\n"):
        kept, last = _line_stop(proof, kept), _line_stop(proof, last)
    return proof[:kept] + proof[last:]


class Items(NamedTuple):
    """A tactic's list of lemmas. `span` includes its brackets."""

    span: Span
    items: tuple[Span, ...]


def lists(proof: str, within: Span | None = None, bracket: str = "[") -> Iterator[Items]:
    """The inner ones first. A `[` that follows no space is an index."""
    start, stop = within or (0, len(proof))
    opened: list[list[Token]] = []
    for token in tokens(proof[start:stop]):
        if depth_change(token) > 0:
            opened.append([token])
        elif opened and token.text == ",":
            opened[-1].append(token)
        elif opened and depth_change(token) < 0:
            marks = [start + each.start for each in (*opened.pop(), token)]
            if proof[marks[0]] == bracket and (bracket != "[" or proof[marks[0] - 1].isspace()):
                items = (_stripped(proof, a + 1, b) for a, b in itertools.pairwise(marks))
                yield Items(Span(marks[0], marks[-1] + 1), tuple(filter(None, items)))


def _stripped(proof: str, start: int, stop: int) -> Span | None:
    found = list(tokens(proof[start:stop]))
    return Span(start + found[0].start, start + found[-1].stop) if found else None


def without_items(proof: str, spans: Collection[Span]) -> str:
    """Drop each span that is an item of a tactic's list, and a list that this empties."""
    for start, stop in sorted(spans, reverse=True):
        before, after = proof[:start].rstrip(), proof[stop:].lstrip()
        match before[-1:] + after[:1]:
            case "[]":
                proof = before[:-1].rstrip() + after[1:]
            case "[,":
                proof = before + after[1:].lstrip()
            case ",," if starts_line(proof, start):
                proof = proof[:start] + after[1:].lstrip()
            case ",," | ",]":
                proof = before[:-1] + after
    return proof


def with_item(proof: str, link: Span, item: str) -> str:
    """At the end of a tactic's list, which is made if there is none."""
    if found := list(lists(proof, link)):
        span, items = found[-1]
        at = items[-1].stop if items else span.stop - 1
        return proof[:at] + (f", {item}" if items else item) + proof[at:]
    location = re.search(r" (at|using!?) |$", link.of(proof))
    at = link.start + location.start() if location else link.stop
    return f"{proof[:at]} [{item}]{proof[at:]}"
