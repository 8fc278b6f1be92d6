"""Takes a broken proof out of its place in a file, and puts a mended one back. Pure."""

import difflib
import re

from lean_pool.text.blocks import blocks, line_margin, starts_line
from lean_pool.text.commands import column_of
from lean_pool.text.lexer import tokens
from lean_pool.text.preservation import lost_comments
from messages.lean import BrokenProof

EXACT = "exact "


def _written(broken: BrokenProof) -> str:
    return broken.text.replace("\r\n", "\n")


def _shift(broken: BrokenProof) -> int:
    """How much further right its later lines are in the file than in a tactic block."""
    text = _written(broken)
    later = (t.start for t in tokens(text) if t.start and starts_line(text, t.start))
    least = min((column_of(text, start) for start in later), default=broken.column)
    if least < broken.column:
        return least - 2
    return broken.column - len(EXACT) if broken.is_term else broken.column


def _moved(line: str, by: int) -> str:
    code = line.lstrip(" ")
    return " " * (len(line) - len(code) + by) + code if code.strip() else ""


def as_tactics(broken: BrokenProof) -> str:
    """A tactic block whose first line starts in column 0."""
    first, *rest = _written(broken).split("\n")
    head, shift = EXACT + first if broken.is_term else first, _shift(broken)
    return "\n".join([head, *(_moved(line, -shift) for line in rest)])


def with_comments(broken: BrokenProof, proof: str) -> str:
    """The comments of steps that were replaced go above the first line that changed."""
    old = as_tactics(broken)
    lost = [re.sub(r"^/-[-!]", "/-", comment) for comment in lost_comments(old, proof)]
    lines = proof.split("\n")
    pairs = zip(lines, old.split("\n"), strict=False)
    at = next((n for n, (new, was) in enumerate(pairs) if new != was), len(lines) - 1)
    margin = " " * (len(lines[at]) - len(lines[at].lstrip()))
    return "\n".join([*lines[:at], *(margin + comment for comment in lost), *lines[at:]])


def _as_comments(lines: list[str], margin: int) -> list[str]:
    steps = [line for line in lines if line.strip()]
    least = min((len(line) - len(line.lstrip(" ")) for line in steps), default=0)
    marks = ("" if line.lstrip().startswith("--") else "-- " for line in steps)
    return [" " * margin + mark + line[least:] for mark, line in zip(marks, steps, strict=True)]


def with_old_steps(broken: BrokenProof, sketch: str, *, ends_line: bool) -> str:
    """Each line that the sketch has changed or dropped stays as a comment, below its successor.

    Unless the proof `ends_line`, its last line can be no comment, so the last go above.
    """
    old, new = as_tactics(broken).split("\n"), sketch.split("\n")
    lines: list[str] = []
    changes = difflib.SequenceMatcher(None, old, new, False).get_opcodes()
    for tag, first, last, start, stop in changes:
        lines += new[start:stop]
        if tag in ("replace", "delete"):
            at = len(lines) if ends_line or stop < len(new) else len(lines) - 1
            near = lines[-1] if lines else ""
            lines[at:at] = _as_comments(old[first:last], len(near) - len(near.lstrip(" ")))
    return "\n".join(lines)


def as_written(broken: BrokenProof, proof: str, before: str) -> str | None:
    """The proof in the old one's layout, with every line that it kept just as it was.

    None if it does not fit that layout. `before` is the text on its line in front of it.
    """
    found, shift = blocks(proof), _shift(broken)
    is_one_step = not re.search(r"\n\S", proof) and not proof.startswith(("--", "/-"))
    if broken.is_term:
        own = re.split(r"\bby\b", proof)[0]
        # As a term, `rfl` would also mark the theorem as true by definition.
        is_term = proof.startswith(EXACT) and "<;>" not in own and proof != "exact rfl"
        fits = is_term and is_one_step and len(found[0]) == 1
    elif shift != broken.column:
        fits = is_one_step
    else:
        is_alone = line_margin(before, len(before)) == len(before)
        fits = is_alone or "\n" not in proof or "\n" in broken.text
    if not fits:
        return None
    first, *new = proof.split("\n")
    old, written = as_tactics(broken).split("\n")[1:], _written(broken).split("\n")[1:]
    lines = [_moved(line, shift) for line in new]
    for was, now, size in difflib.SequenceMatcher(None, old, new, False).get_matching_blocks():
        lines[now : now + size] = written[was : was + size]
    return "\n".join([first.removeprefix(EXACT) if broken.is_term else first, *lines])
