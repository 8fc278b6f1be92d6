"""Runs candidates and asks questions at one hole, in a resident worker."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lean_pool.native.process import WorkerLostError
from lean_pool.native.workers import OpenFile, Worker, Workers
from messages.lean import Hole, Source, Tag, Verdict
from messages.pool import Explore, LeanError, Request

# How long after its own alarm a candidate may take to stop, before its worker is ended.
GRACE_S = 3.0
QUESTION_SECONDS = 300.0


@dataclass(eq=False)
class Goal:
    """A goal saved in the worker. It remembers its origin, to be made again after a crash."""

    origin: "int | tuple[Goal, str, int]"
    """Its number among the hole's goals; or its parent, a tactic, and its number under that."""
    key: int = 0
    size: int = 0
    text: str = ""
    state: int = -1
    worker: Worker | None = None


@dataclass
class Outcome:
    """What one tactic did to one goal."""

    text: str
    tag: Tag | None = None
    message: str = ""
    column: int = 0
    goals: list[Goal] = field(default_factory=list)
    entangled: bool = False
    rests_on: tuple[str, ...] = ()
    heartbeats: int = 0

    @property
    def closed(self) -> bool:
        return self.tag is None and not self.goals


def snake_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [snake_keys(item) for item in value]
    if isinstance(value, dict):
        return {_snake(key): snake_keys(item) for key, item in value.items()}
    return value


_SNAKE: dict[str, str] = {}


def _snake(key: str) -> str:
    return _SNAKE.get(key) or _SNAKE.setdefault(key, re.sub("(?=[A-Z])", "_", key).lower())


class Screen:
    """One request's use of the workers. Opening a file is not charged to its time."""

    def __init__(
        self,
        workers: Workers,
        source: Source,
        request: Request,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        self._workers, self._source, self._cancelled = workers, source, cancelled
        self.request = request
        self.heartbeats = 0
        self._started = time.monotonic()
        self._saved = False
        self.worker, self.file = self._open()

    def _open(self) -> tuple[Worker, OpenFile]:
        began = time.monotonic()
        worker = self._workers.serving(self._source, self.request.job)
        worker.process.memory_mb = self.request.memory_mb
        file = worker.open(self.request.place.source, self._source)
        for number, sketch in self.request.place.sketches:
            file = worker.open_sketch(file, number, sketch)
        self._started += time.monotonic() - began
        return worker, file

    @property
    def hole(self) -> Hole:
        return self.file.survey.holes[self.request.place.hole]

    @property
    def worked_s(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return 0.0 if self._cancelled() else self.request.seconds - self.worked_s

    def roots(self) -> list[Goal]:
        return [Goal(number, text=text) for number, text in enumerate(self.hole.goals)]

    def limits(self, heartbeats: int, seconds: float) -> dict[str, Any]:
        return {
            "heartbeats": heartbeats,
            "milliseconds": int(1000 * seconds),
            "allowNative": self.request.policy.allow_native,
            "banned": self.request.policy.ban,
            "recursion": not isinstance(self.request, Explore),
        }

    def _state(self, goal: Goal) -> object:
        if not self.worker.process.alive:
            self.worker, self.file = self._open()
        if isinstance(goal.origin, int):
            return [self.file.key, [self.request.place.hole, goal.origin]]
        if goal.worker is not self.worker:
            parent, tactic, number = goal.origin
            again = self.run(parent, [tactic], 200_000, keep=True)
            if not again or len(again[0].goals) <= number:
                raise WorkerLostError("a goal was lost with its worker")
            goal.state, goal.worker = again[0].goals[number].state, self.worker
        return goal.state

    def ask(self, op: str, goal: Goal, **fields: Any) -> Any:
        """The worker's answer, with its keys in snake case."""
        state = self._state(goal)
        # The first question on a large library waits for the index to be made.
        patient = op in ("shape", "premises", "find", "precedents")
        seconds = QUESTION_SECONDS if patient else max(self.seconds_left, 0) + GRACE_S
        index = self.worker.index_path() if patient else ""
        return snake_keys(self.worker.process.call(op, seconds, state=state, index=index, **fields))

    def _outcome(self, goal: Goal, tactic: str, item: dict[str, Any]) -> Outcome:
        spent = item["heartbeats"]
        self.heartbeats += spent
        if "tag" in item:
            return Outcome(tactic, item["tag"], item["message"], item["column"], heartbeats=spent)
        goals = [
            Goal((goal, tactic, number), worker=self.worker, **fields)
            for number, fields in enumerate(item["goals"])
        ]
        rests_on = tuple(item["rests_on"])
        return Outcome(item["text"], None, "", 0, goals, item["entangled"], rests_on, spent)

    def run(
        self,
        goal: Goal,
        tactics: Sequence[str],
        heartbeats: int,
        *,
        keep: bool = False,
        detailed: bool = False,
        first: bool = False,
    ) -> list[Outcome]:
        """One outcome a tactic, until one wins (with `first`) or the time is up.

        A tactic that hangs or crashes the worker fails alone, and the others go on.
        """
        outcomes: list[Outcome] = []
        self._saved |= keep
        while len(outcomes) < len(tactics) and self.seconds_left > 0:
            state = self._state(goal)
            # The share keeps one stuck tactic from using all of the hole's time.
            share = max(self.request.seconds / 3, 2.0) if len(tactics) > 1 else self.request.seconds
            seconds = max(min(self.seconds_left, share), 0.05)
            items = self.worker.process.stream(
                "run", seconds + GRACE_S, state=state, tactics=tactics[len(outcomes) :],
                limits=self.limits(heartbeats, seconds), milliseconds=int(1000 * self.seconds_left),
                keep=keep, detailed=detailed, first=first,
            )  # fmt: skip
            try:
                for item in items:
                    if item:
                        outcomes.append(self._outcome(goal, tactics[len(outcomes)], item))
                break
            except WorkerLostError as lost:
                if len(outcomes) < len(tactics):
                    tag: Tag = "timeout" if lost.timed_out else "crash"
                    outcomes.append(Outcome(tactics[len(outcomes)], tag, str(lost)))
        return outcomes

    def verdicts(
        self, candidates: Sequence[str], heartbeats: int, *, first: bool, detailed: bool
    ) -> list[Verdict]:
        """Each candidate must close all of the hole's goals."""
        head, *others = self.roots()
        outcomes = self.run(
            head, candidates, heartbeats, detailed=detailed, first=first and not others
        )
        verdicts = []
        for outcome in outcomes:
            rests_on = outcome.rests_on
            for goal in others:
                if outcome.closed:
                    late = Outcome(outcome.text, "timeout", "ran out of time")
                    outcome = (
                        *self.run(goal, [outcome.text], heartbeats, detailed=detailed),
                        late,
                    )[0]
                    rests_on += outcome.rests_on
            verdicts.append(
                Verdict(
                    candidate=outcome.text,
                    tag="unsolved_goals" if outcome.goals else outcome.tag,
                    message="unsolved goals" if outcome.goals else outcome.message,
                    goals=tuple(goal.text for goal in outcome.goals if goal.text),
                    rests_on=rests_on,
                )
            )
            if first and outcome.closed and not rests_on:
                break
        return verdicts

    def release(self) -> None:
        if self._saved and self.worker.process.alive:
            try:
                self.worker.process.call("release", QUESTION_SECONDS)
            except LeanError:
                self.worker.process.close()
