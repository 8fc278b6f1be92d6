import asyncio
import contextlib
import math

import pytest

from lean_pool.backend.process import RequestCancelledError
from lean_pool.checker.actor import CheckerActor
from lean_pool.checker.checker import Checker
from messages import pool
from messages.lean import Place


async def test_it_asks_for_a_source_once_and_a_cancelled_request_that_waits_is_never_run(source):
    actor, text = CheckerActor(), source("theorem t : 1 + 1 = 2 := sorry\n")
    here = {"job": "j", "place": Place(source=text.digest(), hole=0)}
    check = pool.Check(**here, candidates=("rfl",))
    other = source("theorem u : True := sorry\n")
    opening = pool.Open(job="j", place=Place(source=other.digest(), hole=0))
    with contextlib.closing(actor.lane.checker):
        assert await actor.serve(check, None) is None
        first = asyncio.create_task(actor.serve(check, text))
        waiting = asyncio.create_task(actor.serve(opening, other))
        await asyncio.sleep(0)
        waiting.cancel()
        assert (await first).held == {text.digest()}
        again = await actor.serve(check, None)
        assert ([verdict.tag for verdict in again.answer], again.held) == ([None], {text.digest()})


def test_a_cancelled_pass_of_the_gate_is_not_searched_for_a_proof_to_blame(any_source):
    text = any_source("theorem t : 1 = 1 := sorry\ntheorem u : 2 = 2 := sorry\n")
    here = {"job": "j", "place": Place(source=text.digest(), hole=0)}
    with contextlib.closing(Checker()) as checker:
        holes = checker.handle(text, pool.Open(**here))[0].holes
        settle = pool.Settle(**here, proofs=dict.fromkeys(holes, "rfl"), trusted=frozenset())
        checker.abandon(0)
        with pytest.raises(RequestCancelledError):
            checker.handle(text, settle)
        checker.abandon(math.inf)
        assert [ruling.fault for ruling in checker.handle(text, settle)[0].values()] == [None, None]
