"""What an agent that runs code has to hand during one turn."""

from typing import Any

from actors.runtime.turn import StateT, TurnContext
from messages.events import Halted
from messages.kernel import Execute, Execution


class KernelContext(TurnContext[StateT]):
    async def execute(self, cells: tuple[str, ...], **fields: Any) -> Execution:
        """A kernel that cannot start halts the run."""
        seconds = max(self.seconds_left, 1.0)
        request = Execute(cells=cells, limits=self.state.settings.limits, seconds=seconds, **fields)
        execution = await self.services.kernels.execute(request)
        self.worked_s += execution.seconds
        if execution.fault:
            self.record(Halted(cause="kernel", message=execution.fault))
        return execution
