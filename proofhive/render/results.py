"""Results in words. Pure."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from messages.chat import Usage
from messages.notices import FileSettled
from messages.results import Result
from messages.tactics import gist, indent
from proofhive.sweeps.statistics import pass_rates

SHOWN_LINES = 8


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number} {noun}{ending}"


def place(result: Result) -> str:
    within = f"{result.line}:{result.column}" if result.row is None else result.row
    return f"{result.file}:{within}"


def headline(result: Result) -> str:
    attempt = f" (attempt {result.attempt})" if result.attempt > 1 else ""
    return f"{place(result)}: {result.status}: {result.name or result.declaration}{attempt}"


def spending(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    return f"{usage.tokens:,} tokens, {cost}"


def _clipped(text: str) -> str:
    lines = text.split("\n")
    more = [f"… {count(len(lines) - SHOWN_LINES, 'more line')}, which --json has"]
    return "\n".join(lines if len(lines) <= SHOWN_LINES + 1 else lines[:SHOWN_LINES] + more)


def _goal(text: str) -> str:
    """With its last hypotheses, since a target alone often says little."""
    above, turnstile, target = text.rpartition("⊢")
    lines = above.split("\n")[:-1]
    shown = lines if len(lines) <= SHOWN_LINES else ["…", *lines[1 - SHOWN_LINES :]]
    return "\n".join([*shown, _clipped(turnstile + target)])


def is_change(result: Result) -> bool:
    """Whether its proof replaces one of the user's."""
    return bool(result.proof and (result.error or result.tokens_before))


def details(result: Result) -> Iterator[str]:
    if result.error:
        yield f"line {result.error_line}: " + gist(result.error)
    if result.tokens_after:
        yield (
            f"{result.tokens_before} → {count(result.tokens_after, 'token')}, "
            f"{result.heartbeats_before} → {result.heartbeats_after} heartbeats"
        )
    if not is_change(result):  # The diff shows what has changed.
        yield result.proof or result.reason
    yield from (f"-- Lean warns: {warning}" for warning in result.warnings)
    if result.depends_on:
        yield f"-- rests on a `sorry` in {', '.join(result.depends_on)}"
    if result.axioms:
        yield f"-- uses the axioms {', '.join(result.axioms)}"
    if result.sketch:
        yield from ("The best sketch:", indent(_clipped(result.sketch), "  "), "It leaves open:")
        yield from (indent(_goal(goal), "  ") for goal in result.open_goals)
    if result.lemmas:
        yield f"Lemmas that may help: {', '.join(result.lemmas)}"


def describe(result: Result) -> str:
    return "\n".join([headline(result), *(indent(detail, "    ") for detail in details(result))])


@dataclass
class Tally:
    noun: str = "hole"
    statuses: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    rows: dict[tuple[str, int], tuple[int, int]] = field(default_factory=dict)
    """For each row of a data set, its attempts and its successes."""
    unfinished: bool = False
    shortened: Counter[str] = field(default_factory=Counter)
    """The tokens of the proofs that were, `before` and `after`."""
    _open_in_files: bool = False

    def add(self, settled: FileSettled) -> None:
        for result in settled.results:
            self.statuses[result.status] += 1
            self.usage += result.usage
            if result.tokens_after:
                self.shortened.update(before=result.tokens_before or 0, after=result.tokens_after)
        self.unfinished |= settled.is_unfinished
        if settled.row and settled.results and not settled.shortens:
            key = sys.intern(settled.file), settled.row.number
            attempts, successes = self.rows.get(key, (0, 0))
            self.rows[key] = attempts + 1, successes + settled.is_solved
        elif settled.results:
            self._open_in_files |= not settled.is_solved

    @property
    def all_solved(self) -> bool:
        """One attempt is enough for a row."""
        return not self._open_in_files and all(successes for _, successes in self.rows.values())

    def pass_rates(self) -> dict[int, float]:
        return pass_rates(self.rows.values())

    def summary(self, seconds: float, *, is_whole: bool) -> str:
        """`is_whole`: the job ran to its end, and could read all its input."""
        if not self.statuses:
            return f"No {self.noun}s found." if is_whole else "Not everything could be checked."
        parts = ", ".join(f"{number} {status}" for status, number in self.statuses.most_common())
        sentences = [f"{count(self.statuses.total(), self.noun)} in {seconds:.1f} s: {parts}."]
        if self.shortened:
            before, after = self.shortened["before"], self.shortened["after"]
            sentences.append(f"The shortened proofs went from {before:,} tokens to {after:,}.")
        if self.rows:
            rates = ", ".join(f"pass@{k} {rate:.1%}" for k, rate in self.pass_rates().items())
            solved = sum(bool(successes) for _, successes in self.rows.values())
            sentences.append(f"{solved} of {count(len(self.rows), 'row')} solved: {rates}.")
        if self.usage.tokens:
            sentences.append(f"{spending(self.usage)}.")
        return " ".join(sentences)
