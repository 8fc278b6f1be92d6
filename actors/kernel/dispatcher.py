"""The kernel pool's front: hands each request to a kernel actor that is free."""

import asyncio
from collections.abc import Iterable

from actors.system import logs
from messages.kernel import Execute, Execution, Kernels

_logger = logs.logger_for("kernels")


class KernelDispatcher:
    def __init__(self, runners: Iterable[Kernels]) -> None:
        self._free: asyncio.Queue[Kernels] = asyncio.Queue()
        for runner in runners:
            self._free.put_nowait(runner)

    async def execute(self, request: Execute) -> Execution:
        _logger.debug("queued", free=self._free.qsize())
        runner = await self._free.get()
        try:
            return await runner.execute(request)
        finally:
            self._free.put_nowait(runner)
