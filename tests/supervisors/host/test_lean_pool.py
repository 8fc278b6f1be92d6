"""The pool's size, with no Ray."""

from pathlib import Path

from actors.runtime.monitor import Monitor
from supervisors.host.checkers import UNUSED_POLLS
from supervisors.host.lean_pool import LeanPool
from tests.local_runtime import LocalRuntime, settle


def checkers(runtime):
    return sum(name.startswith("checker.") for name in runtime.actors)


async def test_a_job_never_shrinks_anothers_pool_and_checkers_that_are_not_needed_end():
    pool = LeanPool(Monitor(runtime := LocalRuntime()), None, on_cluster=False)
    pool.begin("large", Path(), 4)
    pool.begin("small", Path(), 1)
    assert pool.size == 4
    await pool.release("large")
    assert (pool.size, checkers(runtime)) == (1, 4)
    for _ in range(UNUSED_POLLS + 1):
        await pool.refresh()
    assert checkers(runtime) == 1
    await pool.release("small")
    assert pool.size == checkers(runtime) == 2


async def test_a_head_with_no_cores_gets_no_checker():
    runtime = LocalRuntime()
    runtime.cores = 0
    LeanPool(Monitor(runtime), None, on_cluster=True).begin("job", Path(), None)
    await settle()
    assert checkers(runtime) == 0
