"""The kernel pool's front: hands each request to a kernel actor that is free."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from messages.kernel import Execute, Execution


class Pool:
    def __init__(self, names: Sequence[str], call: Callable[..., Awaitable[Execution]]) -> None:
        self._call = call
        self._free: asyncio.Queue[str] = asyncio.Queue()
        for name in names:
            self._free.put_nowait(name)

    async def execute(self, request: Execute) -> Execution:
        name = await self._free.get()
        try:
            return await self._call(name, "execute", request)
        finally:
            self._free.put_nowait(name)
