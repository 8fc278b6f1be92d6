"""All that the supervisor knows about a team: a few pure functions."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from messages.base import Message
from messages.events import FAULTS, Halted, Opening, Revived
from messages.log import Turn
from messages.state import RunState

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


@dataclass(frozen=True)
class Team(Generic[StateT]):
    read: Callable[[bytes], Turn[Any, Any]]
    """Parses one of the team's turns from the log."""
    begin: Message
    fold: Callable[[StateT | None, Turn[Any, Any]], StateT]
    route: Callable[[StateT, str, str | None], str]
    """The next speaker, given the last one and whom it designated."""
    rules: Sequence[Callable[[StateT], str | None]]
    """The first to give a name ends the run."""
    crash: Callable[[str], Message]
    """The event for an agent that raised."""
    revive: Callable[[StateT], Message | None] = lambda _: None
    """For a run that a fault ended, the event with which a resumed job takes it up again."""
    family: Family[StateT] | None = None


def crash(message: str) -> Halted:
    return Halted(cause="crash", message=message)


def revive(state: RunState) -> Revived | None:
    return Revived() if state.ended in FAULTS else None


def team_named(name: str) -> Team[Any]:
    team: Team[Any] = importlib.import_module(f"supervisors.{name}.team").TEAM
    return team


def read_opening(team: str, text: bytes | str) -> Opening:
    opened: type[Opening] = importlib.import_module(f"messages.{team}.events").Opened
    return opened.model_validate_json(text)
