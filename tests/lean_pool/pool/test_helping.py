"""A pool of real checkers, in which one is idle while the other searches."""

import asyncio
from pathlib import Path

import pytest

from lean_pool.checker.actor import CheckerActor
from lean_pool.pool.dispatcher import Dispatcher
from lean_pool.pool.placement import Slot
from lean_pool.search.lookahead import Help
from messages import pool
from messages.base import ActorLostError
from messages.lean import Place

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


class Counting(CheckerActor):
    """Counts the trials that it is given as a helper, and is lost at the `last`."""

    trials, last = 0, None

    async def serve(self, request, source):
        if isinstance(request, Help) and request.trial:
            self.trials += 1
            if self.trials == self.last:
                raise ActorLostError("gone")
        return await super().serve(request, source)


@pytest.fixture(scope="module")
def checkers():
    made = {"searcher": Counting(), "helper": Counting()}
    yield made
    for actor in made.values():
        actor.lane.checker.close()


async def search(checkers, names, file):
    dispatcher, place = Dispatcher(checkers.get), Place(source=file.digest(), hole=0)
    await dispatcher.place([Slot(name, "node") for name in names])
    await dispatcher.register("job", place.source, file, Path())
    request = pool.Explore(job="job", place=place, stage=pool.DEEP, heartbeats=60_000, seconds=300)
    for name in names:
        await checkers[name].serve(pool.Describe(job="job", place=place, count=0), file)
    found, _ = await dispatcher.ask(request)
    opening = pool.Open(job="job", place=place, stage=pool.DEEP)
    surveys = await asyncio.gather(*(dispatcher.ask(opening) for _ in names))
    assert all(len(survey.holes) == 1 for survey, _ in surveys)
    return found


@pytest.mark.parametrize("last", [None, 3], ids=["to the end", "until it is lost"])
async def test_an_idle_checker_helps_and_the_proof_is_the_same(checkers, source, last):
    helper = checkers["helper"]
    helper.trials, helper.last = 0, last
    alone = await search(checkers, ["searcher"], source(f"{TEXT}-- alone, {last}"))
    assert alone.proof and helper.trials == 0
    helped = await search(checkers, ["searcher", "helper"], source(f"{TEXT}-- helped, {last}"))
    assert helped.proof == alone.proof
    assert helper.trials == last if last else helper.trials > 3
