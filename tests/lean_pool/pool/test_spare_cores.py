"""Idle checkers lend their cores to the searches on their node."""

import asyncio
import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from lean_pool.checker.actor import CheckerActor
from lean_pool.pool.dispatcher import Dispatcher
from lean_pool.pool.placement import Slot
from lean_pool.pool.tickets import MAX_SPARE_CORES, CheckerState, spare_cores
from lean_pool.search.engine.lookahead import Lookahead
from messages import pool
from messages.lean import Place
from tests.local_runtime import settle

TEXT = """def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def place (a : Nat) : List Nat → List Nat
  | [] => [a]
  | x :: xs => if a ≤ x then a :: x :: xs else x :: place a xs
def sort : List Nat → List Nat
  | [] => []
  | x :: xs => place x (sort xs)
example (xs : List Nat) : total (sort xs) = total xs := by
  sorry
"""


@pytest.fixture
def checkers(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    made = {name: CheckerActor() for name in ("first", "second", "third")}
    yield made
    for actor in made.values():
        actor.lane.checker.close()


@pytest.fixture
def chosen(monkeypatch):
    """The work that searches have given to spare cores."""
    works, choose = [], Lookahead.choose

    def noting(*arguments):
        works.append(choose(*arguments))
        return works[-1]

    monkeypatch.setattr(Lookahead, "choose", noting)
    return works


async def search(checkers, names, file):
    dispatcher, place = Dispatcher(checkers.get), Place(source=file.digest(), hole=0)
    await dispatcher.place([Slot(name, "node") for name in names])
    await dispatcher.register("job", place.source, file, Path())
    request = pool.Explore(job="job", place=place, stage=pool.DEEP, heartbeats=60_000, seconds=300)
    found, _ = await dispatcher.ask(request)
    await settle()
    return found


async def test_an_idle_checker_lends_its_core_and_the_proof_is_the_same(checkers, chosen, source):
    alone = await search(checkers, ["first"], source(TEXT))
    assert alone.proof and not chosen
    shared = await search(checkers, ["second", "third"], source(TEXT))
    assert shared.proof == alone.proof
    assert len(set(chosen)) > 3
    assert not checkers["third"].lane.checker.held()
    assert checkers["second"].lane.checker.spare_cores == 0


def test_a_search_borrows_no_more_cores_than_the_machine_has(checkers):
    asyncio.run(checkers["first"].borrow_cores(3))
    assert checkers["first"].lane.checker.spare_cores == 1


@pytest.mark.parametrize("seed", range(30))
def test_each_idle_core_goes_to_one_search_of_its_own_node(seed):
    here, chance = {"job": "", "place": Place(source="", hole=0)}, random.Random(seed)
    requests = {"search": [pool.Explore(**here, heartbeats=1)], "open": [pool.Open(**here)]}
    jobs = [(chance.choice("ab"), chance.choice(["idle", "idle", *requests])) for _ in range(12)]
    states = [CheckerState("", node) for node, _ in jobs]
    for state, (_, job) in zip(states, jobs, strict=True):
        state.tickets = [SimpleNamespace(request=request) for request in requests.get(job, ())]
    counts = list(zip(jobs, spare_cores(states), strict=True))
    assert all(count == 0 for (_, job), count in counts if job != "search")
    for node in "ab":
        lent = [count for job, count in counts if job == (node, "search")]
        assert sum(lent) == min(jobs.count((node, "idle")), MAX_SPARE_CORES * len(lent))
        assert max(lent, default=0) - min(lent, default=0) <= 1
