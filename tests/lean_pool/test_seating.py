from collections import Counter

from lean_pool.seating import Node, plan


def seats(nodes, wanted=None, imports_mb=0):
    return dict(Counter(berth.node for berth in plan(nodes, wanted, imports_mb)))


def test_large_imports_leave_room_for_fewer_checkers_but_always_for_one():
    nodes = [Node("home", 16, 16_000), Node("other", 4, 64_000)]
    assert seats(nodes) == {"home": 16, "other": 4}
    assert seats(nodes, imports_mb=6000)["home"] < 8
    assert seats([Node("home", 2, 100), Node("other", 2, 100)]) == {"home": 1}


def test_a_number_that_the_user_wants_is_spread_over_the_nodes():
    assert seats([Node("home", 2, 100)], 5) == {"home": 5}
    assert seats([Node("home", 8, 100), Node("other", 8, 100)], 4) == {"home": 2, "other": 2}
