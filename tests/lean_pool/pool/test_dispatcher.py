import asyncio
import itertools

import pytest

from lean_pool.pool.dispatcher import Dispatcher
from lean_pool.pool.placement import Slot

HOME, OTHER, LATE = (Slot(f"checker.{node}.0", node) for node in ("home", "other", "late"))
PLACEMENTS = {1: [HOME], 2: [HOME, OTHER], 3: [HOME, LATE]}


@pytest.mark.parametrize("arrivals", list(itertools.permutations(PLACEMENTS)))
def test_the_newest_placement_holds_in_whatever_order_they_arrive(arrivals):
    dispatcher = Dispatcher(call=None)
    for number in arrivals:
        asyncio.run(dispatcher.place(PLACEMENTS[number], number))
    assert [checker.node for checker in dispatcher._usable()] == ["home", "late"]
