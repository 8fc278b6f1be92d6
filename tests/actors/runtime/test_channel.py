import asyncio
import random

import pytest

from actors.runtime.channel import MAX_RESTARTS, Channel, Inboxes, RemoteError
from messages.base import ProofhiveError
from tests.local_runtime import settle


class Hosted:
    def __init__(self):
        self.started, self.cancelled = [], []

    async def echo(self, value, seconds=0):
        self.started.append(value)
        try:
            await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            self.cancelled.append(value)
            raise
        if isinstance(value, Exception):
            raise value
        return value


class Wire:
    """As Ray may: it delays and reorders batches, repeats some, and resends after a restart."""

    def __init__(self, seed=0):
        self.rng, self.life, self.batches, self.taking = random.Random(seed), "", 0, set()
        self.hosted = Hosted()
        self.inbox = Inboxes(self.hosted)

    def restart(self):
        self.life, self.hosted = self.life + "again", Hosted()
        self.inbox = Inboxes(self.hosted)
        for task in self.taking:
            task.cancel()

    async def __call__(self, batch):
        self.batches += 1
        await asyncio.sleep(self.rng.random() / 500)
        while batch.life == self.life:
            self.taking.add(task := asyncio.create_task(self.inbox.take(batch)))
            await asyncio.wait([task])
            if not task.cancelled() and self.rng.random() < 0.8:
                return task.result()
        return self.life


@pytest.mark.parametrize("seed", range(8))
async def test_calls_start_once_and_in_order_and_each_gets_its_own_answer(seed):
    channel, calls = Channel(wire := Wire(seed)), []
    for number in range(60):
        calls.append(asyncio.create_task(channel.call("echo", number, wire.rng.random() / 100)))
        await asyncio.sleep(wire.rng.choice((0, 0, 0.001)))
    assert await asyncio.gather(*calls) == wire.hosted.started == list(range(60))


async def test_calls_made_together_share_their_messages():
    channel = Channel(wire := Wire())
    assert await asyncio.gather(*(channel.call("echo", n) for n in range(100))) == [*range(100)]
    assert wire.batches <= 2


async def test_a_cancelled_call_is_cancelled_in_the_actor():
    channel = Channel(wire := Wire())
    slow = asyncio.create_task(channel.call("echo", "slow", 60))
    await channel.call("echo", 1)
    slow.cancel()
    await settle()
    await channel.call("echo", 2)
    assert wire.hosted.cancelled == ["slow"]


async def test_a_restart_repeats_only_the_unanswered_calls_and_not_for_ever():
    channel = Channel(wire := Wire())
    slow = asyncio.create_task(channel.call("echo", "slow", 60))
    for number in range(MAX_RESTARTS):
        await settle()
        await channel.call("echo", number)
        assert wire.hosted.started == ["slow", number]
        wire.restart()
    with pytest.raises(RemoteError, match="ended 5 times"):
        await slow


async def test_a_users_error_crosses_as_it_is_and_a_fault_with_its_traceback():
    channel = Channel(Wire())
    with pytest.raises(ProofhiveError, match=r"^bad input$"):
        await channel.call("echo", ProofhiveError("bad input"))
    with pytest.raises(RemoteError, match=r"(?s)in echo.*KeyError"):
        await channel.call("echo", KeyError("x"))


async def test_a_dead_callers_calls_are_cancelled_and_a_live_ones_are_not(monkeypatch):
    monkeypatch.setattr("actors.runtime.channel.RENEW_S", 0.02)
    wire, is_alive = Wire(), asyncio.Event()

    async def mortal(batch):
        reply = await wire(batch)
        await is_alive.wait()
        return reply

    idle, live, dead = Channel(wire), Channel(wire), Channel(mortal)
    await idle.call("echo", "first")
    calls = [asyncio.create_task(c.call("echo", n, 600)) for c, n in ((live, 1), (dead, 2))]
    async with asyncio.timeout(60):
        while not wire.hosted.cancelled:
            await asyncio.sleep(0.01)
        assert wire.hosted.cancelled == [2] and len(wire.inbox._inboxes) == 1
        assert await idle.call("echo", "again") == "again"
        is_alive.set()  # One that was only held up makes its call again.
        while wire.hosted.started.count(2) < 2:
            await asyncio.sleep(0.01)
    assert wire.hosted.started.count(1) == 1 and not any(call.done() for call in calls)
