"""Holds a shorter proof to its limits: in its own declaration, as Lean reads the file."""

import contextlib
from collections import Counter
from functools import cached_property

from lean_pool.backend.screen import Screen
from lean_pool.backend.traces import Measurement
from lean_pool.text.blocks import Span
from lean_pool.text.lexer import count_tokens, tokens
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads, patch
from messages.lean import Hole, ProofSize

# The most that a declaration's heartbeats may grow by. The rest of a fifth is left for the
# differences between one run of Lean and another.
MORE_HEARTBEATS = 0.18
# A proof is clearly shorter if it has lost this share of its tokens or so many, and two at least.
FEWER_SHARE, MANY_TOKENS, FEWEST_TOKENS = 0.1, 10, 2
# For the proof as it stands, which is not charged to the search.
OWN_S = 300.0


def is_clearly_shorter(before: int, after: int) -> bool:
    return before - after >= max(FEWEST_TOKENS, min(FEWER_SHARE * before, MANY_TOKENS))


def _kind(warning: str) -> str:
    """Without the hints below it, which quote the text around."""
    return warning.partition("\n\n")[0]


class Limits:
    """`proofs` is how many the hole's declaration has. They share what it may grow by."""

    def __init__(self, screen: Screen, original: str, hole: Hole, proofs: int) -> None:
        self._screen, self._text, self._hole = screen, as_lean_reads(original), hole
        self._proofs = proofs
        self._known: dict[tuple[str, bool], Measurement] = {}

    def _own(self, *, lint: bool) -> Measurement:
        with self._screen.overtime(OWN_S):
            return self._screen.measure(self._text, lint=lint)

    @cached_property
    def before(self) -> ProofSize:
        heartbeats = self._own(lint=False).heartbeats
        return ProofSize(tokens=count_tokens(self._hole.word), heartbeats=heartbeats)

    @property
    def spare_heartbeats(self) -> int:
        return int(MORE_HEARTBEATS * self.before.heartbeats / self._proofs)

    @cached_property
    def _old_warnings(self) -> Counter[str]:
        return Counter(_kind(text) for _, text in self._own(lint=True).warnings)

    def _written(self, proof: str) -> tuple[str, Span]:
        """The file with this proof, and the proof's place in it."""
        text = patch(self._text, [(self._hole, proof)]).text
        start = Lines(self._text).offset(self._hole.line, self._hole.column)
        stop = start + len(as_lean_reads(self._hole.word)) + len(text) - len(self._text)
        return text, Span(len(self._text[:start].rstrip(" ")), stop)

    def _measured(self, proof: str, *, lint: bool) -> Measurement:
        if (proof, lint) not in self._known:
            self._known[proof, lint] = self._screen.measure(self._written(proof)[0], lint=lint)
        return self._known[proof, lint]

    def allows(self, proof: str) -> bool:
        """It has no error there, and takes few enough heartbeats: mostly even with the linters'."""
        most = self.before.heartbeats + self.spare_heartbeats
        runs = (self._measured(proof, lint=lint) for lint in (True, False))
        return any(not found.errors and found.heartbeats <= most for found in runs)

    def size(self, proof: str) -> ProofSize:
        text, span = self._written(proof)
        with self._screen.overtime(OWN_S):
            heartbeats = self._measured(proof, lint=False).heartbeats
        return ProofSize(tokens=count_tokens(span.of(text)), heartbeats=heartbeats)

    def new_warnings(self, proof: str) -> list[Span | None]:
        """What each is about in the proof. None stands for the statement."""
        text, whole = self._written(proof)
        found = self._measured(proof, lint=True).warnings
        new = Counter(_kind(said) for _, said in found) - self._old_warnings if found else ()
        own, spans = list(tokens(proof)), list[Span | None]()
        for span in (span for span, said in found if _kind(said) in new):
            spans.append(None)
            # The file has another layout, and perhaps another first word, but the same last tokens.
            first, last = (count_tokens(text[at : whole.stop]) for at in span)
            with contextlib.suppress(IndexError):
                if whole.covers(span):
                    spans[-1] = Span(own[-first].start, own[-last - 1].stop)
        return spans
