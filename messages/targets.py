"""What a job is about, as its folder stores it."""

from collections.abc import Sequence

from messages.base import Message
from messages.lean import BrokenProof, Hole, Problem, Source
from messages.tactics import gist

TARGETS_NAME, TASK_NAME, PLAN_NAME = "targets.jsonl", "task.json", "plan.json"
ONLY_RUN = "0"
NAMED_ERRORS = 5


class Row(Message):
    """Lean text that is no file: a row of a data set, or a string that a program passed."""

    number: int
    name: str = ""
    split: str = ""
    attempt: int = 1
    whole: bool = False
    """It is treated as a file is, rather than as one problem that must elaborate as it stands."""


class Target(Message):
    """A file as it was when the job began. `file` is its name as the user gave it."""

    file: str
    source: Source
    lines: tuple[int, ...] = ()
    """With none, every hole in the file."""
    row: Row | None = None
    after: tuple[str, ...] = ()
    """The modules of earlier targets that it imports, built from just those targets' text."""
    original: str | None = None
    """In a repair, the file's text. `source` then has a stub for each proof in `broken`."""
    broken: tuple[BrokenProof, ...] = ()
    keeps_partial: bool = False
    """A hole that is not closed gets its sketch."""

    @property
    def label(self) -> str:
        return f"{self.file}:{self.row.number}" if self.row else self.file


def no_hole_at(file: str, line: int, holes: Sequence[Hole] = ()) -> str:
    lines = list(dict.fromkeys(str(hole.line) for hole in holes))
    listed = ", ".join(lines[:8]) + (" and more" if len(lines) > 8 else "")
    others = f"there is one on line {listed}" if holes else "nor does any other line"
    return f"{file}:{line} has no `sorry`; {others}."


def chosen_holes(target: Target, holes: Sequence[Hole]) -> tuple[dict[int, Hole], list[str]]:
    """The holes asked for, by number, and a sentence for each line that has none."""
    chosen = {n: h for n, h in enumerate(holes) if not target.lines or h.line in target.lines}
    empty = sorted(set(target.lines) - {hole.line for hole in holes})
    return chosen, [no_hole_at(target.file, line, holes) for line in empty]


def has_errors(file: str, errors: Sequence[Problem]) -> str:
    """Names the first few."""
    lines = [f"{file}:{error.line}: error: {gist(error.text)}" for error in errors[:NAMED_ERRORS]]
    more = f" and {len(errors) - len(lines)} more" if len(errors) > len(lines) else ""
    these = "this error" if len(errors) == 1 else "these errors"
    return "\n".join([*lines, f"{file} has {these}{more}; `proofhive repair` mends broken proofs."])
