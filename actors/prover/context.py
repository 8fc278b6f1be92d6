"""What a prover agent has to hand during one turn: the Lean pool too."""

from typing import Any

from actors.runtime.services import Services
from actors.runtime.turn import TurnContext
from messages.pool import QUICK, AnswerT, Ask, common
from messages.prover.state import State


class ProverContext(TurnContext[State]):
    def __init__(self, role: str, state: State, services: Services) -> None:
        super().__init__(role, state, services)
        self.lean_s = 0.0
        self.remarks: dict[str, dict[str, Any]] = {}
        """The confidence and explanation that the model gave with each proof."""

    @property
    def may_consult(self) -> bool:
        """Search and Critic use a model only with tools, and only once rules have failed."""
        settings = self.state.settings
        return (
            self.role in settings.models and settings.calls.tools and "model" in self.state.methods
        )

    def here(self, stage: int = QUICK) -> dict[str, Any]:
        """The fields that every request about this run's hole has."""
        task = self.state.task
        own = {"stage": stage, "seconds": self.seconds_left}
        return common(task.job, task.place, task.settings) | own

    async def ask(self, request: Ask[AnswerT]) -> AnswerT:
        answer, seconds = await self.services.lean.ask(request)
        self.worked_s += seconds
        self.lean_s += seconds
        return answer

    async def ask_gate(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        """The gate's time does not count towards the timeout."""
        return await self.services.lean.ask(request)
