"""One attempt at a request, in any of the providers' protocols."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from actors.llm.network import Route
from messages.chat import Chat, OptionDropped, Reply, Tool, ToolCall
from messages.settings import Reasoning


class CutShortError(Exception):
    """The stream ended before the reply did. `body` is the error that the server put in it."""

    def __init__(self, body: dict[str, Any] | None = None) -> None:
        super().__init__()
        self.body = body


class OptionLostError(Exception):
    """The model has refused every form of an option that the job cannot do without."""


class Form(NamedTuple):
    """One way to send an option: a parameter and its value."""

    parameter: str
    value: object = None


@dataclass
class Exchange:
    """One attempt at a request. The protocol counts into it as the reply arrives."""

    chat: Chat
    key: str = field(repr=False)
    route: Route = field(repr=False)
    reply_tokens: int
    refused: Mapping[Form, str]
    """What this model has turned down in this job, with its words."""
    is_strict: bool
    """No option of the user's may be dropped."""
    sent: dict[str, Form] = field(default_factory=dict)
    """By parameter, what this request has that it could do without."""
    dropped: list[OptionDropped] = field(default_factory=list)
    pieces: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    """Where the provider says what it charged."""

    def may_send(self, parameter: str, value: object = None, option: str = "") -> bool:
        """`option` names the user's setting, if that is lost without this."""
        if (form := Form(parameter, value)) not in self.refused:
            self.sent[parameter] = form
            return True
        if option:
            lost = OptionDropped(model=self.chat.model.id, option=option, reason=self.refused[form])
            if self.is_strict or (parameter == "tools" and self.chat.needs_tools):
                raise OptionLostError(str(lost))
            self.dropped.append(lost)
        return False

    def temperature(self) -> float | None:
        value = self.chat.calls.temperature
        is_sent = value is not None and self.may_send(
            "temperature", value, f"--temperature {value}"
        )
        return value if is_sent else None

    def effort(self, parameter: str) -> Reasoning | None:
        value = self.chat.calls.reasoning
        return value if value and self.may_send(parameter, value, f"--reasoning {value}") else None

    def tools(self) -> tuple[Tool, ...]:
        return self.chat.tools if self.chat.tools and self.may_send("tools", option="tools") else ()


class Api(Protocol):
    """A module that speaks one provider's protocol."""

    async def complete(self, exchange: Exchange) -> Reply: ...

    async def models(self, route: Route, key: str) -> list[str]: ...


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Servers turn down a history with bad JSON in it, even if their own model wrote that."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
