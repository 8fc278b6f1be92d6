import asyncio
import itertools

import pytest

from lean_pool.dispatcher import Dispatcher
from lean_pool.seating import Berth

HOME, OTHER, LATE = (Berth(f"checker.{node}.0", node) for node in ("home", "other", "late"))
SEATINGS = {1: [HOME], 2: [HOME, OTHER], 3: [HOME, LATE]}


@pytest.mark.parametrize("arrivals", list(itertools.permutations(SEATINGS)))
def test_the_newest_seating_holds_in_whatever_order_they_arrive(arrivals):
    dispatcher = Dispatcher(call=None)
    for number in arrivals:
        asyncio.run(dispatcher.seat(SEATINGS[number], number))
    assert [seat.node for seat in dispatcher._usable()] == ["home", "late"]
