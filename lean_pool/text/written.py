"""Finds the proofs of a declaration in its file's text, and puts stubs in their place. Pure.

Each stub is padded to the size of its proof, so that the rest of the file keeps its lines.
"""

from collections.abc import Iterator, Sequence

from lean_pool.text.blocks import extent, line_margin, starts_line
from lean_pool.text.commands import THEOREMS, Declaration, column_of
from lean_pool.text.lexer import depth_change
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads
from messages.lean import WrittenProof

CLAIMS = THEOREMS | {"example"}

Extent = tuple[int, int, int]
"""Indices into a declaration's tokens: what opens a proof, its first token, and its end."""


def proof_extents(text: str, declaration: Declaration) -> Iterator[Extent]:
    """What may be a proof after the statement, the outermost first. Lean knows which are data."""
    found, value, depth = declaration.tokens, declaration.value_index, 0
    is_claim = declaration.kind in CLAIMS
    for index in range(value, len(found) - 1):
        word = found[index].text
        depth += depth_change(found[index])
        has_terms = is_claim or (declaration.kind == "instance" and index > value)
        if word in ("by", "decreasing_by") or (word in (":=", "=>") and has_terms and not depth):
            is_whole = index <= value + 1 and found[value].text == ":="
            margin = line_margin(text, found[0 if is_whole else index].start)
            first = index + 1
            if found[first].text in ("by", "all_goals") and word != "by":
                first = min(first + 1, len(found) - 1)
            if starts_line(text, found[first].start) and not is_whole:
                margin = column_of(text, found[first].start) - 1
            if (end := extent(text, found, first, margin)) > first:
                yield index, first, end


class WrittenProofs:
    """Of a file. Its declarations are those of `text`, which is what Lean reads."""

    def __init__(self, original: str) -> None:
        self._original, self.text = original, as_lean_reads(original)
        self.lines, self._on_disk = Lines(self.text), Lines(original)

    def at(self, declaration: Declaration, where: Extent) -> WrittenProof:
        found, (_, first, end) = declaration.tokens, where
        start, stop = map(self.lines.position, (found[first].start, found[end - 1].stop))
        return WrittenProof(
            line=start[0],
            column=start[1],
            text=self._original[self._on_disk.offset(*start) : self._on_disk.offset(*stop)],
            is_term=found[first - 1].text in (":=", "=>"),
        )


def with_stubs(original: str, proofs: Sequence[WrittenProof]) -> str:
    lines, pieces, done = Lines(original), [], 0
    for proof in proofs:
        start = lines.offset(proof.line, proof.column)
        pieces += [original[done:start], proof.stub]
        done = start + len(proof.text)
    return "".join(pieces) + original[done:]
