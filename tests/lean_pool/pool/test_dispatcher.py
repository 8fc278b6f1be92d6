import asyncio
from pathlib import Path

import pytest

from lean_pool.checker.actor import Served
from lean_pool.pool.dispatcher import Dispatcher
from lean_pool.pool.placement import Slot
from messages import pool
from messages.base import ActorLostError, ProofhiveError
from messages.lean import BrokenProof, Fix, Place
from tests.local_runtime import settle

HOME, OTHER, LATE = (Slot(node, node) for node in ("home", "other", "late"))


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

    async def serve_spare(self, request, source):
        return Served("spare", 0.0, frozenset({request.place.source}))


async def started(*slots, files="ab", folder=Path()):
    checkers = {slot.name: Checker(slot.name) for slot in (HOME, OTHER, LATE)}
    dispatcher = Dispatcher(checkers.get)
    await dispatcher.place(list(slots))
    for file in files:
        await dispatcher.register("job", file, f"the text of {file}", folder)
    return dispatcher, checkers


async def ask(dispatcher, file="a", stage=pool.DEEP, job="job"):
    request = pool.Check(job=job, place=Place(source=file, hole=0), stage=stage, candidates=())
    return (await dispatcher.ask(request))[0]


async def test_a_request_waits_for_its_file_and_then_goes_to_the_checker_that_holds_it():
    dispatcher, _ = await started(HOME, OTHER, files="a")
    early = asyncio.create_task(ask(dispatcher, "b"))
    await settle()
    assert not early.done()
    await dispatcher.register("job", "b", "text", Path())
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


async def test_any_other_fault_of_a_checker_fails_only_its_request(tmp_path):
    dispatcher, checkers = await started(HOME, folder=tmp_path)
    checkers["home"].fault = KeyError("x")
    with pytest.raises(pool.LeanError, match=f"a checker failed: 'x' .*{tmp_path}/faults.log"):
        await ask(dispatcher)
    assert "raise self.fault" in (tmp_path / "faults.log").read_text()
    checkers["home"].fault = None
    assert await ask(dispatcher) == "home"


async def test_a_request_that_ends_every_checker_is_given_up():
    dispatcher, checkers = await started(HOME, OTHER, LATE)
    for checker in checkers.values():
        checker.fault = ActorLostError("gone")
    with pytest.raises(pool.LeanError, match="3 checkers ended"):
        await ask(dispatcher)


async def test_another_jobs_cheap_request_passes_a_long_one_and_its_deep_one_is_told_why_it_waits(
    monkeypatch,
):
    monkeypatch.setattr("lean_pool.pool.dispatcher.PATIENCE_S", 0)
    dispatcher, checkers = await started(HOME)
    await dispatcher.register("second", "c", "text", Path())
    checkers["home"].free.clear()
    backlog = [asyncio.create_task(ask(dispatcher, "a", pool.QUICK)) for _ in range(3)]
    await settle()
    assert await ask(dispatcher, "c", pool.QUICK, "second") == "spare"
    deep = asyncio.create_task(ask(dispatcher, "c", pool.DEEP, "second"))
    await settle()
    assert await dispatcher.delays("second") == [
        "Waiting for a checker: other jobs are using them all."
    ]
    checkers["home"].free.set()
    await asyncio.gather(deep, *backlog)
    assert checkers["home"].served == [pool.QUICK, pool.DEEP, pool.QUICK, pool.QUICK]


async def test_a_node_that_one_job_cannot_use_still_serves_the_others():
    dispatcher, checkers = await started(OTHER)
    await dispatcher.register("second", "c", "text", Path())
    checkers["other"].fault = ProofhiveError("no Lean")
    for file in "ab":
        with pytest.raises(pool.LeanError, match="no node can check it: no Lean"):
            await ask(dispatcher, file)
    checkers["other"].fault = None
    assert await ask(dispatcher, "c", job="second") == "other"
    assert await dispatcher.lacking("second") == {}


async def test_a_fix_that_mended_a_proof_goes_to_the_jobs_waiting_repairs_that_it_bears_on():
    async def serve(request, source):
        given.append(request.fixes)
        return Served(pool.Mended(text="", is_whole=True, fixes=(fix,)), 0.0, frozenset())

    def mend(text, job="job"):
        broken = BrokenProof(line=1, column=0, text=text, is_term=False, error="", error_line=1)
        place = Place(source="a", hole=0)
        return dispatcher.ask(pool.Mend(job=job, place=place, stage=pool.DEEP, broken=broken))

    fix, given = Fix(old="N.gone", new="N.new"), []
    dispatcher, checkers = await started(HOME)
    await dispatcher.register("other", "a", "text", Path())
    checkers["home"].serve = serve
    await asyncio.gather(mend("rw [gone]"), mend("exact h.gone"), mend("simp"))
    await mend("rw [gone]", "other")
    assert given == [(), (fix,), (), ()]
