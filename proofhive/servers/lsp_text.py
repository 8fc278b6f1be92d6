"""One version of a document in an editor: its holes, and positions in the editor's units. Pure."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsprotocol import types as lsp
from pygls.workspace import PositionCodec

from lean_pool.text.commands import column_of, commands
from lean_pool.text.patcher import lines_of
from lean_pool.text.preservation import loss, spans_of
from messages.base import ProofhiveError
from messages.results import Result
from proofhive.render.results import details
from proofhive.targets.spots import declaration_spans

SOURCE = "proofhive"
Place = tuple[int, int]
"""A line from 1, and a column from 0 in code points, as results have them."""


@dataclass(frozen=True)
class Snapshot:
    uri: str
    path: Path
    version: int | None
    text: str
    codec: PositionCodec

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.text)

    @cached_property
    def holes(self) -> list[Place]:
        starts = (c.tokens[index].start for c in commands(self.text) for index in c.holes)
        return [(self.text.count("\n", 0, at) + 1, column_of(self.text, at)) for at in starts]

    def position(self, line: int, column: int) -> lsp.Position:
        before = self.lines[line - 1][:column] if line <= len(self.lines) else ""
        return lsp.Position(line - 1, self.codec.client_num_units(before))

    def hole_at(self, cursor: lsp.Position) -> Place | None:
        """The nearest on the cursor's line."""

        def distance(hole: Place) -> int:
            start = self.position(*hole).character
            return max(start - cursor.character, cursor.character - start - len("sorry") + 1, 0)

        return min((h for h in self.holes if h[0] == cursor.line + 1), key=distance, default=None)

    def declaration_at(self, line: int) -> tuple[int, int] | None:
        spans = (span for _, span, _ in declaration_spans(self.text))
        return next((span for span in spans if span[0] <= line <= span[1]), None)

    def follow(self, place: Place, later: "Snapshot") -> Place | None:
        """Where a place is in a later version, unless its own line was changed."""
        blocks = difflib.SequenceMatcher(None, self.lines, later.lines, False).get_matching_blocks()
        moves = (now - was for was, now, size in blocks if was < place[0] <= was + size)
        return next(((place[0] + move, place[1]) for move in moves), None)

    def _range(self, result: Result) -> lsp.Range:
        end = self.position(result.end_line or result.line, result.end_column or 0)
        return lsp.Range(self.position(result.line, result.column), end)

    def _text_edit(self, result: Result) -> lsp.TextEdit:
        """A proof that starts on a new line takes the spaces before its hole along."""
        text, span = result.replacement or "", self._range(result)
        if text[0] in "\r\n":
            kept = self.lines[result.line - 1][: result.column].rstrip(" ")
            span = lsp.Range(self.position(result.line, len(kept)), span.end)
        return lsp.TextEdit(span, text)

    def edit(self, results: list[Result]) -> lsp.WorkspaceEdit:
        """An editor refuses it if the text has changed since. Raises ProofhiveError."""
        spans, patched = spans_of(self.text, results), self.text
        for span, result in sorted(zip(spans, results, strict=True), key=lambda p: -p[0].start):
            patched = patched[: span.start] + (result.replacement or "") + patched[span.stop :]
        shortens = all(result.tokens_after for result in results)
        if lost := loss(self.text, patched, spans, shortens=shortens):
            raise ProofhiveError(f"the proof was not put in, since the file would lose {lost}.")
        document = lsp.OptionalVersionedTextDocumentIdentifier(uri=self.uri, version=self.version)
        edits = [self._text_edit(result) for result in results]
        return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(document, edits)])

    def diagnostic(self, result: Result) -> lsp.Diagnostic:
        severity, heading = lsp.DiagnosticSeverity.Information, "No proof was found."
        if result.closed:
            heading = "A proof is ready."
        elif result.status == "disproved":
            severity, heading = lsp.DiagnosticSeverity.Error, "This is false."
        message = "\n".join([heading, *details(result)])
        return lsp.Diagnostic(self._range(result), message, severity, result.status, source=SOURCE)
