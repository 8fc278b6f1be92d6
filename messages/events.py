"""The events that every team has."""

from typing import Literal

from messages.base import Message
from messages.chat import Refusal, Reply, Said
from messages.settings import Settings

Cause = Literal[
    "lean", "kernel", "input", "provider", "provider_fatal", "crash", "max_tokens", "max_cost"
]  # fmt: skip
FAULTS = ("lean", "kernel", "input", "provider", "provider_fatal", "crash")
"""The ends that say nothing about the task."""
BUDGETS = ("max_tokens", "max_cost")


class Opening(Message):
    """A run's first event. Each team adds its task."""

    kind: Literal["opened"] = "opened"
    job: str
    settings: Settings


class ModelAsked(Message):
    kind: Literal["model_asked"] = "model_asked"
    role: str
    model: str
    prompt: str
    outcome: Reply | Refusal
    sample: int = 0
    answers: tuple[Said, ...] = ()
    """The tools' answers to the calls of this sample's last reply."""


class Halted(Message):
    """The run cannot go on: it met a fault, or its budget is spent."""

    kind: Literal["halted"] = "halted"
    cause: Cause
    message: str


class Revived(Message):
    """The job was resumed, so the fault that ended this run no longer counts."""

    kind: Literal["revived"] = "revived"


class Begin(Message):
    """The payload of a run's first envelope."""

    kind: Literal["begin"] = "begin"


class Summary(Message):
    """A payload that says, in a line, what its sender did. The state holds the rest."""

    kind: Literal["word"] = "word"
    text: str = ""
