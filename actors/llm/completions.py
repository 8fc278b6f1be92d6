"""Chat completions: OpenRouter, Mistral, Z.ai and local servers."""

import functools
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionChunk

from actors.llm.assembly import Assembly
from actors.llm.attempt import CutShortError, Exchange
from actors.llm.network import Route
from messages.chat import Reply, Said
from messages.providers import DIALECTS


@functools.lru_cache(maxsize=32)
def client(route: Route, key: str) -> openai.AsyncOpenAI:
    """Without a key of its own, the SDK would send the one in the environment."""
    return openai.AsyncOpenAI(
        base_url=route.base_url,
        api_key=key or "none",
        max_retries=0,
        http_client=openai.DefaultAsyncHttpxClient(**route.http_options()),
    )


async def models(route: Route, key: str) -> list[str]:
    return [model.id async for model in client(route, key).models.list(timeout=30)]


def _message(entry: Said | Reply) -> Any:
    if isinstance(entry, Said):
        role = {"role": "tool", "tool_call_id": entry.call} if entry.call else {"role": "user"}
        return role | {"content": entry.text}
    return entry.native[0] if entry.native else {"role": "assistant", "content": entry.text}


def _request(exchange: Exchange) -> dict[str, Any]:
    chat, dialect = exchange.chat, DIALECTS[exchange.chat.model.provider]
    system: list[Any] = [{"role": "system", "content": chat.system}] if chat.system else []
    *others, last = dialect.reply_limits
    request: dict[str, Any] = {
        "model": chat.model.id,
        "messages": system + [_message(entry) for entry in chat.conversation],
        next(filter(exchange.may_send, others), last): exchange.reply_tokens,
    }
    if dialect.asks_for_usage and exchange.may_send("stream_options"):
        request["stream_options"] = {"include_usage": True}
    if (temperature := exchange.temperature()) is not None:
        request["temperature"] = temperature
    is_off = chat.calls.reasoning == "none"
    if dialect.has_thinking_switch and chat.calls.reasoning:
        option = "--reasoning none" if is_off else ""
        if exchange.may_send("thinking", switch := "disabled" if is_off else "enabled", option):
            request["extra_body"] = {"thinking": {"type": switch}}
    if not (dialect.has_thinking_switch and is_off) and (effort := exchange.effort("reasoning")):
        request["reasoning_effort"] = effort
    if exchange.tools():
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


def _count(exchange: Exchange, usage: CompletionUsage) -> None:
    exchange.input_tokens, exchange.output_tokens = usage.prompt_tokens, usage.completion_tokens
    if details := usage.prompt_tokens_details:
        exchange.cache_read_tokens = details.cached_tokens or 0
        exchange.cache_write_tokens = getattr(details, "cache_write_tokens", 0) or 0
    if isinstance(charged := getattr(usage, "cost", None), int | float):
        upstream = (getattr(usage, "cost_details", None) or {}).get("upstream_inference_cost")
        exchange.cost = charged + ((upstream or 0) if getattr(usage, "is_byok", False) else 0)


async def complete(exchange: Exchange) -> Reply:
    chat, assembly = exchange.chat, Assembly()
    completions = client(exchange.route, exchange.key).chat.completions
    stream: openai.AsyncStream[ChatCompletionChunk] = await completions.create(
        **_request(exchange), stream=True, timeout=chat.calls.silence_s
    )
    async with stream:
        try:
            async for chunk in stream:
                exchange.pieces += 1
                assembly.add(chunk)
                if chunk.usage:
                    _count(exchange, chunk.usage)
        except openai.APIError:
            if assembly.finish != "length":  # OpenRouter may follow that with an error about it.
                raise
    if assembly.finish in (None, "error", "network_error"):
        raise CutShortError
    return assembly.reply()
