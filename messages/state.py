"""What the state of any team's run holds, and how a turn moves it."""

from typing import Any, Self

from messages.base import Message
from messages.chat import OptionDropped, Usage
from messages.events import FAULTS, Halted, ModelAsked, Opening, Revived
from messages.log import Turn
from messages.settings import Settings


class RunState(Message):
    run: str
    task: Opening
    started_at: float
    updated_at: float
    ended: str | None = None
    speakers: tuple[str, ...] = ()
    iterations: int = 0
    idle_iterations: int = 0
    """In a row, with nothing that was new to the run."""
    halt: Halted | None = None
    consulted: tuple[str, ...] = ()
    worked_s: float = 0.0
    usage: Usage = Usage()

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def seconds_left(self) -> float:
        return self.settings.timeout - self.worked_s

    @property
    def is_cut_short(self) -> bool:
        """It was stopped, or met a fault, so its end says nothing about the task."""
        return self.ended in (None, *FAULTS)

    def changes(self, event: Any) -> dict[str, Any]:
        """Each team adds its own events."""
        match event:
            case Opening() | OptionDropped():
                return {}
            case ModelAsked():
                usage = self.usage + event.outcome.usage
                return {"usage": usage, "consulted": (*self.consulted, event.role)}
            case Halted():
                return {"halt": self.halt or event}
            case Revived():
                return {"halt": None}
        raise TypeError(f"{type(self).__module__} has no event {type(event).__name__}")

    def after(self, event: Message) -> Self:
        return self.model_copy(update=self.changes(event))

    def closing(self, turn: Turn[Any, Any]) -> dict[str, Any]:
        """What a turn changes once its events are in."""
        return {
            "updated_at": turn.at,
            "worked_s": self.worked_s + turn.worked_s,
            "speakers": (*self.speakers, turn.agent),
            "ended": turn.ended,
        }

    @classmethod
    def fold(cls, state: Self | None, turn: Turn[Any, Any]) -> Self:
        if state is None:
            state = cls(run=turn.run, task=turn.events[0], started_at=turn.at, updated_at=turn.at)
        for event in turn.events:
            state = state.after(event)
        return state.model_copy(update=state.closing(turn))
