"""The screen in a resident worker, which saves goals and runs tactics on them."""

import contextlib
import copy
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ParamSpec, get_args

from lean_pool.backend.goals import Goal, Outcome, Traced, Trial
from lean_pool.backend.memory import OpenFile
from lean_pool.backend.process import WorkerLostError
from lean_pool.backend.questions import (
    Choice,
    Evidence,
    EvidenceFor,
    Suggestion,
    SuggestionsFor,
    Work,
)
from lean_pool.backend.residents import Residents
from lean_pool.backend.screen import LIBRARY_SEARCH, WARM_UP, WARM_UP_S, Fact, Screen
from lean_pool.backend.terms import Arithmetic, Instance
from lean_pool.backend.traces import Measurement, StepError, Trace
from lean_pool.native import calls, traces
from lean_pool.native.calls import AnswerT
from lean_pool.native.imported import with_proof
from lean_pool.native.process import Reply, SharedLossError
from lean_pool.native.workers import Worker
from lean_pool.project.modules import source_folders
from lean_pool.text.blocks import Span
from lean_pool.text.lexer import words
from lean_pool.text.naming import as_named
from messages.lean import Counterexample, GoalFacts, Lemma, Precedent, Source, Tag
from messages.pool import Advanced, LeanError, Request, Survey

# How long after its own alarm a candidate may take to stop, before its worker is ended.
GRACE_S = 3.0
QUESTION_SECONDS = 300.0
# In thousands. A busy machine is well above this.
STEP_S, SLOWEST_BEATS_PER_SECOND = 3.0, 1000
# A tactic that ignores its limit is stopped by the clock, and charged so many times that limit.
OVERRUN = 2
# Heartbeats count allocations, and running tests allocates this much faster than tactics do.
TESTING_SPEED = 5
TESTING_METHODS = ("invariants", "lemmas", "witnesses")
# In thousands, the most that finding instances may take.
INSTANCES_BEATS = 10_000

ArgumentsT = ParamSpec("ArgumentsT")


def _again_alone(method: Callable[ArgumentsT, AnswerT]) -> Callable[ArgumentsT, AnswerT]:
    """The worker that replaces a lost one works on nothing ahead, so a second loss is its own."""

    @functools.wraps(method)
    def repeated(*arguments: ArgumentsT.args, **keywords: ArgumentsT.kwargs) -> AnswerT:
        with contextlib.suppress(SharedLossError):
            return method(*arguments, **keywords)
        return method(*arguments, **keywords)

    return repeated


class NativeScreen(Screen):
    known = frozenset(get_args(Fact))
    has_linters = True

    def __init__(
        self,
        workers: Residents[Worker],
        source: Source,
        request: Request,
        cancelled: Callable[[], bool],
    ) -> None:
        super().__init__(request, cancelled)
        self._workers, self._source = workers, source
        self._states: dict[Goal, int] = {}
        """The numbers under which the present worker has saved goals."""
        self._started_ahead: dict[Work, Reply] = {}
        self._root: Goal | None = None
        self.worker, self.file = self._open()

    def roots(self) -> list[Goal]:
        return [self._root] if self._root else super().roots()

    def at(self, goal: Goal, request: Request) -> Screen:
        inner = copy.copy(self)
        Screen.__init__(inner, request, lambda: self.seconds_left <= 0)
        inner._root, inner.spare_cores = goal, self.spare_cores
        return inner

    def _open(self) -> tuple[Worker, OpenFile]:
        self._states.clear()
        self._started_ahead.clear()
        with self.uncharged():
            worker = self._workers.serving(self._source, self.request.job)
            worker.memory_mb = self.request.memory_mb
            file = worker.open(self.request.place.source, self._source)
            for number, sketch in self.request.place.sketches:
                file = worker.open_sketch(file, number, sketch)
        return worker, file

    def _limits(self, heartbeats: int | None, seconds: float) -> dict[str, Any]:
        return {
            "heartbeats": heartbeats,
            "milliseconds": int(1000 * seconds),
            "allowNative": self.request.policy.allow_native,
            "banned": self.request.policy.ban,
            "recursion": self.may_recurse,
        }

    def _state(self, goal: Goal) -> calls.State:
        """How the worker knows a goal. One that it has not saved, or has lost, is made again."""
        if not self.worker.alive:
            self.worker, self.file = self._open()
        if goal not in self._states:
            if isinstance(goal.origin, int):
                return self.file.key, (self.request.place.hole, goal.origin)
            if isinstance(goal.origin, Traced):
                return self._traced_again(goal, goal.origin)
            parent, tactic, number = goal.origin
            with self.uncounted():
                again = self._run(parent, [tactic], None, keep=True)
            if not again or len(again[0].goals) <= number:
                raise WorkerLostError("a goal was lost with its worker")
            self._states[goal] = self._states[again[0].goals[number]]
        return self._states[goal]

    def _traced_again(self, goal: Goal, origin: Traced) -> int:
        with self.uncounted():
            step = self.trace(origin.parent, origin.proof, None, goes_on=True).steps.get(
                origin.step
            )
        if not (again := step and (step.after if origin.is_after else step.before)):
            raise WorkerLostError("a goal was lost with its worker")
        self._states[goal] = self._states[again]
        return self._states[goal]

    def _start(self, call: calls.Call[Any], work: Work | None = None) -> Reply:
        """`work` names the call, if it is of a kind that may have been started ahead."""
        if work and work in self._started_ahead:
            return self._started_ahead.pop(work)
        return self.worker.start(call)

    def _ask(self, call: calls.AtGoal[AnswerT]) -> AnswerT:
        return self.worker.call(call, max(self.seconds_left, 0) + GRACE_S)

    def _ask_library(self, call: calls.Call[AnswerT], work: Work | None = None) -> AnswerT:
        if not self.worker.is_indexed:
            with self.uncharged():
                self.worker.load_index(self.file)
        return call.answer(next(self.worker.follow(self._start(call, work), QUESTION_SECONDS)))

    def _outcome(self, goal: Goal, tactic: str, item: dict[str, Any], limit: int | None) -> Outcome:
        spent = min(item["heartbeats"], OVERRUN * limit) if limit else item["heartbeats"]
        self.heartbeats += spent
        if "tag" in item:
            at = {"line": item["line"], "column": item["column"]}
            return Outcome(tactic, item["tag"], item["message"], heartbeats=spent, **at)
        goals = []
        for number, fields in enumerate(item["goals"]):
            state = fields.pop("state", None)
            goals.append(Goal((goal, tactic, number), **fields))
            if state is not None:
                self._states[goals[-1]] = state
        # Lean breaks a long suggestion for a width that is not the file's.
        is_suggestion = not tactic.startswith(item["text"])
        return Outcome(
            re.sub(r",\n +", ", ", item["text"]) if is_suggestion else item["text"],
            goals=goals,
            entangled=item["entangled"],
            rests_on=tuple(item["rests_on"]),
            heartbeats=spent,
            warnings=tuple(item["warnings"]),
            cited=tuple(item["cited"]),
        )

    def _warm_up(self, state: calls.State) -> None:
        with self.uncharged():
            call = calls.Run(state, [WARM_UP], self._limits(0, WARM_UP_S), int(1000 * WARM_UP_S))
            self.worker.is_warm = bool(list(self.worker.stream(call, WARM_UP_S)))

    def _step_s(self, heartbeats: int) -> float:
        """Heartbeats do not stop every tactic, and one step must not use up a search's time."""
        return min(self.share_s(1), STEP_S + heartbeats / SLOWEST_BEATS_PER_SECOND)

    @property
    def _left_ms(self) -> int:
        return max(0, int(1000 * self.seconds_left))

    def _running(
        self, state: calls.State, tactics: Sequence[str], beats: int | None, seconds: float
    ) -> calls.Run:
        return calls.Run(state, tactics, self._limits(beats, seconds), self._left_ms)

    def _run(
        self,
        goal: Goal,
        tactics: Sequence[str],
        heartbeats: int | None,
        *,
        keep: bool = False,
        detailed: bool = False,
        first: bool = False,
        work: Trial | None = None,
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        while (rest := tactics[len(outcomes) :]) and self.seconds_left > 0:
            state = self._state(goal)
            if not self.worker.is_warm and any(map(LIBRARY_SEARCH.search, rest)):
                self._warm_up(state)
            seconds = self._step_s(work.heartbeats) if work else self.share_s(len(tactics))
            call = self._running(state, rest, heartbeats, seconds)
            call = replace(call, keep=keep, detailed=detailed, first=first)
            try:
                for item in self.worker.follow(self._start(call, work), seconds + GRACE_S):
                    if item:
                        outcomes.append(
                            self._outcome(goal, tactics[len(outcomes)], item, heartbeats)
                        )
                break
            except SharedLossError:
                raise
            except WorkerLostError as lost:
                if len(outcomes) < len(tactics):
                    tag: Tag = "timeout" if lost.timed_out else "crash"
                    outcomes.append(Outcome(tactics[len(outcomes)], tag, str(lost)))
        return outcomes

    def _call_for(self, work: Work) -> calls.Call[Any]:
        state = self._state(work.goal)
        match work:
            case EvidenceFor():
                return calls.Evidence(state, work.count)
            case SuggestionsFor():
                limits = work.heartbeats, self._left_ms
                return calls.Suggest(state, work.method, work.lemmas, work.hidden, *limits)
        call = self._running(state, [work.tactic], work.heartbeats, self._step_s(work.heartbeats))
        return replace(call, keep=work.keep)

    @contextlib.contextmanager
    def working_ahead(self, choose: Choice) -> Iterator[None]:
        worker = self.worker

        def use_spare_cores() -> None:
            while len(worker.running) <= self.spare_cores() and worker.alive:
                if not (work := choose(self._started_ahead)):
                    return
                self._started_ahead[work] = worker.start(self._call_for(work), background=True)

        worker.before_waiting = use_spare_cores
        try:
            yield
        finally:
            worker.before_waiting = None
            self._started_ahead.clear()
            worker.interrupt(GRACE_S)

    def run(
        self,
        goal: Goal,
        tactics: Sequence[str],
        heartbeats: int | None,
        *,
        detailed: bool = False,
        first: bool = False,
    ) -> list[Outcome]:
        return self._run(goal, tactics, heartbeats, detailed=detailed, first=first)

    @_again_alone
    def attempt(self, trials: Sequence[Trial]) -> dict[Trial, Outcome]:
        return {
            trial: outcome
            for trial in trials
            for outcome in self._run(
                trial.goal, [trial.tactic], trial.heartbeats, keep=trial.keep, work=trial
            )
        }

    def trace(self, goal: Goal, proof: str, heartbeats: int | None, *, goes_on: bool) -> Trace:
        state = self._state(goal)
        seconds = self._step_s(heartbeats) if heartbeats else self.share_s(1)
        call = traces.call(state, proof, self._limits(heartbeats, seconds), goes_on=goes_on)
        try:
            answer = self.worker.call(call, seconds + GRACE_S)
        except WorkerLostError as lost:
            return Trace([StepError(0, "timeout" if lost.timed_out else "crash", str(lost))])
        trace, states = traces.read(goal, proof, answer)
        self._states.update(states)
        self.heartbeats += answer["heartbeats"]
        return trace

    def advance(self, path: Sequence[str], tactics: Sequence[str]) -> list[Advanced]:
        found, seconds = list[Advanced](), self.request.seconds
        while (rest := tactics[len(found) :]) and not self.is_cancelled():
            state = self._state(Goal(0))
            if not self.worker.is_warm and any(map(LIBRARY_SEARCH.search, (*path, *rest))):
                self._warm_up(state)
            try:
                for reaching in (True, False):  # A path that runs again has a limit of its own.
                    call = calls.Advance(
                        state, path, () if reaching else rest, self._limits(None, seconds)
                    )
                    limit = seconds * (len(path) if reaching else 1) + GRACE_S
                    for item in filter(None, self.worker.stream(call, limit)):
                        found.append(Advanced(**item))
            except WorkerLostError as lost:
                found.append(
                    Advanced(tag="timeout" if lost.timed_out else "crash", message=str(lost))
                )
        return found[: len(tactics)]

    def measure(self, text: str, *, lint: bool) -> Measurement:
        return traces.measurement(text, self._ask(calls.Measure(self._state(Goal(0)), text, lint)))

    def warm(self, goal: Goal, tactics: Sequence[str]) -> None:
        self._states[goal] = self._ask(calls.Warm(self._state(goal), tactics, self._left_ms))

    def parses(self, tactics: Sequence[str]) -> list[str]:
        return self._ask(calls.Parses(self._state(Goal(0)), tactics))

    @_again_alone
    def key(self, goal: Goal) -> int:
        return self._ask(calls.Key(self._state(goal)))

    @_again_alone
    def facts(self, goal: Goal) -> GoalFacts:
        return self._ask_library(calls.Facts(self._state(goal)))

    def plain_facts(self, goal: Goal) -> GoalFacts:
        return self._ask(calls.PlainFacts(self._state(goal)))

    @_again_alone
    def evidence(self, goal: Goal, count: int) -> list[Evidence]:
        return self._ask_library(calls.Evidence(self._state(goal), count), EvidenceFor(goal, count))

    @_again_alone
    def lemmas(self, goal: Goal, names: Sequence[str], *, detailed: bool) -> list[Lemma]:
        return self._ask_library(calls.Lemmas(self._state(goal), names, detailed))

    def find(self, query: str, count: int) -> list[Lemma]:
        return self._ask_library(calls.Find(self._state(Goal(0)), query, as_named(query), count))

    def matching(self, query: str, count: int) -> list[Lemma]:
        return self._ask_library(calls.Matching(self._state(Goal(0)), query, count))

    def precedents(self, count: int) -> list[Precedent]:
        found = self._ask_library(calls.Precedents(self._state(self.roots()[0]), count))
        folders = source_folders(self._source.workspace)
        read = (each if each.proof else with_proof(each, folders) for each in found)
        return [each for each in read if each.proof]

    def definitions(self) -> list[str]:
        return self._ask(calls.Definitions(self._state(Goal(0))))

    def declaration(self, name: str) -> str | None:
        return self._ask(calls.Declaration(self._state(Goal(0)), name))

    @_again_alone
    def suggestions(self, wanted: SuggestionsFor) -> Sequence[Suggestion]:
        answer: calls.Counted[Suggestion] = self._ask_library(self._call_for(wanted), wanted)
        speed = TESTING_SPEED if wanted.method in TESTING_METHODS else 1
        self.heartbeats += answer.heartbeats // speed
        return answer.found

    @_again_alone
    def instances(
        self, goal: Goal, lemmas: Sequence[str], tactics: Sequence[str]
    ) -> Sequence[Instance]:
        call = calls.Instances(self._state(goal), lemmas, tactics, INSTANCES_BEATS, self._left_ms)
        answer = self._ask(call)
        self.heartbeats += answer.heartbeats
        return answer.found

    @_again_alone
    def arithmetic(self, goal: Goal) -> Arithmetic:
        return self._ask(calls.Arithmetic(self._state(goal)))

    def existing(self, names: Sequence[str]) -> list[str]:
        return self._ask(calls.Existing(self._state(Goal(0)), names))

    def relatives(self, name: str) -> list[str]:
        return self._ask(calls.Relatives(self._state(Goal(0)), name))

    def counterexample(self, number: int) -> Counterexample | None:
        limits = self._limits(20_000, max(self.seconds_left, 0))
        found = self._ask(calls.Counterexample(self._state(self.roots()[number]), limits))
        return Counterexample(goal=number, **found) if found else None

    @_again_alone
    def is_false(self, goal: Goal) -> bool:
        return self._ask(calls.IsFalse(self._state(goal)))

    def salvage(self, proof: str, heartbeats: int | None) -> str | None:
        limits = self._limits(heartbeats, max(self.seconds_left, 0) / 3)
        return self._ask(calls.Salvage(self._state(Goal(0)), proof, limits))

    def holes_behind(self, proof: str) -> set[str]:
        limits = self._limits(None, max(self.seconds_left, 0) / 3)
        call = calls.HolesBehind(self._state(Goal(0)), proof, words(proof), limits)
        return super().holes_behind(proof).union(self._ask(call))

    def warnings(self, goal: Goal, proof: str) -> set[Span]:
        limits = self._limits(None, max(self.seconds_left, 0))
        found = self._ask(calls.Warnings(self._state(goal), proof, limits))
        return {traces.span_in(proof.encode(), each) for each in found}

    def sketch_survey(self, sketch: str, seconds: float | None = None) -> Survey:
        self._state(Goal(0))  # A candidate may have cost the worker.
        return self.worker.open_sketch(self.file, self.request.place.hole, sketch, seconds).survey

    def version_survey(self, version: Source, last: int) -> Survey:
        return self.worker.open(version.digest(), version, self.file.key, last).survey

    def release(self) -> None:
        if self._states and self.worker.alive:
            try:
                self.worker.call(calls.Release(), QUESTION_SECONDS)
            except LeanError:
                self.worker.close()
