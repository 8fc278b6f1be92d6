"""What an agent has to hand during one turn."""

from dataclasses import dataclass
from typing import Any

from messages.base import Message
from messages.chat import Models
from messages.pool import QUICK, AnswerT, Ask, Lean, common
from messages.prover import events as e
from messages.prover.state import State, apply
from messages.settings import Role


@dataclass(frozen=True)
class Handover:
    """How a turn ends."""

    payload: Message
    designated: Role | None = None
    children: tuple[e.Opened, ...] = ()


class Desk:
    """`state` moves with each event recorded, as the supervisor's will on the commit."""

    def __init__(self, role: Role, state: State, lean: Lean, models: Models) -> None:
        self.role, self.state, self.models = role, state, models
        self.events: list[e.Event] = []
        self.worked_s = 0.0
        self.lean_s = 0.0
        self.designated: Role | None = None
        """Whom the role's model named to speak next."""
        self.remarks: dict[str, tuple[float, str]] = {}
        """The confidence and explanation that the model gave with each proof."""
        self._lean = lean

    @property
    def seconds_left(self) -> float:
        return self.state.seconds_left - self.worked_s

    @property
    def may_consult(self) -> bool:
        """Search and Critic use a model only with tools, and only once rules have failed."""
        settings = self.state.settings
        return (
            self.role in settings.models and settings.calls.tools and "model" in self.state.methods
        )

    def record(self, event: e.Event) -> None:
        self.events.append(event)
        self.state = apply(self.state, event)

    def here(self, stage: int = QUICK) -> dict[str, Any]:
        """The fields that every request about this run's hole has."""
        task = self.state.task
        own = {"run": self.state.run, "stage": stage, "seconds": self.seconds_left}
        return common(task.job, task.place, task.settings) | own

    async def ask(self, request: Ask[AnswerT]) -> AnswerT:
        answer, seconds = await self._lean.ask(request)
        self.worked_s += seconds
        self.lean_s += seconds
        return answer

    async def ask_gate(self, request: Ask[AnswerT]) -> tuple[AnswerT, float]:
        """The gate's time does not count towards the timeout."""
        return await self._lean.ask(request)
