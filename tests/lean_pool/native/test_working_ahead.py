"""The worker runs expected work on spare cores, and that changes no outcome."""

import contextlib
import os
import signal

import pytest

from lean_pool.backend.goals import Trial
from lean_pool.backend.process import Kills
from lean_pool.backend.questions import EvidenceFor
from lean_pool.native.backend import Native
from messages import pool
from messages.lean import Place

TEXT = "example (xs ys : List Nat) : (xs ++ ys).length = ys.length + xs.length := by\n  sorry\n"
ENDLESS = "repeat' (symm; symm)"


@pytest.fixture
def screen(source):
    file = source(TEXT)
    place = Place(source=file.digest(), hole=0)
    request = pool.Explore(job="", place=place, heartbeats=1, seconds=300)
    with contextlib.closing(Native(Kills())) as backend:
        screen = backend.screen(file, request, lambda: False)
        screen.facts(screen.roots()[0])
        screen.spare_cores = lambda: 1
        yield screen


def in_turn(*works):
    left = list(works)
    return lambda _: left.pop(0) if left else None


def run(screen, trial):
    return screen.attempt([trial])[trial]


def test_work_that_ran_ahead_is_charged_when_it_is_asked_for_and_its_goals_can_be_used(screen):
    (goal,) = screen.roots()
    first, ahead = Trial(goal, "rfl", 500, False), Trial(goal, "simp", 5000, True)
    lemmas, sent = screen.evidence(goal, 5), []
    with screen.working_ahead(in_turn(ahead, EvidenceFor(goal, 5))):
        failure = run(screen, first)
        assert screen.heartbeats == failure.heartbeats
        start = screen.worker.start
        screen.worker.start = lambda call, **how: sent.append(call) or start(call, **how)
        simplified = run(screen, ahead)
        assert not [call for call in sent if getattr(call, "tactics", None) == ["simp"]]
        assert screen.heartbeats == failure.heartbeats + simplified.heartbeats
        assert screen.evidence(goal, 5) == lemmas
        assert run(screen, Trial(simplified.goals[0], "omega", 5000, False)).closed


@pytest.mark.parametrize(
    ("tactic", "survives"), [(ENDLESS, True), ("sleep 600000", False)], ids=["stops", "is deaf"]
)
def test_work_that_is_never_asked_for_does_not_outlive_the_search(screen, tactic, survives):
    (goal,) = screen.roots()
    worker = screen.worker
    with screen.working_ahead(in_turn(Trial(goal, tactic, 0, False))):
        assert run(screen, Trial(goal, "rfl", 500, False)).tag == "error"
        assert worker.running
    assert not worker.running
    assert worker.alive == survives
    assert run(screen, Trial(goal, "grind", 5000, False)).closed


def test_a_crash_while_several_trials_run_fails_none_of_them(screen):
    (goal,) = screen.roots()
    worker, ahead = screen.worker, Trial(goal, "sleep 500; simp; omega", 5000, False)

    def crashing(started):
        if not started:
            return ahead
        os.kill(worker._child.pid, signal.SIGABRT)
        return None

    screen.spare_cores = lambda: 2
    with screen.working_ahead(crashing):
        assert run(screen, Trial(goal, "sleep 500; grind", 5000, False)).closed
        assert run(screen, ahead).closed
    assert screen.worker is not worker
