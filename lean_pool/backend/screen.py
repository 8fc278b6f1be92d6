"""The screen: runs candidates and answers questions at one hole. Fast, and not trusted."""

import contextlib
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, TypeVar

from lean_pool.backend.goals import Goal, Outcome, Trial, out_of_time
from lean_pool.backend.memory import Memory, OpenFile
from lean_pool.backend.questions import Choice, Evidence, Suggestion, SuggestionsFor
from lean_pool.backend.terms import Arithmetic, Instance
from lean_pool.backend.traces import Measurement, StepError, Trace
from lean_pool.text.blocks import Span, blocks
from lean_pool.text.commands import commands
from lean_pool.text.lexer import last_part, name_parts, words
from lean_pool.text.lines import Lines
from messages.lean import Counterexample, GoalFacts, Hole, Lemma, Precedent, Source, Verdict
from messages.pool import Advanced, Explore, LeanError, Request, Survey
from messages.tactics import for_each_goal

AnswerT = TypeVar("AnswerT")

# The first use of one of these in a process indexes every import, which cannot be interrupted.
LIBRARY_SEARCH = re.compile(r"\b(exact|apply|try)\?")
WARM_UP = "have : ∀ p : Prop, p → p ∨ p := by intro p h; exact?"
WARM_UP_S = 900.0
NO_HEARTBEATS = "`shorten` needs the native back end, since only that can count heartbeats"


Fact = Literal["symbols", "predicates", "products", "tests", "terms"]
"""What only some back ends know: some of `GoalFacts`, what tests suggest, and `terms.py`."""


class Screen(ABC):
    """One request's use of a back end.

    Opening the file, indexing its imports and warming up `exact?` are not charged to its time.
    """

    file: OpenFile
    batch_size = 1
    """How many of the search's trials are worth sending at once."""
    known: frozenset[Fact] = frozenset()
    has_linters = False
    """Whether `warnings` finds any."""

    def __init__(self, request: Request, cancelled: Callable[[], bool]) -> None:
        self.request, self.is_cancelled = request, cancelled
        self.heartbeats = 0
        self.spare_cores: Callable[[], int] = lambda: 0
        """How many cores idle checkers are lending just now."""
        self._started = time.monotonic()

    @contextlib.contextmanager
    def uncharged(self) -> Iterator[None]:
        worked_s = self.worked_s
        try:
            yield
        finally:
            self._started = time.monotonic() - worked_s

    @contextlib.contextmanager
    def overtime(self, seconds: float) -> Iterator[None]:
        """Leaves this long for work that is not charged, even if the time is up."""
        with self.uncharged():
            self._started = time.monotonic() - self.request.seconds + seconds
            yield

    def charge(self, other: "Screen") -> None:
        """This request has taken just the time that another screen has worked for it."""
        self._started = time.monotonic() - other.worked_s

    @contextlib.contextmanager
    def uncounted(self) -> Iterator[None]:
        """For work that a search's budget of heartbeats does not pay for."""
        heartbeats = self.heartbeats
        try:
            yield
        finally:
            self.heartbeats = heartbeats

    @contextlib.contextmanager
    def working_ahead(self, choose: Choice) -> Iterator[None]:
        """Spare cores do the work that `choose` expects. It is charged once it is asked for."""
        yield

    @property
    def hole(self) -> Hole:
        return self.file.survey.holes[self.request.place.hole]

    @cached_property
    def memory(self) -> Memory:
        return self.file.memory(self.request.place.hole)

    def remembers(self, goal: Goal, question: object) -> bool:
        return (goal.key, question) in self.memory.answers

    def remembered(self, goal: Goal, question: object, ask: Callable[[], AnswerT]) -> AnswerT:
        """An earlier search's answer is charged again, so that the outcome is the same."""
        known, before = self.memory.answers, self.heartbeats
        if not self.remembers(goal, question):
            known[goal.key, question] = ask(), self.heartbeats - before
        answer: AnswerT = known[goal.key, question][0]
        self.heartbeats = before + known[goal.key, question][1]
        return answer

    @property
    def worked_s(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.is_cancelled() else self.request.seconds - self.worked_s

    def share_s(self, candidates: int) -> float:
        """The time for one of several candidates: a stuck one must not use all of the hole's."""
        share = max(self.request.seconds / 3, 2.0) if candidates > 1 else self.seconds_left
        return max(min(self.seconds_left, share), 0.05)

    @property
    def may_recurse(self) -> bool:
        """Whether a candidate may cite the theorem that is being proved."""
        return not isinstance(self.request, Explore) or self.request.may_recurse

    def roots(self) -> list[Goal]:
        return [Goal(number, text=text) for number, text in enumerate(self.hole.goals)]

    @abstractmethod
    def run(
        self,
        goal: Goal,
        tactics: Sequence[str],
        heartbeats: int | None,
        *,
        detailed: bool = False,
        first: bool = False,
    ) -> list[Outcome]:
        """One outcome per tactic, until one wins (with `first`) or the time is up.

        A tactic that hangs or crashes Lean fails alone, and the others go on. Without
        `heartbeats`, the file's own limit holds.
        """

    @abstractmethod
    def attempt(self, trials: Sequence[Trial]) -> dict[Trial, Outcome]:
        """Those that there was no time for are left out."""

    @abstractmethod
    def parses(self, tactics: Sequence[str]) -> list[str]:
        """Those that are tactics at this hole."""

    @abstractmethod
    def key(self, goal: Goal) -> int: ...

    @abstractmethod
    def facts(self, goal: Goal) -> GoalFacts: ...

    @abstractmethod
    def evidence(self, goal: Goal, count: int) -> list[Evidence]:
        """For several times as many lemmas as the `count` that the ranker is to choose."""

    @abstractmethod
    def lemmas(self, goal: Goal, names: Sequence[str], *, detailed: bool) -> list[Lemma]:
        """For names that `evidence` gave. `detailed` adds their types."""

    @abstractmethod
    def find(self, query: str, count: int) -> list[Lemma]:
        """Lemmas for a person's words."""

    @abstractmethod
    def precedents(self, count: int) -> list[Precedent]: ...

    @abstractmethod
    def definitions(self) -> list[str]:
        """The text of the project's definitions and types that the hole's goal reaches."""

    @abstractmethod
    def declaration(self, name: str) -> str | None:
        """With its body, fields or constructors, if something at the hole has that name."""

    @abstractmethod
    def counterexample(self, number: int) -> Counterexample | None:
        """For one of the hole's goals."""

    @abstractmethod
    def salvage(self, proof: str, heartbeats: int | None) -> str | None:
        """A failed proof with a `sorry` for each step that fails, if Lean accepts one."""

    @abstractmethod
    def sketch_survey(self, sketch: str, seconds: float | None = None) -> Survey:
        """Of the file with a sketch written in this one, at least up to its command's end."""

    def trace(self, goal: Goal, proof: str, heartbeats: int | None, *, goes_on: bool) -> Trace:
        """Runs a proof that is to close the goal, and the others that are open beside it.

        With `goes_on`, the errors are worded, and one block's error does not end the others.
        A back end that cannot watch the steps gives the first error alone.
        """
        (outcome,) = self.run(goal, [proof], heartbeats, detailed=True) or [out_of_time(proof)]
        if outcome.closed:
            return Trace([], rests_on=outcome.rests_on)
        offset = -1 if outcome.goals else Lines(proof).offset(outcome.line, outcome.column)
        if outcome.goals or outcome.tag == "unsolved_goals":  # Lean puts that before the block.
            for start in (block[0].start for block in blocks(proof) if block[0].start > offset):
                return Trace([StepError(start, "unsolved_goals", outcome.message, True)])
        return Trace([StepError(offset, outcome.tag or "error", outcome.message)])

    def advance(self, path: Sequence[str], tactics: Sequence[str]) -> list[Advanced]:
        """Each tactic after those of the path, with all of the request's time."""
        found = []
        for tactic in tactics:
            with self.overtime(self.request.seconds):
                text = "\n".join([*path, tactic])
                (outcome,) = self.run(Goal(0), [text], None, detailed=True) or [out_of_time(text)]
            goals = tuple(goal.text for goal in outcome.goals)
            found.append(Advanced(goals=goals, tag=outcome.tag, message=outcome.message))
        return found

    def at(self, goal: Goal, request: Request) -> "Screen":
        """A screen whose root is a goal from `trace`, for another request within this one."""
        raise NotImplementedError

    def measure(self, text: str, *, lint: bool) -> Measurement:
        """The hole's declaration as it is in `text`, a version of the file.

        Most linters need `lint`, and their work then counts among the heartbeats.
        """
        raise LeanError(NO_HEARTBEATS)

    def version_survey(self, version: Source, last: int) -> Survey:
        """Of a version of the file that differs in one command, as far as that command.

        `last` is the offset of one of its bytes.
        """
        raise LeanError(NO_HEARTBEATS)

    def warm(self, goal: Goal, tactics: Sequence[str]) -> None:  # noqa: B027 - optional
        """Many tactics like these are about to run on the goal, and on those that they leave."""

    def plain_facts(self, goal: Goal) -> GoalFacts | None:
        """Its facts as if no lemma were imported, if that saves waiting for the index."""
        return None

    def suggestions(self, wanted: SuggestionsFor) -> Sequence[Suggestion]:
        """Steps that take a program of the back end's own to find."""
        return []

    def instances(
        self, goal: Goal, lemmas: Sequence[str], tactics: Sequence[str]
    ) -> Sequence[Instance]:
        """Of the goal's own general facts, and of these lemmas. `tactics` may show a premise."""
        return []

    def arithmetic(self, goal: Goal) -> Arithmetic:
        return Arithmetic()

    def matching(self, query: str, count: int) -> list[Lemma]:
        """Lemmas that fit a pattern. worker/Hive/Pattern.lean has the syntax."""
        raise LeanError("only the native back end searches by pattern; search by words instead")

    def existing(self, names: Sequence[str]) -> list[str]:
        """Those that are known to be declared at this hole."""
        return []

    def relatives(self, name: str) -> list[str]:
        """The definitions and lemmas that a name which is gone may have become."""
        return []

    def holes_behind(self, proof: str) -> set[str]:
        """The names, in full or only their last parts, of what a proof may rest on.

        This goes by the words of the proof, and of the file's declarations that those name.
        """
        found = name_parts(words(proof))
        for command in reversed(commands(self.file.source.text)):
            if any(each.name and last_part(each.name) in found for each in command.declarations):
                found |= name_parts(token.text for token in command.tokens if token.kind == "word")
        return found

    def warnings(self, goal: Goal, proof: str) -> set[Span]:
        """The parts of a proof that Lean or a linter warns of."""
        return set()

    def is_false(self, goal: Goal) -> bool:
        """Whether a quick test on small values refutes a goal of the search."""
        return False

    def release(self) -> None:  # noqa: B027 - a back end may have nothing to free
        """Free the goals that were kept."""

    def verdicts(
        self, candidates: Sequence[str], heartbeats: int | None, *, first: bool, detailed: bool
    ) -> list[Verdict]:
        """Each candidate must close all of the hole's goals."""
        head, *others = self.roots()
        outcomes = self.run(
            head, candidates, heartbeats, detailed=detailed, first=first and not others
        )
        verdicts = []
        for candidate, outcome in zip(candidates, outcomes, strict=False):
            rests_on, texts = outcome.rests_on, [outcome.text]
            for goal in others:
                if outcome.closed:  # A `?` tactic can find another proof for each goal.
                    again = self.run(goal, [candidate], heartbeats, detailed=detailed)
                    outcome = again[0] if again else out_of_time(candidate)
                    rests_on += outcome.rests_on
                    texts.append(outcome.text)
            verdicts.append(
                Verdict(
                    candidate=for_each_goal(texts) if outcome.closed else outcome.text,
                    tag="unsolved_goals" if outcome.goals else outcome.tag,
                    message="unsolved goals" if outcome.goals else outcome.message,
                    goals=tuple(goal.text for goal in outcome.goals if goal.text),
                    rests_on=rests_on,
                    line=outcome.line if outcome.tag else 0,
                    deprecations=tuple(text for text in outcome.warnings if "deprecated" in text),
                )
            )
            if first and outcome.closed and not rests_on:
                break
        return verdicts
