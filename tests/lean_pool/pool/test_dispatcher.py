import asyncio
import itertools

import pytest

from lean_pool.checker.actor import Served
from lean_pool.pool.dispatcher import Dispatcher
from lean_pool.pool.placement import Slot
from messages import pool
from messages.base import ActorLostError, ProofhiveError
from messages.lean import Place
from tests.local_runtime import settle

HOME, OTHER, LATE = (Slot(node, node) for node in ("home", "other", "late"))
PLACEMENTS = {1: [HOME], 2: [HOME, OTHER], 3: [HOME, LATE]}


class Checker:
    """Answers with its name once it is `free`, or raises its `fault`."""

    def __init__(self, name):
        self.name, self.fault, self.served, self.cancelled = name, None, [], 0
        self.free = asyncio.Event()
        self.free.set()

    async def serve(self, request, source):
        self.served.append(request.stage)
        try:
            await self.free.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        if self.fault:
            raise self.fault
        return Served(self.name, 0.0, frozenset({request.place.source}))


async def started(*slots, files="ab"):
    checkers = {slot.name: Checker(slot.name) for slot in (HOME, OTHER, LATE)}
    dispatcher = Dispatcher(checkers.get)
    await dispatcher.place(list(slots), 0)
    for file in files:
        await dispatcher.register("job", file, f"the text of {file}")
    return dispatcher, checkers


async def ask(dispatcher, file="a", stage=pool.DEEP):
    request = pool.Check(job="job", place=Place(source=file, hole=0), stage=stage, candidates=())
    return (await dispatcher.ask(request))[0]


@pytest.mark.parametrize("arrivals", list(itertools.permutations(PLACEMENTS)))
async def test_the_newest_placement_holds_in_whatever_order_they_arrive(arrivals):
    dispatcher, _ = await started()
    for number in arrivals:
        await dispatcher.place(PLACEMENTS[number], number)
    assert await asyncio.gather(ask(dispatcher), ask(dispatcher, "b")) == ["home", "late"]


async def test_a_request_waits_for_its_file_and_then_goes_to_the_checker_that_holds_it():
    dispatcher, _ = await started(HOME, OTHER, files="a")
    early = asyncio.create_task(ask(dispatcher, "b"))
    await settle()
    assert not early.done()
    await dispatcher.register("job", "b", "text")
    b, a = await asyncio.gather(early, ask(dispatcher))
    assert a != b
    for file, holder in zip("abba", (a, b, b, a), strict=True):
        await settle()
        assert await ask(dispatcher, file, pool.SHALLOW) == holder


async def test_cheap_requests_go_before_deep_ones_and_a_cancelled_one_frees_its_checker():
    dispatcher, checkers = await started(HOME)
    home = checkers["home"]
    home.free.clear()
    stages = (pool.DEEP, pool.POLISH, pool.DEEP, pool.QUICK)
    first, *others = [asyncio.create_task(ask(dispatcher, "a", stage)) for stage in stages]
    await settle()
    first.cancel()
    await settle()
    home.free.set()
    await asyncio.gather(*others)
    assert (home.served, home.cancelled) == ([pool.DEEP, pool.QUICK, pool.DEEP, pool.POLISH], 1)


@pytest.mark.parametrize(
    ("fault", "lacking"),
    [(ActorLostError("gone"), {}), (ProofhiveError("no Lean"), {"other": "no Lean"})],
)
async def test_the_work_of_a_lost_or_unfit_checker_goes_to_another(fault, lacking):
    dispatcher, checkers = await started(OTHER, HOME)
    checkers["other"].fault = fault
    assert [await ask(dispatcher), await ask(dispatcher, "b")] == ["home", "home"]
    assert (len(checkers["other"].served), await dispatcher.lacking("job")) == (1, lacking)


async def test_any_other_fault_of_a_checker_fails_only_its_request():
    dispatcher, checkers = await started(HOME)
    checkers["home"].fault = KeyError("x")
    with pytest.raises(pool.LeanError, match="a checker failed: 'x'"):
        await ask(dispatcher)
    checkers["home"].fault = None
    assert await ask(dispatcher) == "home"
