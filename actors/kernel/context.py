"""What an agent that runs code has to hand during one turn, and the agent itself."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ClassVar, Protocol

from actors.runtime.turn import StateT, TurnContext, TurnResult
from messages.chat import Models
from messages.events import Halted, Summary
from messages.kernel import Execute, Execution, Kernels
from messages.log import Commit, Envelope


class Services(Kernels, Models, Protocol):
    pass


class KernelContext(TurnContext[StateT]):
    def __init__(self, role: str, state: StateT, services: Services) -> None:
        super().__init__(role, state, services)
        self._kernels = services

    async def execute(self, cells: tuple[str, ...], **fields: Any) -> Execution:
        """A kernel that cannot start halts the run."""
        limits, seconds = self.state.settings.limits, max(self.seconds_left, 1.0)
        request = Execute(cells=cells, limits=limits, seconds=seconds, **fields)
        execution = await self._kernels.execute(request)
        self.worked_s += execution.seconds
        if execution.fault:
            self.record(Halted(cause="kernel", message=execution.fault))
        return execution


class Agent:
    """Each role is a function of the desk, which returns a line on what it did."""

    turns: ClassVar[Mapping[str, Callable[[KernelContext[Any]], Awaitable[str]]]]

    def __init__(self, role: str, services: Services) -> None:
        self._role, self._services = role, services

    async def act(self, state: Any, envelope: Envelope[Any]) -> Commit[Any, Any]:
        at = KernelContext(self._role, state, self._services)
        word = Summary(text=(await self.turns[self._role](at))[:300])
        return at.commit(envelope, TurnResult(word))
