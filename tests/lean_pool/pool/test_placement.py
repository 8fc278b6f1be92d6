from collections import Counter

import pytest

from actors.runtime.calls import Node
from lean_pool.pool.mirror import Mirror
from lean_pool.pool.placement import plan
from messages.base import ProofhiveError


def placed(nodes, wanted=None, imports_mb=0):
    return dict(Counter(slot.node for slot in plan(nodes, wanted, imports_mb)))


def test_large_imports_leave_room_for_fewer_checkers_but_always_for_one():
    nodes = [Node("home", 16, 16_000), Node("other", 4, 64_000)]
    assert placed(nodes) == {"home": 16, "other": 4}
    assert placed(nodes, imports_mb=6000)["home"] < 8
    assert placed([Node("home", 2, 100), Node("other", 2, 100)]) == {"home": 1}


def test_a_number_that_the_user_wants_is_spread_over_the_nodes():
    assert placed([Node("home", 2, 100)], 5) == {"home": 5}
    assert placed([Node("home", 8, 100), Node("other", 8, 100)], 4) == {"home": 2, "other": 2}


def test_a_node_names_the_toolchain_that_it_lacks(source):
    given = source("").workspace
    other = given.toolchain.model_copy(update={"root": "/nowhere", "version": "4.1.0"})
    needy = source("").model_copy(
        update={"workspace": given.model_copy(update={"toolchain": other})}
    )
    with pytest.raises(ProofhiveError, match=r"it lacks Lean 4\.1\.0"):
        Mirror(print).localise("job", needy)
