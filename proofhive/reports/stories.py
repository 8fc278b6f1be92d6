"""A turn as a report's timeline shows it. Pure."""

import json
from typing import Any

from actors.llm.templates import shortened
from messages.chat import Reply, ToolCall
from messages.events import ModelAsked
from proofhive.render.teams import Rendering

TEXT_LENGTH = 1_000_000

Item = str | dict[str, Any]
"""A text; or a `prompt`, an `image`, or a `call` with its `arguments` and its `answer`."""


def _call(call: ToolCall) -> dict[str, Any]:
    """Each argument is shown as its own text, and not as JSON."""
    try:
        given = json.loads(call.arguments or "{}").items()
    except (ValueError, AttributeError, RecursionError):
        given = [("arguments", call.arguments)]
    texts = [(k, v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)) for k, v in given]
    return {"call": call.name, "arguments": texts}


def items(rendering: Rendering, turn: Any) -> list[Item]:
    found: list[Item] = []
    calls: dict[tuple[int, str | None], dict[str, Any]] = {}
    for event in turn.events:
        texts = rendering.event(event)
        if isinstance(event, ModelAsked):
            for answer in event.answers:
                calls.get((event.sample, answer.call), {})["answer"] = answer.text
            found += [{"prompt": shortened(event.prompt, TEXT_LENGTH)}] if event.prompt else []
        reply = event.outcome if isinstance(event, ModelAsked) else None
        texts += [reply.text] if isinstance(reply, Reply) and reply.text else []
        found += (shortened(text, TEXT_LENGTH) for text in texts)
        for call in reply.calls if isinstance(reply, Reply) else ():
            calls[event.sample, call.id] = _call(call)
            found.append(calls[event.sample, call.id])
        found += ({"image": image} for image in rendering.images(event))
    return [*found, *filter(None, [shortened(rendering.told(turn), TEXT_LENGTH)])]
