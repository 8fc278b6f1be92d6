"""One turn of an agent of any team: what it has to hand, and how it ends."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from actors.runtime.services import Services
from messages.base import Message
from messages.events import Summary
from messages.log import Commit, Delivery
from messages.state import RunState

StateT = TypeVar("StateT", bound=RunState)
SUMMARY_LENGTH = 300


@dataclass(frozen=True)
class TurnResult:
    payload: Message
    designated: str | None = None
    children: tuple[Message, ...] = ()

    @classmethod
    def summary(cls, text: str) -> Self:
        """For a role that hands on only a line on what it did."""
        return cls(Summary(text=text[:SUMMARY_LENGTH]))


class TurnContext(Generic[StateT]):
    """`state` moves with each event recorded, as the supervisor's will on the commit."""

    def __init__(self, role: str, state: StateT, services: Services) -> None:
        self.role, self.state, self.services = role, state, services
        self.events: list[Message] = []
        self.worked_s = 0.0
        self.designated: str | None = None
        """Whom the role's model named to speak next."""

    @property
    def seconds_left(self) -> float:
        return self.state.seconds_left - self.worked_s

    def record(self, event: Message) -> None:
        self.events.append(event)
        self.state = self.state.after(event)


ContextT = TypeVar("ContextT", bound=TurnContext[Any])


@dataclass(frozen=True)
class Agent(Generic[ContextT]):
    """Plays any role of one team. It keeps nothing between turns."""

    context_type: Callable[[str, Any, Services], ContextT]
    take_turn: Callable[[ContextT], Awaitable[TurnResult]]

    async def act(self, services: Services, delivery: Delivery) -> Commit[Any, Any]:
        envelope = delivery.envelope
        context = self.context_type(envelope.recipient, delivery.state, services)
        result = await self.take_turn(context)
        return Commit(
            run=envelope.run,
            cause=envelope.id,
            agent=envelope.recipient,
            payload=result.payload,
            events=tuple(context.events),
            designated=context.designated or result.designated,
            worked_s=context.worked_s,
            children=result.children,
        )
