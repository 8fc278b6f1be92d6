"""Counts a job's results, and gives its figures. Pure."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from messages.base import Message
from messages.chat import Usage
from messages.notices import FileSettled
from messages.results import Author
from messages.targets import Action, Row, Target
from proofhive.render.results import AUTHORS, count, spending
from proofhive.sweeps.statistics import PassRate, pass_rates


class Scores(Message):
    """A data set's figures. A missing attempt is neither a success nor a loss."""

    pass_at: tuple[PassRate, ...]
    rows: int
    """Those that can be used."""
    solved: int
    """Rows, by any attempt."""
    left_out: int
    """The rows that cannot be used."""
    attempts: int
    """Those that are not missing."""
    missing: int
    bounds: tuple[float, float]
    """Of pass@1, if all the missing attempts fail and if all succeed."""
    refused: int
    """Attempts, by policy. They count as losses."""
    losses: dict[str, int]
    """The other attempts that failed, by their reason's first word."""

    def rate_in_words(self, found: PassRate) -> str:
        low, high = found.interval
        some = f", on {found.targets} of the rows" if found.targets < self.rows else ""
        return f"pass@{found.k} {found.rate:.1%} ({low:.1%} to {high:.1%}{some})"

    def gaps(self) -> Iterator[str]:
        if self.missing:
            are = "is" if self.missing == 1 else "are"
            low, high = self.bounds
            yield f"{count(self.missing, 'attempt')} {are} missing, and in no figure."
            yield f"With the missing, pass@1 could be from {low:.1%} to {high:.1%}."
        if self.left_out:
            are = "is" if self.left_out == 1 else "are"
            yield f"{count(self.left_out, 'row')} could not be used, and {are} in no figure."

    def lines(self) -> Iterator[str]:
        yield from map(self.rate_in_words, self.pass_at)
        scored = count(self.attempts, "attempt")
        yield f"{self.solved} of {count(self.rows, 'row')} solved, in {scored}."
        if self.losses:
            yield f"Losses: {', '.join(f'{n} {why}' for why, n in self.losses.items())}."
        if self.refused:
            yield f"Refused by policy, and not solved: {count(self.refused, 'attempt')}."
        yield from self.gaps()


@dataclass
class RowCounts:
    attempts: int = 0
    successes: int = 0
    missing: int = 0


@dataclass
class Tally:
    action: Action = "prove"
    noun: str = "hole"
    has_model: bool = False
    statuses: Counter[str] = field(default_factory=Counter)
    authors: Counter[Author] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    left_out: int = 0
    """The rows that were not even made targets."""
    unfinished: bool = False
    shortened: Counter[str] = field(default_factory=Counter)
    """The tokens of the proofs that were, `before` and `after`."""
    _rows: dict[tuple[str, int], RowCounts] = field(default_factory=lambda: defaultdict(RowCounts))
    _losses: Counter[str] = field(default_factory=Counter)
    _open_in_files: bool = False

    def _row(self, file: str, row: Row) -> RowCounts:
        return self._rows[sys.intern(file), row.number]

    def _add_attempt(self, settled: FileSettled, counts: RowCounts) -> None:
        """A row with a hole that failed is lost, whatever became of its others."""
        failed = [result for result in settled.results if result.status != "solved"]
        if not settled.results or any(result.is_untried for result in failed):
            return
        still_open = [result for result in failed if not result.closed]
        if still_open and all(result.is_missing for result in still_open):
            counts.missing += 1
            return
        counts.attempts += 1
        counts.successes += not failed
        self._losses.update(result.reason.partition(":")[0] for result in failed[:1])

    def add(self, settled: FileSettled) -> None:
        for result in settled.results:
            self.statuses[result.status] += 1
            self.authors.update(filter(None, [result.proved_by]))
            self.usage += result.usage
            if result.tokens_after:
                self.shortened.update(before=result.tokens_before or 0, after=result.tokens_after)
        self.unfinished |= settled.is_unfinished
        if settled.row and self.action in ("prove", "evaluate"):
            self._add_attempt(settled, self._row(settled.file, settled.row))
        elif settled.results:
            self._open_in_files |= not settled.is_solved

    def add_rest(self, left_out: int, unsettled: Iterable[Target]) -> None:
        """The rows that were not made targets, and the targets that got no result."""
        self.left_out = left_out
        for target in unsettled if self.action in ("prove", "evaluate") else ():
            if target.row:
                self._row(target.file, target.row).missing += 1

    @property
    def all_solved(self) -> bool:
        """One attempt is enough for a row."""
        return not self._open_in_files and all(row.successes for row in self._rows.values())

    def scores(self) -> Scores:
        rows = [row for row in self._rows.values() if row.attempts or row.missing]
        losses = dict(sorted(self._losses.items(), key=lambda pair: (-pair[1], pair[0])))

        def mean(wins: Callable[[RowCounts], int]) -> float:
            return sum(wins(row) / (row.attempts + row.missing) for row in rows) / max(len(rows), 1)

        return Scores(
            pass_at=tuple(pass_rates([(row.attempts, row.successes) for row in rows])),
            rows=len(rows),
            solved=sum(bool(row.successes) for row in rows),
            left_out=self.left_out + len(self._rows) - len(rows),
            attempts=sum(row.attempts for row in rows),
            missing=sum(row.missing for row in rows),
            bounds=(mean(lambda row: row.successes), mean(lambda row: row.successes + row.missing)),
            refused=losses.pop("policy", 0),
            losses=losses,
        )

    def figures(self) -> Iterator[str]:
        scores = self.scores()
        if self.action == "evaluate":
            yield from (line if line.endswith(".") else f"{line}." for line in scores.lines())
            return
        if self.has_model and self.authors:
            parts = (f"{number} by {AUTHORS[who]}" for who, number in self.authors.most_common())
            yield f"Proved: {', '.join(parts)}."
        if self.shortened:
            before, after = self.shortened["before"], self.shortened["after"]
            yield f"The shortened proofs went from {before:,} tokens to {after:,}."
        if scores.pass_at:
            rates = ", ".join(map(scores.rate_in_words, scores.pass_at))
            yield f"{scores.solved} of {count(scores.rows, 'row')} solved: {rates}."
        if scores.pass_at and self.has_model:
            yield "That is the whole prover's figure; `proofhive evaluate` gives the model's own."
        yield from scores.gaps()

    def summary(self, seconds: float, *, is_whole: bool) -> str:
        """`is_whole`: the job ran to its end, and could read all its input."""
        if not self.statuses:
            return f"No {self.noun}s found." if is_whole else "Not everything could be checked."
        parts = ", ".join(f"{number} {status}" for status, number in self.statuses.most_common())
        first = f"{count(self.statuses.total(), self.noun)} in {seconds:.1f} s: {parts}."
        spent = [f"{spending(self.usage)}."] if self.usage.tokens else []
        return " ".join([first, *self.figures(), *spent])
