"""What a checker does with each request. A plain class: the pool hosts it in an actor."""

import contextlib
import re
import time
from collections.abc import Callable
from typing import Any

from lean_pool.native.gate import Gate
from lean_pool.native.process import Kills, WorkerLostError
from lean_pool.native.screen import Screen
from lean_pool.native.workers import Workers, header_of
from lean_pool.search.shorten import shorten
from lean_pool.search.tree import Search
from lean_pool.text.patcher import patch
from messages import pool
from messages.lean import Counterexample, Lemma, Shape, Source, Verdict
from messages.pool import LeanError

EVALUATIONS = 400
LINES_ABOVE = 60
REDOS = 3


def _describe(screen: Screen, request: pool.Describe) -> pool.Outline:
    goal = screen.roots()[0]
    lemmas = screen.ask("premises", goal, count=request.count, detailed=True)
    return pool.Outline(
        shape=Shape(**screen.ask("shape", goal)),
        lemmas=tuple(Lemma(**lemma) for lemma in lemmas),
        tactics=screen.ask("parses", goal, tactics=request.tactics),
    )


def _read(screen: Screen) -> pool.Surroundings:
    hole, text = screen.hole, screen.file.source.text
    lines = text.replace("\r\n", "\n").split("\n")
    return pool.Surroundings(
        header=header_of(text),
        definitions=screen.ask("definitions", screen.roots()[0]),
        above="\n".join(lines[max(0, hole.first_line - 1 - LINES_ABOVE) : hole.first_line - 1]),
        declaration="\n".join(lines[hole.first_line - 1 : hole.last_line]),
        before="\n".join(
            [*lines[hole.first_line - 1 : hole.line - 1], lines[hole.line - 1][: hole.column]]
        ),
        theorems=re.findall(
            r"\b(?:theorem|lemma)\s+(\S+)", "\n".join(lines[: hole.first_line - 1])
        ),
    )


def _steps(screen: Screen, sketch: str) -> tuple[pool.Step, ...]:
    place = screen.request.place
    start = patch(screen.file.source.text, [(screen.hole, sketch)], reflow=False).edits[0]
    holes = screen.worker.open_sketch(screen.file, place.hole, sketch).survey.holes
    lines = sketch.split("\n")
    steps = []
    for number, hole in enumerate(holes):
        line, column = hole.line - start.line + 1, hole.column - start.column
        if 1 <= line <= len(lines) and 0 <= column < len(lines[line - 1]):
            inner = {"hole": number, "sketches": (*place.sketches, (place.hole, sketch))}
            within = hole.model_copy(update={"line": line, "column": column})
            steps.append(pool.Step(place=place.model_copy(update=inner), hole=within))
    return tuple(steps)


def _salvaged(screen: Screen, verdict: Verdict, heartbeats: int) -> Verdict:
    """The verdict with what still works of its candidate, and the goals at the failing steps."""
    if verdict.tag in (None, "forbidden", "crash") or screen.seconds_left <= 0:
        return verdict
    limits = screen.limits(heartbeats, screen.seconds_left / 3)
    try:
        sketch = screen.ask("salvage", screen.roots()[0], text=verdict.candidate, limits=limits)
        steps = _steps(screen, sketch) if sketch else ()
    except LeanError:
        return verdict
    goals = tuple(goal for step in steps for goal in step.hole.goals)
    if not sketch or goals == screen.hole.goals:
        return verdict.model_copy(update={"goals": verdict.goals or screen.hole.goals})
    return verdict.model_copy(update={"sketch": sketch, "goals": goals or verdict.goals})


def _check(screen: Screen, request: pool.Check) -> tuple[Verdict, ...]:
    verdicts = screen.verdicts(
        request.candidates, request.heartbeats, first=request.first, detailed=request.detailed
    )
    if request.salvage and all(verdict.tag for verdict in verdicts):
        return tuple(_salvaged(screen, verdict, request.heartbeats) for verdict in verdicts)
    return tuple(verdicts)


def _falsify(screen: Screen) -> Counterexample | None:
    for number, goal in enumerate(screen.roots()):
        try:
            limits = screen.limits(20_000, screen.seconds_left)
            found = screen.ask("counterexample", goal, count=EVALUATIONS, limits=limits)
        except LeanError:  # Values too large to compute with are no counterexample.
            return None
        if found:
            return Counterexample(goal=number, **found)
    return None


class _DisturbedError(Exception):
    pass


class Checker:
    def __init__(self) -> None:
        self._kills = Kills()
        self._workers = Workers(self._kills)
        self._gate = Gate(kills=self._kills)

    def held(self) -> frozenset[str]:
        return self._workers.held()

    def close(self) -> None:
        self._workers.close()
        self._gate.close()

    def prepare_gate(self, job: str, source: Source) -> None:
        self._gate.job = job
        self._gate.prepare(source.workspace)

    def handle(
        self, source: Source, request: pool.Request, cancelled: Callable[[], bool] = lambda: False
    ) -> tuple[Any, float]:
        """The answer, and the seconds that it took beyond opening the file.

        Work that a kill from outside broke into is done again. If that keeps happening, the
        candidate is taken to be the cause.
        """
        for _ in range(REDOS):
            with contextlib.suppress(_DisturbedError):
                return self._undisturbed(source, request, cancelled)
        return self._handle(source, request, cancelled)

    def _undisturbed(
        self, source: Source, request: pool.Request, cancelled: Callable[[], bool]
    ) -> tuple[Any, float]:
        before = self._kills.count
        try:
            return self._handle(source, request, lambda: cancelled() or self._kills.count > before)
        finally:
            if self._kills.count > before:
                raise _DisturbedError

    def _handle(
        self, source: Source, request: pool.Request, cancelled: Callable[[], bool]
    ) -> tuple[Any, float]:
        if isinstance(request, pool.GateRequest):
            began = time.monotonic()
            return self._rule(source, request), time.monotonic() - began
        screen = Screen(self._workers, source, request, cancelled)
        try:
            return self._answer(screen, request), screen.worked_s
        finally:
            screen.release()

    def _answer(self, screen: Screen, request: pool.Request) -> object:
        match request:
            case pool.Open():
                return screen.file.survey
            case pool.Describe():
                return _describe(screen, request)
            case pool.Find():
                goal = screen.roots()[0]
                found = screen.ask("find", goal, query=request.query, count=request.count)
                return tuple(Lemma(**lemma) for lemma in found)
            case pool.Read():
                return _read(screen)
            case pool.Check():
                return _check(screen, request)
            case pool.Explore():
                return Search(screen, request).run()
            case pool.Shorten():
                try:
                    return shorten(screen, request.proof)
                except WorkerLostError:
                    return request.proof
            case pool.Falsify():
                return _falsify(screen)
            case pool.Split():
                return _steps(screen, request.sketch)
            case pool.Assemble():
                return patch(request.sketch, request.proofs, reflow=False).text
        raise TypeError(f"a checker cannot answer {type(request).__name__}")

    def _rule(self, source: Source, request: pool.GateRequest) -> object:
        self._gate.job, self._gate.memory_mb = request.job, request.memory_mb
        match request:
            case pool.Refute():
                return self._gate.refute(source, request.hole, request.counterexample)
            case pool.Settle():
                return self._gate.judge(source, request.proofs, request.trusted, request.policy)
        raise TypeError(f"the gate cannot answer {type(request).__name__}")
