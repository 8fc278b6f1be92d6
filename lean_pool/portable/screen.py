"""The screen on plain `lean`. A goal is kept as the steps that lead to it, which run again."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from lean_pool.backend.goals import Goal, Outcome, Trial
from lean_pool.backend.process import WorkerLostError
from lean_pool.backend.questions import Evidence
from lean_pool.backend.screen import LIBRARY_SEARCH, WARM_UP, WARM_UP_S, Screen
from lean_pool.backend.self_test import KERNEL_DECIDE
from lean_pool.portable import batch, counterexample, salvage
from lean_pool.portable.batch import OUT_OF_HEARTBEATS, Entry, Reading
from lean_pool.portable.draft import PLAIN
from lean_pool.portable.goals import PrintedGoal
from lean_pool.portable.library import QUESTION_SECONDS, Library
from lean_pool.portable.session import Session
from lean_pool.portable.site import Site
from lean_pool.text import guard
from lean_pool.text.commands import DEFINING_SYNTAX
from lean_pool.text.lexer import WORD, is_closed, last_part, tokens, words
from messages.lean import Counterexample, GoalFacts, Lemma, Precedent, Source
from messages.pool import LeanError, Request, Survey

GRACE_S = 3.0
# Lean does not say how many heartbeats a tactic took, so they are reckoned from the clock.
BEATS_PER_SECOND = 4500
# A batch has one limit of heartbeats: its largest trial's, and these for the rest of its work.
BEATS_TO_REACH, BEATS_PER_TRIAL, BEATS_PER_STEP = 300, 60, 150
SALVAGE_ROUNDS, REWRITES = 16, 4


def _depth(goal: Goal) -> int:
    return 0 if isinstance(goal.origin, int) else 1 + _depth(goal.origin[0])


def _key(goal: PrintedGoal) -> int:
    text = repr((goal.variables, goal.target)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


class PortableScreen(Screen):
    def __init__(
        self, session: Session, source: Source, request: Request, cancelled: Callable[[], bool]
    ) -> None:
        super().__init__(request, cancelled)
        self._session = session
        self.batch_size = 16 if session.runner.is_resident else 48
        session.runner.memory_mb = request.memory_mb
        with self.uncharged():
            self._held = session.open(request.place.source, source)
            for number, sketch in request.place.sketches:
                self._held = session.open_sketch(self._held, number, sketch)
        self.file = self._held.file
        self._printed: dict[Goal, PrintedGoal] = {}
        self._beats_to_reach = BEATS_TO_REACH

    @cached_property
    def _site(self) -> Site:
        return Site(self._session, self._held, self.request.place.hole, self.uncharged)

    @cached_property
    def _library(self) -> Library:
        return Library(self._site)

    def _refusal(self, tactic: str, *, sketch: bool = False) -> Reading | None:
        """Why a tactic is not even run."""
        policy, named = self.request.policy, words(tactic)
        if reason := guard.objection(tactic, allow_native=policy.allow_native):
            return Reading("forbidden", reason)
        if not sketch and guard.admits(tactic):
            return Reading("sorry", "the proof uses `sorry`")
        if not is_closed(tactic) or not any(tokens(tactic)):
            return Reading("syntax", "it is empty, or leaves a bracket, string or comment open")
        for name in (name for name in policy.ban if name in named):
            return Reading("forbidden", f"`{name}` is banned")
        own = self.hole.declaration
        if not self.may_recurse and {own, last_part(own)}.intersection(named):
            return Reading("forbidden", "it cites the theorem that is being proved")
        return None

    def _limit(self, entries: Sequence[Entry]) -> int | None:
        limits = [entry.heartbeats for entry in entries]
        if None in limits:
            return None
        steps = sum(map(_depth, {entry.goal for entry in entries}))
        others = BEATS_PER_TRIAL * len(entries[1:]) + BEATS_PER_STEP * steps
        return self._beats_to_reach + max(filter(None, limits), default=0) + others

    def _warm_up(self, entries: Sequence[Entry]) -> None:
        session = self._session
        searches = any(LIBRARY_SEARCH.search(entry.tactic) for entry in entries)
        if searches and session.runner.is_resident and not session.is_warm:
            with self.uncharged():
                self._site.run([Entry(Goal(0), WARM_UP, None)], 0, WARM_UP_S)
            session.is_warm = True

    def _run_once(self, entries: Sequence[Entry], seconds: float) -> dict[Entry, Reading]:
        """Readings for some of the entries. With none, something has changed for the next try."""
        self._warm_up(entries)
        limit, root = self._limit(entries), batch.root_of(entries[0].goal)
        answer, block = self._site.run(entries, limit, seconds + GRACE_S)
        reached = batch.for_root(answer, block, root)
        readings: dict[Entry, Reading] = {}
        if reached:
            self._held.roots[self._site.number, root], own = reached
            for entry in entries:
                if reading := batch.read_entry(own, block, entry):
                    readings[entry] = reading
                    if OUT_OF_HEARTBEATS.search(reading.message):
                        break  # Those after it had none left.
        if readings:
            return readings
        ran_out = any(OUT_OF_HEARTBEATS.search(error.text) for error in answer.errors)
        if ran_out and limit and self._beats_to_reach < 200_000:
            self._beats_to_reach *= 5
            return {}
        if not reached and (culprit := batch.syntax_error(answer, block)):
            return dict([culprit])
        if not reached and self._site.keep_proofs():
            return {}
        why = next((error.text for error in answer.errors), "Lean did not get to it")
        lost = [entry for entry in entries if entry.goal is entries[0].goal or not reached]
        return dict.fromkeys(lost, Reading("error", why))

    def _readings(
        self, entries: Sequence[Entry], seconds: float
    ) -> Iterator[tuple[Entry, Reading]]:
        """As far as there is time. A batch that hangs or crashes Lean is tried again in halves."""
        waiting = list(entries)
        while waiting and self.seconds_left > 0:
            began = self.worked_s
            try:
                readings = self._run_once(waiting, min(seconds, max(self.seconds_left, 0.05)))
            except WorkerLostError as lost:
                if len(waiting) == 1:
                    yield waiting[0], Reading("timeout" if lost.timed_out else "crash", str(lost))
                    return
                yield from self._readings(waiting[: len(waiting) // 2], seconds)
                yield from self._readings(waiting[len(waiting) // 2 :], seconds)
                return
            finally:
                self.heartbeats += int(BEATS_PER_SECOND * (self.worked_s - began))
            yield from readings.items()
            waiting = [entry for entry in waiting if entry not in readings]

    def _outcome(self, entry: Entry, reading: Reading, rewrites: int = REWRITES) -> Outcome:
        tactic = entry.tactic
        if reading.tag:
            ran_out = OUT_OF_HEARTBEATS.search(reading.message)
            spent = (entry.heartbeats or 0) if ran_out else BEATS_PER_TRIAL
            column = reading.offset - tactic.rfind("\n", 0, reading.offset) - 1
            line = tactic.count("\n", 0, reading.offset) + 1
            return Outcome(
                tactic, reading.tag, reading.message, column, heartbeats=spent, line=line
            )
        if better := batch.with_suggestion(tactic, reading):
            again = replace(entry, tactic=better)
            for _, found in self._all_readings([again], self.share_s(1)) if rewrites else ():
                return self._outcome(again, found, rewrites - 1)
            return Outcome(tactic, "timeout", "what its `?` tactic found could not be checked")
        goals = []
        for number, printed in enumerate(reading.goals):
            size = len(printed.target.split()) // 2
            goals.append(Goal((entry.goal, tactic, number), _key(printed), size, printed.text))
            self._printed[goals[-1]] = printed
        return Outcome(
            tactic[: list(tokens(tactic))[-1].stop],
            goals=goals,
            entangled=any(re.search(r"(?<![\w?'])\?\w", goal.text) for goal in reading.goals),
            rests_on=self._library.rests_on(tactic, self._print(entry.goal)),
            heartbeats=BEATS_PER_TRIAL,
        )

    def _all_readings(
        self, entries: Sequence[Entry], seconds: float
    ) -> Iterator[tuple[Entry, Reading]]:
        refusals = {entry: self._refusal(entry.tactic) for entry in entries}
        yield from ((entry, refusal) for entry, refusal in refusals.items() if refusal)
        yield from self._readings([entry for entry in entries if not refusals[entry]], seconds)

    def run(
        self,
        goal: Goal,
        tactics: Sequence[str],
        heartbeats: int | None,
        *,
        detailed: bool = False,
        first: bool = False,
    ) -> list[Outcome]:
        """With the file's own limit, each is run alone and so gets the whole of it."""
        entries = [Entry(goal, tactic, heartbeats, worded=detailed) for tactic in tactics]
        size = self.batch_size if heartbeats else 1
        outcomes: list[Outcome] = []
        for start in range(0, len(entries), size):
            part = entries[start : start + size]
            readings = dict(self._all_readings(part, self.share_s(len(tactics))))
            for entry in part:
                if entry not in readings:
                    return outcomes
                outcomes.append(self._outcome(entry, readings[entry]))
                if first and outcomes[-1].closed and not outcomes[-1].rests_on:
                    return outcomes
        return outcomes

    def attempt(self, trials: Sequence[Trial]) -> dict[Trial, Outcome]:
        """`grind` goes last on its goal, since it is the likeliest to use up the heartbeats."""
        goals = list(dict.fromkeys(trial.goal for trial in trials))
        ordered = sorted(trials, key=lambda t: (goals.index(t.goal), "grind" in t.tactic))
        entries = {Entry(t.goal, t.tactic, t.heartbeats, PLAIN, t.needs_column): t for t in ordered}
        readings = list(self._all_readings(list(entries), self.share_s(2)))
        return {entries[entry]: self._outcome(entry, reading) for entry, reading in readings}

    def _print(self, goal: Goal) -> PrintedGoal:
        """As it is printed under PLAIN."""
        if not isinstance(goal.origin, int):
            return self._printed[goal]
        place = self._site.number, goal.origin
        while place not in self._held.roots:
            readings = self._run_once([Entry(goal, "skip", None)], QUESTION_SECONDS)
            if readings and place not in self._held.roots:
                raise LeanError(next(iter(readings.values())).message)
        return self._held.roots[place]

    def parses(self, tactics: Sequence[str]) -> list[str]:
        syntax = sum(command.keyword in DEFINING_SYNTAX for command in self._site.commands_above)
        known = self._held.parses
        if missing := [tactic for tactic in tactics if (syntax, tactic) not in known]:
            uses = [f"example : True := by first | exact True.intro | ({t})" for t in missing]
            answer, spans = self._site.ask(uses, QUESTION_SECONDS)
            for tactic, span in zip(missing, spans, strict=True):
                errors = [each for each in answer.within(span) if each.is_error]
                known[syntax, tactic] = answer.complete and not errors
        return [tactic for tactic in tactics if known[syntax, tactic]]

    def key(self, goal: Goal) -> int:
        return _key(self._print(goal))

    def facts(self, goal: Goal) -> GoalFacts:
        return self._library.reader(self._print(goal)).facts()

    def evidence(self, goal: Goal, count: int) -> list[Evidence]:
        return self._library.evidence(self._print(goal), count)

    def lemmas(self, goal: Goal, names: Sequence[str], *, detailed: bool) -> list[Lemma]:
        return self._library.lemmas(names, detailed=detailed)

    def find(self, query: str, count: int) -> list[Lemma]:
        return self._library.find(query, count)

    def precedents(self, count: int) -> list[Precedent]:
        return self._library.precedents(self._print(Goal(0)), count)

    def definitions(self) -> list[str]:
        return self._library.definitions()

    def declaration(self, name: str) -> str | None:
        if not re.fullmatch(WORD, name):
            return None
        answer, spans = self._site.ask([f"#check {name}", f"#print {name}"], self.share_s(1))
        signature, whole = map(answer.printed, spans)
        return (
            signature if re.match(r"(?s)(@\[.*?\]\s*)?(\w+ )?theorem ", whole) else whole
        ) or None

    def counterexample(self, number: int) -> Counterexample | None:
        entry = Entry(Goal(number), "intros", None, (*PLAIN, *counterexample.REREADABLE))
        plain = replace(entry, options=PLAIN)
        readings = dict(self._readings([entry, plain], self.share_s(2)))
        if not all(each in readings and readings[each].goals for each in (entry, plain)):
            return None
        reader = self._library.reader(readings[plain].goals[0])
        decide = "decide" if KERNEL_DECIDE in self.file.source.workspace.lacks else KERNEL_DECIDE
        if not (test := counterexample.make_test(number, readings[entry].goals[0], reader, decide)):
            return None
        limits, seconds = ("maxHeartbeats 4000", "maxRecDepth 4000"), self.share_s(2) + GRACE_S
        answer, (span,) = self._site.ask([test.command], seconds, limits)
        if not (numbers := re.fullmatch(r"(?:Option\.)?some \[([\d,\s]*)\]", answer.printed(span))):
            return None
        found = test.found([int(n) for n in re.findall(r"\d+", numbers[1])])
        answer, (span,) = self._site.ask([counterexample.refutation("refuted", found)], seconds)
        is_proved = answer.complete and not any(each.is_error for each in answer.within(span))
        return found if is_proved else None

    def salvage(self, proof: str, heartbeats: int | None) -> str | None:
        sketch: str | None = proof
        for _ in range(SALVAGE_ROUNDS):
            if not sketch or self._refusal(sketch, sketch=True):
                return None
            entry = Entry(Goal(0), sketch, heartbeats, worded=True)
            if not (reading := dict(self._readings([entry], self.share_s(2))).get(entry)):
                return None
            if not reading.tag:
                count = len(reading.goals)
                return sketch + ("\nsorry" if count == 1 else "\n· sorry" * count)
            unfinished = reading.tag == "unsolved_goals"
            sketch = salvage.with_hole(sketch, reading.offset, unfinished=unfinished)
        return None

    def sketch_survey(self, sketch: str, seconds: float | None = None) -> Survey:
        with self.uncharged():
            return self._session.open_sketch(
                self._held, self._site.number, sketch, seconds
            ).file.survey
