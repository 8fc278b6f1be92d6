"""What an agent of any team has to hand during one turn."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from messages.base import Message
from messages.chat import Models
from messages.log import Commit, Envelope
from messages.state import RunState

StateT = TypeVar("StateT", bound=RunState)


@dataclass(frozen=True)
class TurnResult:
    """How a turn ends."""

    payload: Message
    designated: str | None = None
    children: tuple[Message, ...] = ()


class TurnContext(Generic[StateT]):
    """`state` moves with each event recorded, as the supervisor's will on the commit."""

    def __init__(self, role: str, state: StateT, models: Models) -> None:
        self.role, self.state, self.models = role, state, models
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

    def commit(self, envelope: Envelope[Any], result: TurnResult) -> Commit[Any, Any]:
        return Commit(
            run=self.state.run,
            cause=envelope.id,
            agent=self.role,
            payload=result.payload,
            events=tuple(self.events),
            designated=self.designated or result.designated,
            worked_s=self.worked_s,
            children=result.children,
        )
