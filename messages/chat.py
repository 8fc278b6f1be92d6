"""Requests to a model's gateway, and its replies, in no provider's own form."""

from typing import Literal, Protocol

from pydantic import JsonValue

from messages.base import Message
from messages.settings import Calls, Model

Finish = Literal["complete", "truncated", "refused"]


class Tool(Message):
    name: str
    description: str
    parameters: dict[str, JsonValue]


class ToolCall(Message):
    id: str
    name: str
    arguments: str


class Usage(Message):
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars, or None where a price is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


class Said(Message):
    """The user's side of a conversation, or a tool's answer to the call `call`."""

    kind: Literal["said"] = "said"
    text: str
    call: str | None = None


class Reply(Message):
    kind: Literal["reply"] = "reply"
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: Finish = "complete"
    native: tuple[JsonValue, ...] = ()
    """The reply in the provider's own form: reasoning blocks must go back unchanged."""
    usage: Usage = Usage()


class Chat(Message):
    job: str
    run: str = ""
    model: Model
    calls: Calls
    system: str
    conversation: tuple[Said | Reply, ...]
    tools: tuple[Tool, ...] = ()
    seconds: float


class Refusal(Message):
    """Why there is no reply.

    `fatal` stops the whole job: a wrong key, an unknown model or a spent quota. `outage` is a
    fault that outlasted the retries.
    """

    cause: Literal["fatal", "outage", "too_long", "max_tokens", "max_cost", "timeout"]
    message: str
    usage: Usage = Usage()


class Models(Protocol):
    async def chat(self, request: Chat) -> tuple[Reply | Refusal, float]:
        """The outcome, and the seconds spent on it outside the gateway's queue."""
