"""How idle checkers speed up one search: they run its next trials before it gets to them.

The search takes the same steps in the same order as it would alone, and is charged the same
heartbeats. It only finds many of their outcomes ready.
"""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lean_pool.backend.screen import Goal, Outcome, Screen, Trial
from messages.pool import Explore, LeanError, Request

# A helper cannot be interrupted, so it is given nothing that takes longer than this.
MAX_HEARTBEATS = 40_000
# A trial that is expected to take less is not worth the trip to a helper.
MIN_HEARTBEATS = 60
# Trials further down the queue are rarely reached.
REACH = 60
# With no outcome after this long, a helper is taken to be lost.
PATIENCE_S = 8.0


class Route(NamedTuple):
    """How to make a goal in another process."""

    root: int
    steps: tuple[tuple[str, int], ...] = ()
    """Each tactic, and which of the goals that it leaves comes next."""


class SharedTrial(NamedTuple):
    route: Route
    tactic: str
    heartbeats: int
    keep: bool


Report = tuple[SharedTrial, Outcome | None]
"""None if it was not run. The origin of each goal that it left is its number under the tactic."""


class Help(Request):
    """Run a trial for another checker's search. One with no trial only opens the file."""

    search: Explore
    trial: SharedTrial | None = None


def _route(goal: Goal) -> Route:
    if isinstance(goal.origin, int):
        return Route(goal.origin)
    parent, tactic, number = goal.origin
    root, steps = _route(parent)
    return Route(root, (*steps, (tactic, number)))


def _run(screen: Screen, trial: Trial) -> Outcome | None:
    """Without charge. A failure that the clock or a crash caused says nothing of the trial."""
    with contextlib.suppress(LeanError), screen.uncounted():
        outcome = screen.attempt([trial]).get(trial)
        is_cut = outcome and outcome.tag == "timeout" and outcome.heartbeats < trial.heartbeats
        return None if is_cut or (outcome and outcome.tag == "crash") else outcome
    return None


def _tactic_name(trial: Trial) -> str:
    return trial.tactic.split()[0]


class Lookahead:
    """The search's side. `exchange` is called from another thread than the search's own."""

    def __init__(self, screen: Screen, upcoming: Callable[[], Iterator[Trial]]) -> None:
        self._screen, self._upcoming = screen, upcoming
        self._changed = threading.Condition()
        self._taken: set[Trial] = set()
        self._shared: dict[SharedTrial, Trial] = {}
        self._ready: dict[Trial, Outcome] = {}
        self._usual: dict[str, float] = {}
        """By the name of a tactic, the share of its limit that it has lately used."""

    def expected(self, trial: Trial) -> int:
        """The heartbeats that a trial took, or will probably take."""
        if outcome := self._ready.get(trial):
            return outcome.heartbeats
        return int(self._usual.get(_tactic_name(trial), 0.0) * trial.heartbeats)

    def _take(self, least: int) -> Trial | None:
        for trial in itertools.islice(self._upcoming(), REACH):
            is_free = trial not in self._taken and trial.heartbeats <= MAX_HEARTBEATS
            if is_free and self.expected(trial) >= least:
                self._taken.add(trial)
                return trial
        return None

    def exchange(self, report: Report | None, *, wants_more: bool) -> SharedTrial | None:
        """Take a helper's outcome, and give it its next trial."""
        with self._changed:
            if report and (trial := self._shared.pop(report[0], None)) and (outcome := report[1]):
                goals = [
                    replace(goal, origin=(trial.goal, trial.tactic, number))
                    for number, goal in enumerate(outcome.goals)
                ]
                self._ready[trial] = replace(outcome, goals=goals)
            self._changed.notify()
            if not (wants_more and (trial := self._take(MIN_HEARTBEATS) or self._take(0))):
                return None
            shared = SharedTrial(_route(trial.goal), trial.tactic, trial.heartbeats, trial.keep)
            self._shared[shared] = trial
            return shared

    def _await(self, trial: Trial) -> None:
        """While a helper runs the trial that is due, run those that come after it."""
        deadline = time.monotonic() + min(PATIENCE_S, self._screen.seconds_left)
        while True:
            with self._changed:
                self._taken.add(trial)
                if trial not in self._shared.values() or time.monotonic() > deadline:
                    return
                if not (later := self._take(0)):
                    self._changed.wait(deadline - time.monotonic())
            if later and (outcome := _run(self._screen, later)):
                self._ready[later] = outcome

    def attempt(self, trials: Sequence[Trial]) -> dict[Trial, Outcome]:
        """As `Screen.attempt`."""
        for trial in trials:
            self._await(trial)
        ready = {trial: self._ready.pop(trial) for trial in trials if trial in self._ready}
        self._screen.heartbeats += sum(outcome.heartbeats for outcome in ready.values())
        outcomes = ready | self._screen.attempt([trial for trial in trials if trial not in ready])
        for trial, outcome in outcomes.items():
            share, name = outcome.heartbeats / trial.heartbeats, _tactic_name(trial)
            self._usual[name] = (2 * self._usual.get(name, share) + share) / 3
        return outcomes


class Helper:
    """The idle checker's side. It keeps the goals that it has made, from one trial to the next."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self._goals: dict[Route, Goal] = {}

    def _goal(self, route: Route) -> Goal:
        if route not in self._goals:
            root, steps = route
            self._goals[route] = Goal(
                (self._goal(Route(root, steps[:-1])), *steps[-1]) if steps else root
            )
        return self._goals[route]

    def run(self, shared: SharedTrial) -> Outcome | None:
        route, tactic, heartbeats, keep = shared
        outcome = _run(self.screen, Trial(self._goal(route), tactic, heartbeats, keep))
        if not outcome:
            return None
        for number, goal in enumerate(outcome.goals):
            self._goals[Route(route.root, (*route.steps, (tactic, number)))] = goal
        return replace(outcome, goals=[replace(g, origin=n) for n, g in enumerate(outcome.goals)])
