"""Writes proofs in place of holes. Pure: text in, text out."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lean_pool.text.layout import as_written, with_comments
from lean_pool.text.wrapping import wrap
from messages.lean import Hole
from messages.tactics import indent

WIDTH = 100

# A tactic with any of these could swallow what follows it, or reach for other goals.
OPEN_ENDED = re.compile(
    r"\n|;|\||·|=>|--|\bby\b|^(all_goals|any_goals|try|repeat'?|first|focus|iterate|exists|use"
    r"|cases|rcases|induction|fun_induction|fun_cases|obtain|calc)\b"
)
INNER_BLOCK = re.compile(r"\S\s+(have|let|suffices|calc|match|where)\b")
NEXT_CODE = re.compile(r"(?m)^( *)(?!--)\S")


@dataclass(frozen=True)
class Edit:
    """One replacement. Spans are UTF-8 offsets in the text as Lean reads it, with LF endings."""

    old: tuple[int, int]
    new: tuple[int, int]
    line: int
    column: int
    """Where the proof's own first character went."""


@dataclass(frozen=True)
class Patched:
    text: str
    edits: tuple[Edit, ...]

    def original_offset(self, offset: int) -> int | None:
        """Of a byte of the patched text, unless it is inside an edit."""
        for edit in reversed(self.edits):
            if offset >= edit.new[0]:
                return edit.old[1] + offset - edit.new[1] if offset >= edit.new[1] else None
        return offset


def as_lean_reads(text: str) -> str:
    return text.replace("\r\n", "\n")


def _frame(hole: Hole, before: str, after: str, below: int, proof: str) -> tuple[str, str]:
    """The text that goes before and after the proof. `below` is the next line's indentation."""
    last = not after.strip() or after.lstrip().startswith("--")
    simple = not OPEN_ENDED.search(proof)
    bullet = "· " if hole.crowded and not simple else ""
    prefix = {"term": "by ", "conv": "tactic => "}.get(hole.kind, "")
    if hole.kind == "conv":
        return f"({prefix}{bullet}", ")"
    fits = "\n" not in proof and len(before + prefix + proof) <= WIDTH
    if hole.bare and last:
        body = before.lstrip(" ·")
        margin = len(before) - len(body)
        nested = re.search(r"[;(⟨]|\bby\b.*\S", body.rpartition(":=")[2] or body)
        # On a line of its own, the proof could swallow the next line, or leave an inner block.
        enclosed = below > margin or INNER_BLOCK.search(body)
        opens = hole.kind == "term" or (hole.alone and body.rstrip().endswith(("by", "=>")))
        if fits or nested or enclosed or not opens or body.count(":=") > 1:
            return prefix + bullet, ""
        return prefix.strip() + "\n" + " " * (margin + 2), ""
    closed = last or after.lstrip()[0] in ",⟩)}];"
    if simple and closed and (hole.kind == "tactic" or (hole.bare and after.lstrip()[0] != ";")):
        return prefix, ""
    return f"({prefix}{bullet}", ")"


def patch(text: str, proofs: Iterable[tuple[Hole, str]], *, reflow: bool = True) -> Patched:
    """Replace each hole by its proof, a tactic block whose first line starts in column 0."""
    ordered = sorted(proofs, key=lambda pair: (pair[0].line, pair[0].column))
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    pieces: list[str] = []
    edits: list[Edit] = []
    done = old_bytes = new_bytes = added_lines = 0
    before = ""
    for hole, proof in ordered:
        start = starts[hole.line - 1] + hole.column
        word = hole.word if text.startswith(hole.word, start) else as_lean_reads(hole.word)
        if text[start : (stop := start + len(word))] != word:
            raise ValueError(f"there is no `{hole.word}` at {hole.line}:{hole.column}")
        kept = text[done:start]
        before = (before + kept).rpartition("\n")[2]
        line_end = text.find("\n", stop) + 1 or len(text)
        below = NEXT_CODE.search(text, line_end)
        below_column = len(below[1]) if below else 0
        proof = with_comments(hole.broken, proof) if hole.broken else proof
        put = as_written(hole.written, proof, before) if hole.written else None
        after = text[stop:line_end]
        opening, closing = ("", "") if put else _frame(hole, before, after, below_column, proof)
        if opening.startswith("\n"):
            kept = kept.rstrip(" ")
            start = done + len(kept)
        column = len((before + opening).rpartition("\n")[2])
        body = wrap(proof, WIDTH - column) if reflow and not hole.written else proof
        put = put or opening + indent(body, " " * column)[column:] + closing
        skipped = len(as_lean_reads(kept).encode())
        old_start, new_start = old_bytes + skipped, new_bytes + skipped
        old_bytes = old_start + len(as_lean_reads(text[start:stop]).encode())
        new_bytes = new_start + len(put.encode())
        line = hole.line + added_lines + opening.count("\n")
        edits.append(Edit((old_start, old_bytes), (new_start, new_bytes), line, column))
        crlf = text.endswith("\r\n", 0, starts[min(hole.line, len(starts) - 1)])
        pieces += [kept, put.replace("\n", "\r\n") if crlf else put]
        done, before = stop, before + put
        added_lines += put.count("\n") - hole.word.count("\n")
    return Patched("".join(pieces) + text[done:], tuple(edits))


def replacement(lines: Sequence[str], hole: Hole, proof: str) -> str:
    """The text that takes just the hole's place. `lines` are the file's, with their endings."""
    last = hole.line + hole.word.count("\n")
    below = next((n for n in range(last, len(lines)) if NEXT_CODE.match(lines[n])), len(lines))
    above = max(hole.line - 2, 0)  # A last line has no ending to tell CRLF by.
    near = "".join(lines[above : below + 1])
    start = sum(map(len, lines[above : hole.line - 1])) + hole.column
    patched = patch(near, [(hole.model_copy(update={"line": hole.line - above}), proof)]).text
    kept = len(os.path.commonprefix([near[:start], patched]))  # noqa: RUF071 - it is no path
    return patched[kept : len(patched) - len(near) + start + len(hole.word)]


def lines_of(text: str) -> list[str]:
    """With their endings. Only LF ends a line, as in Lean."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def byte_offset(text: str, hole: Hole) -> int:
    lines = as_lean_reads(text).split("\n")
    above = sum(len(line.encode()) + 1 for line in lines[: hole.line - 1])
    return above + len(lines[hole.line - 1][: hole.column].encode())
