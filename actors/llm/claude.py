"""Anthropic's Messages API. It takes no temperature."""

import functools
import json
from typing import Any, cast

import anthropic
from anthropic.types.message_create_params import MessageCreateParamsStreaming

from actors.llm.attempt import CutShortError, Exchange, arguments_of
from actors.llm.network import Route
from messages.chat import Finish, Reply, Said, ToolCall

FINISHES: dict[str, Finish] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}
# Older models take no effort, but a budget of at least this many tokens, and less than the reply's.
LEAST_THINKING = 1024
THINKING_SHARES = {"low": 0.15, "medium": 0.4, "high": 0.7, "xhigh": 0.8, "max": 0.9}
DELTAS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


@functools.lru_cache(maxsize=32)
def client(route: Route, key: str) -> anthropic.AsyncAnthropic:
    return anthropic.AsyncAnthropic(
        base_url=route.base_url.removesuffix("/v1"),
        api_key=key,
        max_retries=0,
        default_headers={"anthropic-workspace-id": route.workspace} if route.workspace else None,
        http_client=anthropic.DefaultAsyncHttpxClient(**route.http_options()),
    )


async def models(route: Route, key: str) -> list[str]:
    return [model.id async for model in client(route, key).models.list(timeout=30)]


def _blocks(entry: Said | Reply) -> list[Any]:
    if isinstance(entry, Said) and entry.call:
        return [{"type": "tool_result", "tool_use_id": entry.call, "content": entry.text}]
    if isinstance(entry, Reply) and entry.native and entry.finish == "complete":
        return list(entry.native)  # Thinking blocks are signed, and must go back unchanged.
    return [{"type": "text", "text": entry.text.strip() or "(nothing)"}]


def _messages(conversation: tuple[Said | Reply, ...]) -> list[Any]:
    """The answers to all of a reply's calls go in one message."""
    messages: list[Any] = []
    for entry in conversation:
        role = "user" if isinstance(entry, Said) else "assistant"
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += _blocks(entry)
    return messages


def _thinking(exchange: Exchange) -> dict[str, Any]:
    """Each model takes only some of these forms."""
    effort = exchange.chat.calls.reasoning
    option = f"--reasoning {effort}"
    if not effort:
        return {}
    if effort == "none":
        if exchange.may_send("thinking", "disabled"):
            return {"thinking": {"type": "disabled"}}
        is_sent = exchange.may_send("thinking", "between_tools", option)
        return {"thinking": {"type": "between_tools"}} if is_sent else {}
    if exchange.may_send(
        "thinking", "adaptive", option if exchange.reply_tokens <= LEAST_THINKING else ""
    ):
        level = {"output_config": {"effort": effort}} if exchange.effort("effort") else {}
        return {"thinking": {"type": "adaptive"}, **level}
    if exchange.reply_tokens > LEAST_THINKING and exchange.may_send("thinking", "enabled", option):
        budget = max(LEAST_THINKING, int(THINKING_SHARES[effort] * exchange.reply_tokens))
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    return {}


def _request(exchange: Exchange) -> MessageCreateParamsStreaming:
    chat = exchange.chat
    request: MessageCreateParamsStreaming = {
        "model": chat.model.id,
        "max_tokens": exchange.reply_tokens,
        "messages": (messages := _messages(chat.conversation)),
        "stream": True,
    }
    # Two prefixes are cached: the tools with the system text, and the conversation so far.
    if chat.system:
        request["system"] = [
            {"type": "text", "text": chat.system, "cache_control": {"type": "ephemeral"}}
        ]
    if chat.tools or len(messages) > 1:
        messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    if chat.tools:
        request["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": dict(t.parameters)}
            for t in chat.tools
        ]
    return cast(MessageCreateParamsStreaming, {**request, **_thinking(exchange)})


def _reply(blocks: list[dict[str, Any]], stop: str) -> Reply:
    calls, finish = [], FINISHES.get(stop, "complete")
    for block in blocks:
        if block["type"] == "tool_use":
            arguments = block.pop("partial_json", "") or json.dumps(block["input"])
            calls.append(ToolCall(id=block["id"], name=block["name"], arguments=arguments))
            block["input"] = arguments_of(calls[-1])
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(calls) if finish == "complete" else (),
        finish=finish,
        native=tuple(block for block in blocks if block["type"] != "text" or block["text"].strip()),
    )


async def complete(exchange: Exchange) -> Reply:
    """The SDK's own assembly raises on a tool's bad JSON, which the model should hear about."""
    chat, stop = exchange.chat, None
    blocks: dict[int, dict[str, Any]] = {}
    messages = client(exchange.route, exchange.key).messages
    async with await messages.create(**_request(exchange), timeout=chat.calls.silence_s) as stream:
        async for event in stream:
            exchange.pieces += 1
            if event.type == "message_start":
                usage = event.message.usage
                exchange.cache_read_tokens = usage.cache_read_input_tokens or 0
                exchange.cache_write_tokens = usage.cache_creation_input_tokens or 0
                cached = exchange.cache_read_tokens + exchange.cache_write_tokens
                exchange.input_tokens = usage.input_tokens + cached
            elif event.type == "content_block_start":
                blocks[event.index] = event.content_block.to_dict(mode="json")
            elif event.type == "content_block_delta" and (name := DELTAS.get(event.delta.type)):
                block = blocks[event.index]
                block[name] = (block.get(name) or "") + getattr(event.delta, name)
            elif event.type == "message_delta":
                stop, exchange.output_tokens = event.delta.stop_reason, event.usage.output_tokens
    if stop is None:
        raise CutShortError
    return _reply(list(blocks.values()), stop)
