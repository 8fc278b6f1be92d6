"""Changes a text as little as it takes for Lean to compile all that it states. Pure.

Lean writes no compiled file for a text with an error, and leaves each `example` out of one. So an
example gets a name, and a command with an error gets the next remedy each time that it fails.
"""

import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lean_pool.summary.facts import EXAMPLE, plain_name
from lean_pool.text.commands import (
    THEOREMS,
    Command,
    Declaration,
    column_of,
    command_with,
    commands,
)
from lean_pool.text.header import header_end, is_module
from lean_pool.text.lines import Lines

ERRORS_DROPPED, ONLY_STATEMENT, LEFT_OUT = 1, 2, 3
# At the margin, these still belong to the command above them.
GOES_ON = frozenset({"where", "deriving", "termination_by", "decreasing_by", "with", "by", "end"})


class _Edit(NamedTuple):
    start: int
    stop: int
    text: str


class Piece(NamedTuple):
    """A command, or what may be one that has a keyword of the project's own."""

    command: int
    start: int
    stop: int


@dataclass(frozen=True)
class Prepared:
    text: str
    edits: Sequence[_Edit]

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def _starts(self) -> list[int]:
        """Of each edit, in the prepared text."""
        starts, moved = [], 0
        for edit in self.edits:
            starts.append(edit.start + moved)
            moved += len(edit.text) - (edit.stop - edit.start)
        return starts

    def original_offset(self, offset: int) -> int:
        if (index := bisect.bisect_right(self._starts, offset) - 1) < 0:
            return offset
        edit = self.edits[index]
        beyond = offset - self._starts[index] - len(edit.text)
        return edit.start if beyond < 0 else edit.stop + beyond

    def locate(self, line: int, column: int) -> int:
        return self.original_offset(self._lines.offset(line, column))


def _example_name(declaration: Declaration) -> str:
    return f"{EXAMPLE}{declaration.tokens[0].start}"


def name_of(declaration: Declaration) -> str | None:
    """In the compiled file. Lean chooses that of an instance which has none."""
    if declaration.kind != "example":
        return declaration.name and plain_name(declaration.name)
    return plain_name(".".join(filter(None, (declaration.namespace, _example_name(declaration)))))


class Preparation:
    """`text` has LF endings. Each of `axioms` is declared after its header, and proves anything."""

    def __init__(
        self, text: str, *, names_examples: bool = True, axioms: Sequence[str] = ()
    ) -> None:
        self._text, self._names_examples, self._axioms = text, names_examples, axioms
        self._remedies = Counter[Piece]()
        self.errors: dict[Piece, tuple[int, str]] = {}
        """The first of each piece, with its offset."""

    @cached_property
    def commands(self) -> list[Command]:
        return commands(self._text)

    @cached_property
    def _pieces(self) -> list[Piece]:
        return [piece for index in range(len(self.commands)) for piece in self._pieces_of(index)]

    def _pieces_of(self, index: int) -> Iterator[Piece]:
        command = self.commands[index]
        head = max((d.tokens[d.keyword].start for d in command.declarations), default=command.body)
        start, stop = command.start, command.start
        for token in command.tokens:
            is_word = token.kind == "word" and token.text not in (*GOES_ON, command.keyword)
            if is_word and token.start > head and not column_of(self._text, token.start):
                yield Piece(index, start, stop)
                start = token.start
            stop = token.stop
        yield Piece(index, start, stop)

    def _new_line(self, offset: int) -> str:
        """What follows it keeps its column."""
        return "\n" + " " * column_of(self._text, offset)

    def _namings(self, command: Command) -> Iterator[_Edit]:
        """A name would change the messages that `#guard_msgs` expects."""
        examples = [each for each in command.declarations if each.kind == "example"]
        if examples and "#guard_msgs" not in command.spelling:
            quiet = f"set_option warningAsError false in{self._new_line(command.start)}"
            yield _Edit(command.start, command.start, quiet)
            for each in examples:
                words = ("private", "public", "noncomputable", "example")
                first, keyword = (
                    next(t for t in each.tokens if t.text in words),
                    each.tokens[each.keyword],
                )
                if first.text in ("noncomputable", "example"):
                    yield _Edit(first.start, first.start, "private ")
                named = f"def {_example_name(each)}{self._new_line(keyword.stop)}"
                yield _Edit(keyword.start, keyword.stop, named)

    def _value_start(self, piece: Piece) -> int | None:
        """Of a piece that is one declaration, whose statement can stand without its value."""
        declarations = self.commands[piece.command].declarations
        if len(declarations) != 1 or declarations[0].value_index == len(declarations[0].tokens):
            return None
        start = declarations[0].tokens[declarations[0].value_index].start
        return start if piece.start < start < piece.stop else None

    def _remedy(self, piece: Piece) -> Iterator[_Edit]:
        remedy, value = self._remedies[piece], self._value_start(piece)
        if remedy >= LEFT_OUT:
            yield _Edit(piece.start, piece.stop, "")
            return
        yield _Edit(
            piece.start, piece.start, f"#guard_msgs (drop error) in{self._new_line(piece.start)}"
        )
        if remedy == ONLY_STATEMENT and value is not None:
            yield _Edit(value, piece.stop, ":= sorry")

    def prepared(self) -> Prepared:
        edits = [edit for piece in self._remedies for edit in self._remedy(piece)]
        if self._axioms:
            at, public = header_end(self._text), "public " if is_module(self._text) else ""
            declared = "".join(f"\n{public}axiom {name} {{p : Prop}} : p" for name in self._axioms)
            edits.insert(0, _Edit(at, at, declared + self._new_line(at)))
        if self._names_examples and "example" in self._text:
            edits += (edit for command in self.commands for edit in self._namings(command))
        kept, parts, done = [], [], 0
        for edit in sorted(edits, key=lambda edit: edit.start):
            if edit.start >= done:
                kept.append(edit)
                parts += [self._text[done : edit.start], edit.text]
                done = edit.stop
        return Prepared("".join(parts) + self._text[done:], kept)

    def expect_error(self, command: int) -> None:
        self._remedies[next(self._pieces_of(command))] = ERRORS_DROPPED

    def learn(self, errors: Iterable[tuple[int, str]]) -> bool:
        """Each error is at an offset of the original. Returns whether another try may compile."""
        starts, failed = [piece.start for piece in self._pieces], dict[Piece, None]()
        for offset, message in sorted(errors):
            if not starts or offset < starts[0]:
                return False
            piece = self._pieces[command_with(starts, offset, message)]
            self.errors.setdefault(piece, (offset, message))
            failed[piece] = None
        mendable = [piece for piece in failed if self._remedies[piece] < LEFT_OUT]
        for piece in mendable:
            is_skipped = self._remedies[piece] == ERRORS_DROPPED and not self._value_start(piece)
            self._remedies[piece] += 2 if is_skipped else 1
        return bool(mendable)

    def unread(self) -> list[Piece]:
        """Those whose meaning is not in the compiled file."""

        def is_claim(piece: Piece) -> bool:
            return self.commands[piece.command].keyword in (*THEOREMS, "example")

        return [
            piece
            for piece, remedy in self._remedies.items()
            if remedy >= LEFT_OUT or (remedy == ONLY_STATEMENT and not is_claim(piece))
        ]
