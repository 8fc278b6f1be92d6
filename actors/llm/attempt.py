"""One attempt at a request, in any of the providers' protocols."""

import json
from dataclasses import dataclass, field
from typing import Any, Protocol

from messages.chat import Chat, Reply, ToolCall


class CutShortError(Exception):
    """The stream ended before the reply did."""


@dataclass
class Exchange:
    """One attempt at a request. The protocol counts into it as the reply arrives."""

    chat: Chat
    key: str = field(repr=False)
    reply_tokens: int
    refused: frozenset[str]
    """The options that this model has turned down before."""
    sent: set[str] = field(default_factory=set)
    """The options in this request that could be done without."""
    pieces: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def may_send(self, option: str) -> bool:
        if option not in self.refused:
            self.sent.add(option)
        return option not in self.refused


class Api(Protocol):
    """A module that speaks one provider's protocol."""

    async def complete(self, exchange: Exchange) -> Reply: ...

    async def models(self, base_url: str, key: str) -> list[str]: ...


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Servers turn down a history with bad JSON in it, even if their own model wrote that."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
