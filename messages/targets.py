"""What a job is about, as its folder stores it."""

from collections.abc import Mapping, Sequence
from typing import Literal

from messages.base import Message
from messages.lean import BrokenProof, Fix, Hole, Position, Problem, Source
from messages.tactics import gist

TARGETS_NAME, TASK_NAME, PLAN_NAME = "targets.jsonl", "task.json", "plan.json"
ONLY_RUN = "0"
NAMED_ERRORS = 5

Action = Literal["prove", "repair", "shorten", "evaluate"]
"""What a job does with its targets."""


class Posed(Message):
    """A problem as its authors show it to a model."""

    header: str
    statement: str
    """With the informal statement before it, and a `sorry`."""


class Completion(Message):
    """A model's reply."""

    text: str
    is_truncated: bool = False


class Row(Message):
    """Lean text that is no file: a row of a data set, or a string that a program passed."""

    number: int
    name: str = ""
    split: str = ""
    attempt: int = 1
    whole: bool = False
    """It is treated as a file is, rather than as one problem that must elaborate as it stands."""


class Choice(Message):
    """Which of a file's holes are meant. With nothing here, all are."""

    lines: tuple[int, ...] = ()
    columns: tuple[tuple[int, int], ...] = ()
    """Each with one of those lines. There, only the hole that is nearest to it is meant."""
    spans: tuple[tuple[int, int], ...] = ()
    """First and last lines. Unlike one of `lines`, a span need not have a hole."""

    @property
    def is_partial(self) -> bool:
        return bool(self.lines or self.spans)

    def has(self, hole: Hole) -> bool:
        in_span = any(first <= hole.line <= last for first, last in self.spans)
        return not self.is_partial or hole.line in self.lines or in_span


class Target(Choice):
    """A file as it was when the job began. `file` is its name as the user gave it."""

    file: str
    source: Source
    row: Row | None = None
    after: tuple[str, ...] = ()
    """The modules of earlier targets that it imports, built from just those targets' text."""
    original: str | None = None
    """In a repair, the file's text. `source` then has a stub for each proof in `broken`."""
    broken: tuple[BrokenProof, ...] = ()
    other_commands: tuple[Position, ...] = ()
    """In a repair, those that only Lean can tell to be commands, such as the file's own."""
    changes: tuple[Fix, ...] = ()
    """In a repair, what git shows to have changed about the names in it."""
    shortens: bool = False
    """Its holes are its right proofs."""
    keeps_partial: bool = False
    """A hole that is not closed gets its sketch."""
    posed: Posed | None = None
    completion: Completion | None = None
    """A row's, if the reply to be scored was made elsewhere."""

    def shown_to_model(self, is_evaluation: bool) -> Posed | None:
        """The prover reads a row that is a whole file as it reads any file."""
        return self.posed if is_evaluation or not (self.row and self.row.whole) else None

    @property
    def label(self) -> str:
        return f"{self.file}:{self.row.number}" if self.row else self.file


def no_hole_at(file: str, line: int, holes: Sequence[Hole] = ()) -> str:
    lines = list(dict.fromkeys(str(hole.line) for hole in holes))
    listed = ", ".join(lines[:8]) + (" and more" if len(lines) > 8 else "")
    others = f"there is one on line {listed}" if holes else "nor does any other line"
    return f"{file}:{line} has no `sorry`; {others}."


def _distance(hole: Hole, column: int) -> int:
    return max(hole.column - column, column - (hole.column + len(hole.word) - 1), 0)


def chosen_holes(target: Target, holes: Sequence[Hole]) -> tuple[dict[int, Hole], list[str]]:
    """The holes asked for, by number, and a sentence for each line that has none."""
    chosen = {number: hole for number, hole in enumerate(holes) if target.has(hole)}
    for line in {line for line, _ in target.columns}:
        here = {number: hole for number, hole in chosen.items() if hole.line == line}
        columns = (column for at, column in target.columns if at == line and here)
        meant = {min(here, key=lambda n: _distance(here[n], column)) for column in columns}
        chosen = {n: hole for n, hole in chosen.items() if n in meant or n not in here}
    empty = sorted(set(target.lines) - {hole.line for hole in holes})
    return chosen, [no_hole_at(target.file, line, holes) for line in empty]


def chosen_declarations(
    target: Target, holes: Mapping[int, Hole]
) -> tuple[dict[int, Hole], list[int]]:
    """Where any line of a declaration stands for its holes. With the lines that have none."""

    def lines_in(hole: Hole) -> set[int]:
        return {line for line in target.lines if hole.first_line <= line <= hole.last_line}

    ordered = sorted(holes.items(), key=lambda pair: (pair[1].line, pair[1].column))
    chosen = {number: hole for number, hole in ordered if target.has(hole) or lines_in(hole)}
    return chosen, sorted(set(target.lines).difference(*map(lines_in, chosen.values())))


def has_errors(file: str, errors: Sequence[Problem]) -> str:
    """Names the first few."""
    lines = [f"{file}:{error.line}: error: {gist(error.text)}" for error in errors[:NAMED_ERRORS]]
    more = f" and {len(errors) - len(lines)} more" if len(errors) > len(lines) else ""
    these = "this error" if len(errors) == 1 else "these errors"
    return "\n".join([*lines, f"{file} has {these}{more}; `proofhive repair` mends broken proofs."])
