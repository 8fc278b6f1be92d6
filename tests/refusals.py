"""What the real servers refuse in any request, whatever the model."""

import itertools


def _completions(body):
    waiting = set()
    roles = [message["role"] for message in body["messages"]]
    if ("tool", "user") in itertools.pairwise(roles):
        yield "Unexpected role 'user' after role 'tool'"
    for message in body["messages"]:
        if message["role"] == "tool" and message["tool_call_id"] not in waiting:
            yield "a tool message must answer a preceding tool call"
        if message["role"] != "tool" and waiting:
            yield "each tool call must be followed by its tool message"
        if message.get("tool_calls") == []:
            yield "tool_calls is an empty array"
        waiting = waiting - {message.get("tool_call_id")}
        waiting |= {call["id"] for call in message.get("tool_calls", ())}
        details = message.get("reasoning_details", ())
        if any(each["type"] == "reasoning.text" and not each.get("signature") for each in details):
            yield "Invalid `signature` in `thinking` block"


def _messages(body):
    for block in (block for message in body["messages"] for block in message["content"]):
        if block["type"] == "text" and not block["text"].strip():
            yield "messages: text content blocks must contain non-whitespace text"
        if block["type"] == "thinking" and not block["signature"]:
            yield "Invalid `signature` in `thinking` block"
    if (
        not 1024
        <= body.get("thinking", {}).get("budget_tokens", 1024)
        < max(body["max_tokens"], 1025)
    ):
        yield "`max_tokens` must be greater than `thinking.budget_tokens`, and that at least 1024"


def _responses(body):
    items = body["input"]
    calls = {item["call_id"] for item in items if item.get("type") == "function_call"}
    if calls != {item["call_id"] for item in items if item.get("type") == "function_call_output"}:
        yield "No tool output found for function call"
    if body["max_output_tokens"] < 16:
        yield "Invalid 'max_output_tokens': integer below minimum value"


def objection(path, body):
    checks = {"completions": _completions, "messages": _messages, "responses": _responses}
    return next(checks[path.rpartition("/")[2]](body), None)
