"""One provider's limits on concurrency and rate, shared by every job."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from messages.settings import Calls


@dataclass(eq=False)
class Slot:
    most_at_once: int = 1
    """The most slots that were taken at any moment since this one was, itself included."""


class RateLimit:
    def __init__(self) -> None:
        self._taken: set[Slot] = set()
        self._freed = asyncio.Event()
        self._front = asyncio.Lock()
        self._next_at = 0.0

    def pause(self, seconds: float) -> None:
        """The provider asked for a rest, and that holds for all requests."""
        self._next_at = max(self._next_at, time.monotonic() + seconds)

    @contextlib.asynccontextmanager
    async def slot(self, calls: Calls) -> AsyncIterator[Slot]:
        async with self._front:
            while len(self._taken) >= calls.concurrency:
                self._freed.clear()
                await self._freed.wait()
            while (wait := self._next_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if calls.requests_per_minute:
                self.pause(60 / calls.requests_per_minute)
            self._taken.add(slot := Slot())
            for each in self._taken:
                each.most_at_once = max(each.most_at_once, len(self._taken))
        try:
            yield slot
        finally:
            self._taken.remove(slot)
            self._freed.set()
