"""Puts a chat completion together from its chunks, with all that must be sent back of it."""

import json
from typing import Any

from openai.types.chat import ChatCompletionChunk

from actors.llm.attempt import arguments_of
from messages.chat import Finish, Reply, ToolCall

FINISHES: dict[str, Finish] = {
    "length": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
    "sensitive": "refused",
}
# The kinds of OpenRouter's reasoning blocks that arrive in pieces, and the field that is split.
SPLIT_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class Assembly:
    def __init__(self) -> None:
        self.finish: str | None = None
        self._text = self._thinking = ""
        self._is_refusal = False
        self._calls: list[dict[str, Any]] = []
        self._reasoning: dict[str, str] = {}
        self._details: list[dict[str, Any]] = []

    def add(self, chunk: ChatCompletionChunk) -> None:
        for choice in (chunk.choices or [])[:1]:
            self.finish = choice.finish_reason or self.finish
            delta: dict[str, Any] = choice.delta.to_dict(warnings=False) if choice.delta else {}
            self._add_content(delta.get("content") or "")
            self._is_refusal |= bool(delta.get("refusal"))
            for name in ("reasoning_content", "reasoning"):
                if isinstance(more := delta.get(name), str) and more:
                    self._reasoning[name] = self._reasoning.get(name, "") + more
            for piece in delta.get("reasoning_details") or ():
                self._add_detail(piece)
            for piece in delta.get("tool_calls") or ():
                self._add_call(piece)

    def _add_content(self, content: str | list[dict[str, Any]]) -> None:
        """Mistral's reasoning models send typed parts."""
        parts: list[dict[str, Any]] = [{"text": content}] if isinstance(content, str) else content
        for part in parts:
            self._text += part.get("text") or ""
            self._thinking += "".join(each.get("text", "") for each in part.get("thinking") or ())

    def _add_detail(self, piece: dict[str, Any]) -> None:
        """A block's signature comes with its last piece, and holds only for the whole."""
        last = self._details[-1] if self._details else {}
        is_same = all(last.get(name) == piece.get(name) for name in ("type", "index"))
        if (
            is_same
            and (name := SPLIT_DETAILS.get(piece.get("type", "")))
            and not last.get("signature")
        ):
            whole = (last.get(name) or "") + (piece.get(name) or "")
            last |= {key: value for key, value in piece.items() if value} | {name: whole}
        else:
            self._details.append(dict(piece))

    def _add_call(self, piece: dict[str, Any]) -> None:
        index, given, function = piece.get("index"), piece.get("id"), piece.get("function") or {}
        same = (
            c for c in self._calls[::-1] if c["index"] == index and given in (None, "", c["id"])
        )
        call = next(same, None)
        if call is None or (index is None and not given and function.get("name") and call["name"]):
            given = given or f"call{len(self._calls):05}"
            self._calls.append(call := {"index": index, "id": given, "name": "", "arguments": ""})
        arguments = function.get("arguments") or ""
        call["name"] = function.get("name") or call["name"]
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if extra := piece.get("extra_content"):  # Gemini's thought signature.
            call["extra"] = {"extra_content": extra}

    def _message(self, calls: tuple[ToolCall, ...]) -> dict[str, Any]:
        content: Any = self._text
        if self._thinking:
            content = [{"type": "thinking", "thinking": [{"type": "text", "text": self._thinking}]}]
            content += [{"type": "text", "text": self._text}] if self._text else []
        sent = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(arguments_of(call))},
                **pieces.get("extra", {}),
            }
            for call, pieces in zip(calls, self._calls, strict=True)
        ]
        reasoning = {"reasoning_details": self._details} if self._details else self._reasoning
        return {"role": "assistant", "content": content, "tool_calls": sent, **reasoning}

    def reply(self) -> Reply:
        calls = tuple(ToolCall(**call) for call in self._calls)
        return Reply(
            text=self._text,
            calls=calls,
            finish="refused" if self._is_refusal else FINISHES.get(self.finish or "", "complete"),
            native=(self._message(calls),) if calls else (),
        )
