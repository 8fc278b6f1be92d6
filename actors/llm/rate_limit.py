"""One provider's limits on concurrency and rate, shared by every job."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from messages.settings import Calls


class RateLimit:
    def __init__(self) -> None:
        self.running = 0
        self._freed = asyncio.Event()
        self._front = asyncio.Lock()
        self._next_at = 0.0

    def pause(self, seconds: float) -> None:
        """The provider asked for a rest, and that holds for all requests."""
        self._next_at = max(self._next_at, time.monotonic() + seconds)

    @contextlib.asynccontextmanager
    async def slot(self, calls: Calls) -> AsyncIterator[None]:
        async with self._front:
            while self.running >= calls.concurrency:
                self._freed.clear()
                await self._freed.wait()
            while (wait := self._next_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if calls.requests_per_minute:
                self.pause(60 / calls.requests_per_minute)
            self.running += 1
        try:
            yield
        finally:
            self.running -= 1
            self._freed.set()
