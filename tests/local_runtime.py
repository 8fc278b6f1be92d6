"""Runs actors in the test's own event loop, for testing what schedules them without Ray."""

import asyncio
import functools

from actors.runtime.calls import Node
from messages.base import ActorLostError


async def settle():
    """Let every task that can go on do so."""
    for _ in range(50):
        await asyncio.sleep(0)


class Proxy:
    def __init__(self, runtime, name):
        self._runtime, self._name = runtime, name

    def __getattr__(self, method):
        return functools.partial(self._runtime.call, self._name, method)


class LocalRuntime:
    def __init__(self):
        self.actors, self.builds, self.lives = {}, {}, {}
        self.mute, self.lost, self.cores = set(), set(), 2

    def proxy(self, address):
        return Proxy(self, address.name)

    async def call(self, name, method, *arguments, **named):
        await self.heartbeat(name)
        return await getattr(self.actors[name], method)(*arguments, **named)

    def spawn(self, name, build, where):
        assert name not in self.builds, "Ray refuses a name that is taken"
        self.builds[name], self.actors[name], self.lives[name] = build, build(self), ""

    async def heartbeat(self, name):
        while name in self.mute:
            await asyncio.sleep(0)
        if name in self.lost or name not in self.actors:
            raise ActorLostError(f"{name} is gone")
        return self.lives[name]

    def restart(self, name):
        self.actors[name] = self.builds[name](self)
        self.lives[name] += "again"
        self.mute.discard(name)

    def stop(self, name):
        del self.actors[name]

    def node(self):
        return Node("home", self.cores, 16_000)
