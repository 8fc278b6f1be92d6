"""The counting team's events and state."""

from typing import Any, Literal

from messages.base import Message
from messages.events import Begin, Halted, Opening, Revived, Summary
from messages.state import RunState


class Opened(Opening):
    goal: int


class Counted(Message):
    kind: Literal["counted"] = "counted"
    number: int


Event = Opened | Counted | Halted | Revived
Payload = Begin | Summary


class State(RunState):
    task: Opened
    numbers: tuple[int, ...] = ()

    def changes(self, event: Any) -> dict[str, Any]:
        if isinstance(event, Counted):
            return {"numbers": (*self.numbers, event.number)}
        return super().changes(event)
