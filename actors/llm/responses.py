"""The Responses API, where OpenAI's models can both reason and call tools."""

from typing import Any

from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from actors.llm.attempt import CutShortError, Exchange
from actors.llm.completions import client
from actors.llm.completions import models as models
from messages.chat import Finish, Reply, Said, ToolCall


def _items(entry: Said | Reply) -> list[Any]:
    if isinstance(entry, Reply):
        whole = entry.native and entry.finish == "complete"
        return list(entry.native) if whole else [{"role": "assistant", "content": entry.text}]
    if entry.call:
        return [{"type": "function_call_output", "call_id": entry.call, "output": entry.text}]
    return [{"role": "user", "content": entry.text}]


def _request(exchange: Exchange) -> ResponseCreateParamsStreaming:
    chat = exchange.chat
    request: ResponseCreateParamsStreaming = {
        "model": chat.model.id,
        "input": [item for entry in chat.conversation for item in _items(entry)],
        "max_output_tokens": exchange.reply_tokens,
        "store": False,
        "stream": True,
    }
    if chat.system:
        request["instructions"] = chat.system
    # Nothing is stored at OpenAI, so the reasoning has to travel with the conversation.
    if exchange.may_send("encrypted"):
        request["include"] = ["reasoning.encrypted_content"]
    if (temperature := exchange.temperature()) is not None:
        request["temperature"] = temperature
    if effort := exchange.effort("reasoning"):
        request["reasoning"] = {"effort": effort}
    if exchange.tools():
        request["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": dict(tool.parameters),
                "strict": False,
            }
            for tool in chat.tools
        ]
    return request


def _reply(response: Response) -> Reply:
    parts = [part for item in response.output if item.type == "message" for part in item.content]
    reason = response.incomplete_details and response.incomplete_details.reason
    finish: Finish = "truncated" if response.status == "incomplete" else "complete"
    if reason == "content_filter" or any(part.type == "refusal" for part in parts):
        finish = "refused"
    return Reply(
        text="".join(part.text for part in parts if part.type == "output_text"),
        calls=tuple(
            ToolCall(id=item.call_id, name=item.name, arguments=item.arguments)
            for item in response.output
            if item.type == "function_call" and finish == "complete"
        ),
        finish=finish,
        native=tuple(
            item.model_dump(mode="json", exclude_unset=True, by_alias=True)
            for item in response.output
        ),
    )


async def complete(exchange: Exchange) -> Reply:
    chat = exchange.chat
    responses = client(exchange.route, exchange.key).responses
    async with await responses.create(**_request(exchange), timeout=chat.calls.silence_s) as stream:
        async for event in stream:
            exchange.pieces += 1
            if event.type == "error":
                raise CutShortError({"code": event.code, "message": event.message})
            if event.type == "response.failed":
                error = event.response.error
                raise CutShortError(error.to_dict() if error else None)
            if event.type == "response.completed" or event.type == "response.incomplete":
                if usage := event.response.usage:
                    exchange.input_tokens = usage.input_tokens
                    exchange.output_tokens = usage.output_tokens
                    details = usage.input_tokens_details
                    exchange.cache_read_tokens = details.cached_tokens if details else 0
                    exchange.cache_write_tokens = getattr(details, "cache_write_tokens", 0) or 0
                return _reply(event.response)
    raise CutShortError
