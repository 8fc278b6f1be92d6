"""All that the supervisor knows about a team: a few pure functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from messages.base import Message
from messages.events import Begin, Halted, Revived
from messages.log import Turn

StateT = TypeVar("StateT")


@dataclass(frozen=True)
class Family(Generic[StateT]):
    """How a team's runs deal with the child runs that they ask for."""

    join: Callable[[Sequence[StateT]], Message]
    """The event that tells the parent how its children ended."""
    rejoin: Message
    """The payload that then wakes the agent that asked for them."""
    spoils: Callable[[StateT], bool]
    """Whether a child's end makes its siblings pointless."""


def _crash(message: str) -> Halted:
    return Halted(cause="crash", message=message)


def _revive(state: Any) -> Revived | None:
    return Revived() if state.is_cut_short else None


@dataclass(frozen=True, kw_only=True)
class Team(Generic[StateT]):
    """The defaults suit any state that is a RunState."""

    read: Callable[[bytes], Turn[Any, Any]]
    """Parses one of the team's turns from the log."""
    begin: Message = field(default_factory=Begin)
    """The payload of a run's first envelope."""
    fold: Callable[[StateT | None, Turn[Any, Any]], StateT]
    route: Callable[[StateT, str, str | None], str]
    """The next speaker, given the last one and whom it designated."""
    rules: Sequence[Callable[[StateT], str | None]]
    """The first to give a name ends the run."""
    crash: Callable[[str], Message] = _crash
    """The event for an agent that raised."""
    revive: Callable[[StateT], Message | None] = _revive
    """For a run that a fault ended, the event with which a resumed job takes it up again."""
    family: Family[StateT] | None = None
    activity: Callable[[StateT, str | None], str] = lambda _state, _speaker: ""
    """What a run is doing, if the user would want to know. With no speaker, it has children."""
