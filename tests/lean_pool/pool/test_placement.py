import pytest

from actors.runtime.calls import Node
from lean_pool.pool.mirror import Mirror
from lean_pool.pool.placement import on_a_cluster, on_one_machine
from messages.base import ProofhiveError


def test_large_imports_leave_room_for_fewer_checkers_but_always_for_one():
    node = Node("home", 16, 16_000)
    assert on_one_machine(node, None, 0) == 16 and on_one_machine(node, None, 6000) < 8
    assert [on_one_machine(Node("home", 2, 100), wanted, 0) for wanted in (None, 5)] == [1, 5]


def test_a_cluster_is_asked_for_what_the_requests_need_and_for_more_only_by_steps():
    assert [on_a_cluster(None, 1000, running) for running in (0, 1, 8, 200)] == [4, 5, 16, 256]
    assert (on_a_cluster(None, 3, 50), on_a_cluster(2, 1000, 50)) == (3, 2)


def test_a_node_names_the_toolchain_that_it_lacks(source):
    given = source("").workspace
    other = given.toolchain.model_copy(update={"root": "/nowhere", "version": "4.1.0"})
    needy = source("").model_copy(
        update={"workspace": given.model_copy(update={"toolchain": other})}
    )
    with pytest.raises(ProofhiveError, match=r"it lacks Lean 4\.1\.0"):
        Mirror(print).localise("job", needy)
