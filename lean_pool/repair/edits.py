"""The small changes that may mend a failing step, the likeliest first. Pure."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lean_pool.text.blocks import Block, Span, blocks, starts_line, steps_around
from lean_pool.text.commands import column_of
from lean_pool.text.lexer import Token, depth_change, last_part, tokens
from lean_pool.text.patcher import WIDTH
from messages.tactics import indent, unknown_name

PROJECTIONS = re.compile(r"(\.(mp|mpr|symm|trans|left|right|le|elim|\d+))+$")
MISSING_CASE = re.compile(r"(?i)alternative [`']([^`'\s]+)[`'] has not been provided")
STALE_CASE = re.compile(r"(?i)(invalid|unused|redundant) alternative")
NO_GOALS = re.compile(r"(?i)no goals")
# Another way to say the start of a step, which asks less of the goal's exact form.
LOOSER = (
    (r"^simp only\b", "simp"),
    (r"^simpa only\b", "simpa"),
    (r"^rw\b", "simp only"),
    (r"^rw\b", "simp"),
    (r"^simp(?=( only)?( \[[^\]]*\])?$)", "simp_all"),
    (r"^(exact|apply)\b", "simpa using"),
    (r"^exact\b", "apply"),
)
# It fails where it stands, as a broken step does.
GAP = "fail"


@dataclass(frozen=True)
class Failure:
    """Where a proof first goes wrong. `offset` is None if it runs, but leaves goals."""

    proof: str
    offset: int | None
    message: str = ""
    leaves_goals: bool = False
    """The error says that the block after `offset` does."""

    @cached_property
    def places(self) -> list[tuple[Block, int]]:
        """The failing step and those around it. A block that leaves goals fails after its last."""
        found = blocks(self.proof)
        around = [] if self.offset is None else steps_around(found, self.offset)
        if self.offset is None or not around:
            return [(found[0], len(found[0]))]
        stop = around[0][0][around[0][1]].stop
        inner = [block for block in found if self.offset < block[0].start < stop]
        return [(inner[0], len(inner[0])), *around] if self.leaves_goals and inner else around

    @property
    def step(self) -> Span | None:
        block, index = self.places[0]
        return block[index] if index < len(block) else None

    @property
    def distance(self) -> int:
        """From the end of the proof, which an edit before it does not change."""
        at = self.offset if self.step else None
        return len(self.proof) - (self.places[0][0][-1].stop if at is None else at)


def with_gaps(proof: str) -> str:
    """Each `sorry` becomes a step that fails."""
    starts = {step.start for block in blocks(proof) for step in block}
    for token in reversed([t for t in tokens(proof) if t.text in ("sorry", "admit")]):
        gap = GAP if token.start in starts else f"(by {GAP})"
        proof = proof[: token.start] + gap + proof[token.stop :]
    return proof


def spliced(proof: str, block: Block, start: int, stop: int, steps: str) -> str:
    """With these steps in place of a block's from `start` up to `stop`, which may be none."""
    column = column_of(proof, block[0].start)
    if start == len(block):
        span = Span(block[-1].stop, block[-1].stop)
        if comment := re.compile(r" *--.*").match(proof, span.stop):
            span = Span(comment.end(), comment.end())
    else:
        span = Span(
            block[start].start, block[stop - 1].stop if stop > start else block[start].start
        )
    put = indent(steps, " " * column)[column:]
    line_start = proof.rfind("\n", 0, span.start) + 1
    is_inline = proof.count("\n", block[0].start, block[-1].stop) == 0 and not re.fullmatch(
        r"[ ·]*", proof[block[0].start - column : block[0].start]
    )
    is_short = "\n" not in steps and span.start - line_start + len(steps) < WIDTH
    joint = "; " if is_inline and is_short and not steps.startswith("·") else "\n" + " " * column
    if start == len(block):
        put = joint + put
    elif stop == start:
        put += joint
    return proof[: span.start] + put + proof[span.stop :]


def _without_steps(proof: str, block: Block, start: int, stop: int) -> str:
    """A line goes with its step, unless it has a comment."""
    first, last = block[start].start, block[stop - 1].stop
    if stop < len(block):
        return proof[:first] + re.sub(r"^[;\s]+", "", proof[last:])
    if re.compile(r" *--").match(proof, last) and starts_line(proof, first):
        return proof[:first] + proof[last:].lstrip(" ")
    return proof[:first].rstrip("; \n") + proof[last:]


def dropped_steps(failure: Failure) -> Iterator[str]:
    """Steps that have nothing left to do."""
    proof, (block, index) = failure.proof, failure.places[0]
    if not failure.step or failure.offset is None:
        return
    if NO_GOALS.search(failure.message) and index:
        yield _without_steps(proof, block, index, len(block))
    if len(block) > 1:
        yield _without_steps(proof, block, index, index + 1)
    if (chain := proof.rfind("<;>", failure.step.start, failure.offset)) > 0:
        following = proof.find("<;>", failure.offset, failure.step.stop)
        rest = proof[failure.step.stop :] if following < 0 else " " + proof[following:]
        yield proof[:chain].rstrip() + rest


def _item(failure: Failure) -> tuple[Token, Token] | None:
    """The bracket or comma on each side of the failing item of a `[…]` list."""
    opened: list[list[Token]] = []
    for token in tokens(failure.proof) if failure.step and failure.offset is not None else ():
        if opened and token.text in (",", "]"):
            bracket, before = opened[-1][0], opened[-1][-1]
            is_list = bracket.text == "[" and failure.proof[bracket.start - 1].isspace()
            if is_list and before.stop <= (failure.offset or 0) < token.start:
                return before, token
            opened[-1].append(token)
        if depth_change(token) > 0:
            opened.append([token])
        elif depth_change(token) < 0 and opened:
            opened.pop()
    return None


def changed_items(failure: Failure) -> Iterator[str]:
    """The list without its failing lemma, or with that turned round."""
    if not (sides := _item(failure)):
        return
    proof, (before, after) = failure.proof, sides
    if after.text == ",":
        start = after.start - len(proof[before.stop : after.start].lstrip())
        yield proof[:start] + proof[after.stop :].lstrip()
    elif before.text == ",":
        yield proof[: before.start] + proof[after.start :]
    else:
        yield proof[: before.start].rstrip() + proof[after.stop :]
    if not unknown_name(failure.message):
        item = proof[before.stop : after.start].strip()
        turned = item.removeprefix("←").lstrip() if item.startswith("←") else f"← {item}"
        yield proof[: before.stop] + proof[before.stop :].replace(item, turned, 1)


def changed_cases(failure: Failure) -> Iterator[str]:
    """For a type that has gained a constructor, or lost one."""
    if not failure.step or failure.offset is None:
        return
    proof, step = failure.proof, failure.step
    if missing := MISSING_CASE.search(failure.message):
        bar = re.search(r"\n *\|", proof[step.start : step.stop])
        case = f"{bar[0] if bar else ' |'} {missing[1]} => {GAP}"
        yield proof[: step.stop] + case + proof[step.stop :]
    elif STALE_CASE.search(failure.message):
        start = proof.rfind("\n", 0, failure.offset)
        bar = re.compile(r"\n *\|").match(proof, max(start, 0))
        following = proof.find(bar[0], bar.end(), step.stop) if bar else 0
        if bar:
            yield proof[:start] + proof[step.stop if following < 0 else following :]


def looser_steps(failure: Failure) -> Iterator[str]:
    """Not with an unknown name: `simpa using` may close a goal without looking at its term."""
    if (step := failure.step) and not unknown_name(failure.message):
        text = failure.proof[step.start : step.stop]
        for pattern, other in LOOSER:
            if (looser := re.sub(pattern, other, text)) != text:
                yield failure.proof[: step.start] + looser + failure.proof[step.stop :]


def suspect_name(failure: Failure) -> str | None:
    """The name that Lean does not know, in full if Lean says so; or the lemma that fails."""
    if name := unknown_name(failure.message):
        return PROJECTIONS.sub("", name)
    sides = _item(failure)
    inside = tokens(failure.proof[sides[0].stop : sides[1].start]) if sides else ()
    return next((PROJECTIONS.sub("", t.text) for t in inside if t.kind == "word"), None)


def likeness(a: str, b: str) -> float:
    """Of two names, from 0 to 1. The namespace counts for little."""
    own = last_part(a), last_part(b)
    letters = difflib.SequenceMatcher(None, *own).ratio()
    parts = difflib.SequenceMatcher(None, own[0].split("_"), own[1].split("_")).ratio()
    return 0.7 * letters + 0.2 * parts + 0.1 * difflib.SequenceMatcher(None, a, b).ratio()


def renamed(proof: str, old: str, new: str) -> Iterator[str]:
    """With each use of a name replaced: first its last part alone, as after a dot, then all."""
    last = rf"(?<![\w'!?]){re.escape(last_part(old))}(?![\w'!?])"
    uses = [t for t in tokens(proof) if t.kind == "word" and re.search(last, t.text)]
    for pattern, put in ((last, last_part(new)), (rf"^(.*\.)?{last}", new)):
        text = proof
        for token in reversed(uses):
            word = re.sub(pattern, put.replace("\\", r"\\"), token.text, count=1)
            text = text[: token.start] + word + text[token.stop :]
        yield text


def replaced_names(proof: str, old: str, names: Iterable[str]) -> Iterator[str]:
    return (text for name in names for text in renamed(proof, old, name))


def undeprecated(proof: str, deprecated: Sequence[tuple[str, str]]) -> Iterator[str]:
    return (text for old, new in deprecated for text in renamed(proof, old, new))
