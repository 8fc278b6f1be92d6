"""Chat completions: OpenRouter, Mistral, Z.ai and local servers."""

import functools
import json
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from actors.llm.attempt import CutShortError, Exchange, arguments_of
from messages.chat import Finish, Reply, Said, ToolCall

FINISHES: dict[str, Finish] = {
    "length": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
    "sensitive": "refused",
}


@functools.lru_cache(maxsize=32)
def client(base_url: str, key: str) -> openai.AsyncOpenAI:
    """Without a key of its own, the SDK would send the one in the environment."""
    return openai.AsyncOpenAI(
        base_url=base_url,
        api_key=key or "none",
        max_retries=0,
        http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
    )


async def models(base_url: str, key: str) -> list[str]:
    return [model.id async for model in client(base_url, key).models.list(timeout=30)]


def _message(entry: Said | Reply) -> Any:
    if isinstance(entry, Said):
        role = {"role": "tool", "tool_call_id": entry.call} if entry.call else {"role": "user"}
        return role | {"content": entry.text}
    message: dict[str, Any] = {"role": "assistant", "content": entry.text}
    if entry.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(arguments_of(call))},
            }
            for call in entry.calls
        ]
        for reasoning in entry.native:
            message |= reasoning if isinstance(reasoning, dict) else {}
    return message


def _request(exchange: Exchange) -> CompletionCreateParamsStreaming:
    chat = exchange.chat
    system: list[Any] = [{"role": "system", "content": chat.system}] if chat.system else []
    request: CompletionCreateParamsStreaming = {
        "model": chat.model.id,
        "messages": system + [_message(entry) for entry in chat.conversation],
        "stream": True,
    }
    # Most of these servers know only the older name; reasoning models ask for the newer.
    if chat.model.provider != "openai" and exchange.may_send("max_tokens"):
        request["max_tokens"] = exchange.reply_tokens
    else:
        request["max_completion_tokens"] = exchange.reply_tokens
    if chat.model.provider != "mistral" and exchange.may_send("stream_options"):
        request["stream_options"] = {"include_usage": True}
    if chat.calls.temperature is not None and exchange.may_send("temperature"):
        request["temperature"] = chat.calls.temperature
    if chat.calls.reasoning and exchange.may_send("reasoning"):
        request["reasoning_effort"] = chat.calls.reasoning
    if chat.tools and exchange.may_send("tool"):
        request["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": dict(tool.parameters),
                },
            }
            for tool in chat.tools
        ]
    return request


class _Assembly:
    """A reply, put together from its chunks."""

    def __init__(self) -> None:
        self.text = ""
        self.finish: str | None = None
        self.calls: list[dict[str, Any]] = []
        self.reasoning: dict[str, Any] = {}

    def add(self, chunk: ChatCompletionChunk) -> None:
        for choice in (chunk.choices or [])[:1]:
            self.finish = choice.finish_reason or self.finish
            delta: dict[str, Any] = choice.delta.to_dict(warnings=False) if choice.delta else {}
            content = delta.get("content") or ""
            if isinstance(content, list):  # Mistral's reasoning models send typed parts.
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            self.text += content
            if delta.get("refusal"):
                self.reasoning["refusal"] = delta["refusal"]
            for name in ("reasoning_content", "reasoning_details"):
                if more := delta.get(name):
                    self.reasoning[name] = self.reasoning.get(name, type(more)()) + more
            for piece in delta.get("tool_calls") or ():
                self._add_call(piece)

    def _add_call(self, piece: dict[str, Any]) -> None:
        index, name = piece.get("index"), piece.get("id")
        same = (
            c for c in self.calls[::-1] if c["index"] == index and (not name or c["id"] == name)
        )
        call = next(same, None)
        if call is None:
            name = name or f"call{len(self.calls):05}"
            self.calls.append(call := {"index": index, "id": name, "name": "", "arguments": ""})
        function = piece.get("function") or {}
        arguments = function.get("arguments") or ""
        call["name"] = function.get("name") or call["name"]
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)


async def complete(exchange: Exchange) -> Reply:
    chat, reply = exchange.chat, _Assembly()
    completions = client(chat.model.base_url, exchange.key).chat.completions
    async with await completions.create(
        **_request(exchange), timeout=chat.calls.silence_s
    ) as stream:
        async for chunk in stream:
            exchange.pieces += 1
            reply.add(chunk)
            if usage := chunk.usage:
                exchange.input_tokens = usage.prompt_tokens
                exchange.output_tokens = usage.completion_tokens
                details = usage.prompt_tokens_details
                exchange.cache_read_tokens = (details.cached_tokens or 0) if details else 0
    if reply.finish in (None, "error", "network_error"):
        raise CutShortError
    refused = reply.reasoning.pop("refusal", None)
    return Reply(
        text=reply.text,
        calls=tuple(ToolCall(**call) for call in reply.calls),
        finish="refused" if refused else FINISHES.get(reply.finish or "", "complete"),
        native=(reply.reasoning,) if reply.reasoning else (),
    )
