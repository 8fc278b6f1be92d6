"""Envelopes and the lines of an event log, for any team."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import JsonValue

from messages.base import Message

FORMAT = 1
SUPERVISOR = "supervisor"

EventT = TypeVar("EventT", bound=Message)
PayloadT = TypeVar("PayloadT", bound=Message)


class Envelope(Message, Generic[PayloadT]):
    id: str
    run: str
    cause: str | None
    sender: str
    recipient: str
    payload: PayloadT


class Commit(Message, Generic[EventT, PayloadT]):
    """All that came of one agent's turn."""

    run: str
    cause: str
    agent: str
    payload: PayloadT
    events: tuple[EventT, ...] = ()
    designated: str | None = None
    worked_s: float = 0.0
    children: tuple[EventT, ...] = ()
    """The opening event of each child run. The parent waits until they have ended."""


class Header(Message):
    """The first line of a log."""

    kind: Literal["header"] = "header"
    format: int = FORMAT
    job: str
    team: str
    at: float
    versions: dict[str, str]
    settings: dict[str, JsonValue]


class Turn(Message, Generic[EventT, PayloadT]):
    """A commit as the supervisor logged it, or a step of the supervisor's own."""

    kind: Literal["turn"] = "turn"
    run: str
    number: int
    at: float
    agent: str
    cause: str | None = None
    parent: str | None = None
    events: tuple[EventT, ...] = ()
    worked_s: float = 0.0
    sent: Envelope[PayloadT] | None = None
    children: tuple[str, ...] = ()
    ended: str | None = None
    """The name of the rule that ended the run."""


class Note(Message, Generic[EventT]):
    """An event of the job as a whole."""

    kind: Literal["note"] = "note"
    at: float
    event: EventT
    key: str = ""
    """A note with the key of an earlier one is not logged."""


class Delivery(Message):
    """An envelope on its way, with the run's state, so that agents need keep nothing."""

    log: str
    envelope: Envelope  # type: ignore[type-arg]  # a parameterised class cannot be pickled
    state: Any
