from actors.runtime.calls import Address, Placement
from actors.runtime.monitor import MUTE_POLLS, Changes, Monitor
from tests.local_runtime import LocalRuntime, settle


def started(*names):
    runtime = LocalRuntime()
    monitor = Monitor(runtime)
    for name in names:
        monitor.start(Address(name), lambda _: object(), Placement(name))
    return runtime, monitor


async def polled(monitor, times):
    """The polls that found something."""
    found = []
    for _ in range(times):
        await settle()
        found.append(monitor.poll())
    return [changes for changes in found if changes != Changes()]


async def test_a_restart_and_a_loss_are_each_reported_once():
    runtime, monitor = started("a", "b", "a")
    assert await polled(monitor, 2) == []
    runtime.restart("a")
    assert await polled(monitor, 3) == [Changes(restarted=["a"])]
    runtime.lost.add("b")
    assert await polled(monitor, 3) == [Changes(lost={"b": "b is gone"})]


async def test_a_mute_actor_is_restarted_but_one_that_is_slow_to_start_is_not():
    runtime, monitor = started("slow", "stuck")
    runtime.mute.add("slow")
    await polled(monitor, 1)
    runtime.mute.add("stuck")
    assert await polled(monitor, MUTE_POLLS) == []
    assert await polled(monitor, 5) == [Changes(mute=["stuck"]), Changes(restarted=["stuck"])]


async def test_the_failure_of_a_call_that_nobody_waits_for_is_reported_once_with_its_job():
    async def fail():
        raise error

    _, monitor = started()
    error = KeyError("x")
    await monitor.send(fail(), "job")
    assert await polled(monitor, 2) == [Changes(failures=[("job", error)])]
