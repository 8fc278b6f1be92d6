"""Requests to a model's gateway, and its replies, in no provider's own form."""

from typing import Literal, Protocol

from pydantic import Field, JsonValue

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


class OptionDropped(Message):
    """A model refused an option that the user set, and is asked without it for the rest of the job.

    This is also an event in the log.
    """

    kind: Literal["option_dropped"] = "option_dropped"
    model: str
    option: str
    reason: str

    def __str__(self) -> str:
        return f"{self.model} does not take {self.option} ({self.reason})"


class Network(Message):
    """The client's proxies and certificate authorities: the gateway may have started elsewhere."""

    proxies: dict[str, str] = Field(default_factory=dict, repr=False)
    """By scheme, and `no` for the hosts that are exempt."""
    ca_file: str | None = None
    ca_folder: str | None = None
    workspace: str = ""
    """At Anthropic, for a key that is not tied to one."""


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
    dropped: tuple[OptionDropped, ...] = Field(default=(), exclude=True)
    """Those that this request was the first to lose. Each is logged as an event of its own."""


Entries = tuple[Said | Reply, ...]


def continued(conversation: Entries, text: str) -> Entries:
    """Some providers take no user's message after a tool's answer, so it joins that answer."""
    if conversation and isinstance(last := conversation[-1], Said):
        return (*conversation[:-1], Said(text=f"{last.text}\n\n{text}", call=last.call))
    return (*conversation, Said(text=text))


def size_of(conversation: Entries) -> int:
    """In bytes, without any hidden reasoning."""
    calls = (call for each in conversation if isinstance(each, Reply) for call in each.calls)
    texts = (*(each.text for each in conversation), *(call.arguments for call in calls))
    return sum(len(text.encode(errors="replace")) for text in texts)


class Chat(Message):
    job: str
    run: str = ""
    model: Model
    calls: Calls
    system: str
    conversation: Entries
    tools: tuple[Tool, ...] = ()
    needs_tools: bool = False
    is_measured: bool = False
    """Its reply counts whatever it is, so it is asked for once, and just as the user set it."""
    seconds: float


class Refusal(Message):
    """Why there is no reply.

    `fatal` stops the whole job: a wrong key, an unknown model or a spent quota. `outage` is a
    fault that outlasted the retries.
    """

    cause: Literal["fatal", "outage", "too_long", "max_tokens", "max_cost", "timeout"]
    message: str
    usage: Usage = Usage()
    dropped: tuple[OptionDropped, ...] = Field(default=(), exclude=True)


class Models(Protocol):
    async def chat(self, request: Chat) -> tuple[Reply | Refusal, float]:
        """The outcome, and the seconds spent on it outside the gateway's queue."""
