"""What a checker does with each request. A plain class: the pool hosts it in an actor."""

import contextlib
import itertools
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from lean_pool.backend.gate import GATE_SECONDS, Gate
from lean_pool.backend.process import Kills, WorkerLostError
from lean_pool.backend.protocol import Backend
from lean_pool.backend.screen import Screen
from lean_pool.backends import backend_class
from lean_pool.checker import reading
from lean_pool.checker.sketches import accepted, salvaged, sketch_steps, what_works
from lean_pool.checker.tryouts import try_out
from lean_pool.checker.whole_proofs import verify_all
from lean_pool.project.sandbox import Sandbox
from lean_pool.repair.mender import Mender
from lean_pool.search.explore import Explorer, outline
from lean_pool.search.proof.tidy import tidied
from lean_pool.shortening.site import shortened
from lean_pool.text.layout import as_tactics
from lean_pool.text.patcher import patch
from messages import pool
from messages.lean import BackendName, Counterexample, Source, Verdict
from messages.pool import LeanError

REDOS = 3
SKETCHING_S = 2.0


def _check(screen: Screen, request: pool.Check) -> tuple[Verdict, ...]:
    known, screen.memory.verdicts = screen.memory.verdicts, {}
    keys = ((request.job, text) for text in request.candidates)
    verdicts = [known[key] for key in itertools.takewhile(known.__contains__, keys)]
    if not any(verdict.is_complete for verdict in verdicts):
        rest, limit = request.candidates[len(verdicts) :], request.heartbeats
        verdicts += screen.verdicts(rest, limit, first=request.first, detailed=request.detailed)
    if request.salvage and all(verdict.tag for verdict in verdicts):
        return tuple(salvaged(screen, verdict, request.heartbeats) for verdict in verdicts)
    return tuple(verdicts)


def _explore(screen: Screen, request: pool.Explore) -> pool.Exploration:
    explorer = Explorer(screen, request)
    found = explorer.run()
    is_last = request.is_last or screen.seconds_left <= 0
    if request.wants_sketch and is_last and not found.proof:
        with contextlib.suppress(LeanError), screen.overtime(SKETCHING_S):
            text = explorer.partial_proof()
            return found.model_copy(update={"sketch": text and accepted(screen, text)})
    return found


def _falsify(screen: Screen) -> Counterexample | None:
    with contextlib.suppress(LeanError):  # Values too large to compute with are no counterexample.
        found = map(screen.counterexample, range(len(screen.hole.goals)))
        return next(filter(None, found), None)
    return None


class _DisturbedError(Exception):
    pass


class Checker:
    def __init__(self) -> None:
        self._kills = Kills()
        self._backends: dict[BackendName, Backend] = {}
        self._gates: dict[tuple[BackendName, bool], Gate] = {}
        self.spare_cores = 0
        """Those that idle checkers lend to its search. Another thread sets it."""

    def _backend(self, source: Source) -> Backend:
        name = source.workspace.backend
        if name not in self._backends:
            self._backends[name] = backend_class(name)(self._kills)
        return self._backends[name]

    def _gate(self, source: Source, request: pool.Request) -> Gate:
        is_confined = isinstance(request, pool.FileRequest) and request.is_confined
        if (key := (source.workspace.backend, is_confined)) not in self._gates:
            sandbox = Sandbox.required(unsafe=False) if is_confined else None
            self._gates[key] = self._backend(source).gate(sandbox)
        gate = self._gates[key]
        gate.seconds = request.seconds if isinstance(request, pool.VerifyAll) else GATE_SECONDS
        gate.job, gate.memory_mb = request.job, request.memory_mb
        return gate

    def held(self) -> frozenset[str]:
        holders: list[Backend | Gate] = [*self._backends.values(), *self._gates.values()]
        return frozenset(key for holder in holders for key in holder.held())

    def close(self) -> None:
        for backend in self._backends.values():
            backend.close()
        for gate in self._gates.values():
            gate.close()

    def abandon(self, grace_s: float) -> None:
        """End Lean if it is still working after this long. Another thread calls this meanwhile."""
        self._kills.due_at = time.monotonic() + grace_s

    def expect_gate(self, source: Source, request: pool.Request) -> None:
        """The gate loads the file's imports while the screen does."""
        self._gate(source, request).expect(source)

    def _screen(
        self, source: Source, request: pool.Request, cancelled: Callable[[], bool]
    ) -> Screen:
        screen = self._backend(source).screen(source, request, cancelled)
        screen.spare_cores = lambda: self.spare_cores
        return screen

    def _mend(self, screen: Screen, request: pool.Mend) -> pool.Mended:
        source = screen.file.source

        def screen_for(inner: pool.Request) -> Screen:
            return self._screen(source, inner, lambda: screen.seconds_left <= 0)

        found = Mender(screen, request, screen_for).run()
        if not found.is_whole and found.text != request.proof:
            with contextlib.suppress(LeanError), screen.overtime(3 * SKETCHING_S):
                sketch = what_works(screen, found.text, screen_for)
                return found.model_copy(update={"sketch": sketch})
        return found

    def handle(
        self, source: Source, request: pool.Request, cancelled: Callable[[], bool] = lambda: False
    ) -> tuple[Any, float]:
        """The answer, and the seconds that it took beyond opening the file.

        Work that a kill from outside broke into is done again. If that keeps happening, the
        candidate is taken to be the cause.
        """
        # The pool asks again for just the file that was lost.
        for _ in range(0 if isinstance(request, pool.VerifyAll) else REDOS):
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
        if isinstance(request, pool.GateRequest | pool.FileRequest):
            began = time.monotonic()
            return self._rule(source, request, cancelled), time.monotonic() - began
        screen = self._screen(source, request, cancelled)
        try:
            return self._answer(screen, request), screen.worked_s
        finally:
            screen.release()

    def _answer(self, screen: Screen, request: pool.Request) -> object:
        match request:
            case pool.Open():
                return screen.file.survey
            case pool.Describe():
                return outline(screen, request)
            case pool.Find():
                return reading.lemmas(screen, request)
            case pool.Show():
                return screen.declaration(request.name)
            case pool.Read():
                return reading.surroundings(screen)
            case pool.TryOut():
                source, cancelled = screen.file.source, screen.is_cancelled
                return try_out(screen, request, partial(self._screen, source, cancelled=cancelled))
            case pool.Advance():
                return tuple(screen.advance(request.path, request.tactics))
            case pool.Check():
                return _check(screen, request)
            case pool.Explore():
                return _explore(screen, request)
            case pool.Mend():
                return self._mend(screen, request)
            case pool.HolesBehind():
                return frozenset(screen.holes_behind(as_tactics(request.broken)))
            case pool.Shorten():
                return shortened(
                    screen, request, partial(self._screen, cancelled=screen.is_cancelled)
                )
            case pool.Tidy():
                try:
                    return tidied(screen, request.proof, request.polished_beats)
                except WorkerLostError:
                    return request.proof
            case pool.Falsify():
                return _falsify(screen)
            case pool.Split():
                return sketch_steps(screen, request.sketch)
            case pool.Assemble():
                return patch(request.sketch, request.proofs, reflow=False).text
        raise TypeError(f"a checker cannot answer {type(request).__name__}")

    def _rule(self, source: Source, request: pool.Request, cancelled: Callable[[], bool]) -> object:
        gate = self._gate(source, request)
        match request:
            case pool.Refute():
                return gate.refute(source, request.hole, request.counterexample)
            case pool.Settle():
                return gate.judge(source, request.proofs, request.trusted, request.policy)
            case pool.OpenOriginal():
                return gate.open_original(source)
            case pool.VerifyAll():
                return verify_all(gate, source, request, cancelled)
        raise TypeError(f"the gate cannot answer {type(request).__name__}")
