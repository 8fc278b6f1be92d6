"""Takes a proof out of its place in a file, and puts a changed one back. Pure."""

import difflib
import re
from collections import Counter, defaultdict

from lean_pool.text.blocks import blocks, line_margin, starts_line
from lean_pool.text.commands import column_of
from lean_pool.text.lexer import placed_comments, tokens
from lean_pool.text.preservation import lost_comments
from messages.lean import WrittenProof

EXACT = "exact "


def _written(old: WrittenProof) -> str:
    return old.text.replace("\r\n", "\n")


def _shift(old: WrittenProof) -> int:
    """How much further right its later lines are in the file than in a tactic block."""
    text = _written(old)
    later = (t.start for t in tokens(text) if t.start and starts_line(text, t.start))
    least = min((column_of(text, start) for start in later), default=old.column)
    if least < old.column:
        return least - 2
    return old.column - len(EXACT) if old.is_term else old.column


def _moved(line: str, by: int) -> str:
    code = line.lstrip(" ")
    return " " * (len(line) - len(code) + by) + code if code.strip() else ""


def as_tactics(old: WrittenProof) -> str:
    """A tactic block whose first line starts in column 0."""
    first, *rest = _written(old).split("\n")
    head, shift = EXACT + first if old.is_term else first, _shift(old)
    return "\n".join([head, *(_moved(line, -shift) for line in rest)])


def with_comments(old: WrittenProof, proof: str) -> str:
    """The comments of steps that were replaced or dropped go where those steps were."""
    was, lines = as_tactics(old), proof.split("\n")
    missing, above = Counter(lost_comments(was, proof)), defaultdict[int, list[str]](list)
    if not missing:
        return proof
    was_lines = was.split("\n")
    before, after = ([line.strip() for line in each] for each in (was_lines, lines))
    changes = difflib.SequenceMatcher(None, before, after, False).get_opcodes()
    for tag, first, last, start, _ in sorted(changes, key=lambda change: change[0] == "equal"):
        offsets = [len("\n".join(was_lines[:number])) for number in (first, last)]
        for offset, comment in placed_comments(was):
            if missing[comment] and offsets[0] <= offset <= offsets[1]:
                missing[comment] -= 1
                at = min(start, len(lines) - 1) if tag != "equal" else 0
                above[at].append(re.sub(r"^/-[-!]", "/-", comment))
    for at in sorted(above, reverse=True):
        margin = " " * (len(lines[at]) - len(lines[at].lstrip()))
        lines[at:at] = (margin + comment for comment in above[at])
    return "\n".join(lines)


def _as_comments(lines: list[str], margin: int) -> list[str]:
    steps = [line for line in lines if line.strip()]
    least = min((len(line) - len(line.lstrip(" ")) for line in steps), default=0)
    marks = ("" if line.lstrip().startswith("--") else "-- " for line in steps)
    return [" " * margin + mark + line[least:] for mark, line in zip(marks, steps, strict=True)]


def with_old_steps(old: WrittenProof, sketch: str, *, ends_line: bool) -> str:
    """Each line that the sketch has changed or dropped stays as a comment, below its successor.

    Unless the proof `ends_line`, its last line can be no comment, so the last go above.
    """
    was, new = as_tactics(old).split("\n"), sketch.split("\n")
    lines: list[str] = []
    changes = difflib.SequenceMatcher(None, was, new, False).get_opcodes()
    for tag, first, last, start, stop in changes:
        lines += new[start:stop]
        if tag in ("replace", "delete"):
            at = len(lines) if ends_line or stop < len(new) else len(lines) - 1
            near = lines[-1] if lines else ""
            lines[at:at] = _as_comments(was[first:last], len(near) - len(near.lstrip(" ")))
    return "\n".join(lines)


def as_written(old: WrittenProof, proof: str, before: str) -> str | None:
    """The proof in the old one's layout, with every line that it kept just as it was.

    None if it does not fit that layout. `before` is the text on its line in front of it.
    """
    found, shift = blocks(proof), _shift(old)
    is_one_step = not re.search(r"\n\S", proof) and not proof.startswith(("--", "/-"))
    if old.is_term:
        own = re.split(r"\bby\b", proof)[0]
        # As a term, `rfl` would also mark the theorem as true by definition.
        is_term = proof.startswith(EXACT) and "<;>" not in own and proof != "exact rfl"
        fits = is_term and is_one_step and len(found[0]) == 1
    elif shift != old.column:
        fits = is_one_step
    else:
        is_alone = line_margin(before, len(before)) == len(before)
        fits = is_alone or "\n" not in proof or "\n" in old.text
    if not fits:
        return None
    first, *new = proof.split("\n")
    was, written = as_tactics(old).split("\n")[1:], _written(old).split("\n")[1:]
    lines = [_moved(line, shift) for line in new]
    for then, now, size in difflib.SequenceMatcher(None, was, new, False).get_matching_blocks():
        lines[now : now + size] = written[then : then + size]
    return "\n".join([first.removeprefix(EXACT) if old.is_term else first, *lines])
