"""A conversation with a model that may call tools, for any team."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from messages.chat import Chat, Models, Refusal, Reply, Said, Tool, ToolCall

MAX_CALLS = 10
MAX_CUTS = 2
ANSWER_LENGTH = 4000
NO_CALLS_LEFT = "No tool calls are left in this turn. Give your answer now."
CUT = "Your reply reached the length limit. Give just the answer, without explanation."


class Arguments(BaseModel):
    """A tool: its name is the class's, and its description is the docstring."""

    @classmethod
    def tool(cls) -> Tool:
        schema = cls.model_json_schema()
        for each in (schema, *schema["properties"].values()):
            each.pop("title", None)
        name = re.sub("(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        return Tool(name=name, description=schema.pop("description"), parameters=schema)


@dataclass(frozen=True)
class Final:
    """A tool's outcome that ends the conversation."""

    value: str


@dataclass
class Toolbox:
    """Shared by the samples of one turn, so that they have `most` calls between them."""

    tools: Sequence[type[Arguments]]
    use: Callable[[Any], Awaitable[str | Final]]
    always: tuple[type[Arguments], ...] = ()
    """Giving the answer is not counted."""
    most: int = MAX_CALLS
    answer_length: int = ANSWER_LENGTH
    is_needed: bool = False
    """A model that takes no tools is of no use."""
    used: int = 0

    async def answer(self, call: ToolCall) -> str | Final:
        named = {tool.tool().name: tool for tool in self.tools}
        tool = named.get(call.name)
        try:
            arguments = tool.model_validate_json(call.arguments or "{}") if tool else None
            problem = f"There is no tool {call.name}. You have: {', '.join(named)}."
        except ValidationError as error:
            wrong = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
            arguments, problem = None, f"The arguments are not valid: {'; '.join(wrong)}."
        if not isinstance(arguments, self.always):
            if self.used >= self.most:
                return NO_CALLS_LEFT
            self.used += 1
        return problem if arguments is None else await self.use(arguments)


def _stub(reply: Reply) -> Reply:
    """Providers do not take back a reply that is empty, or was cut off, as it came."""
    return Reply(text=reply.text[-ANSWER_LENGTH:].strip() or "(cut off)", finish="truncated")


@dataclass
class Conversation:
    models: Models
    toolbox: Toolbox
    heard: Callable[[Sequence[Said], Reply | Refusal], None]
    """Called with what was newly said to the model, and what came of it."""
    worked_s: float = 0.0
    finals: list[str] = field(default_factory=list)
    added: list[Said | Reply] = field(default_factory=list)
    """By the latest `run`. A later request can go on from these: each call has its answer."""

    async def run(self, chat: Chat) -> Reply | Refusal:
        """Until a tool ends it, or the model answers in text, or its calls run out."""
        said, cuts, warned, self.added = list[Said](), 0, False, []
        while (seconds := chat.seconds - self.worked_s) > 0:
            so_far = {"seconds": seconds, "conversation": (*chat.conversation, *self.added)}
            reply, spent = await self.models.chat(chat.model_copy(update=so_far))
            self.worked_s += spent
            self.heard(said, reply)
            if isinstance(reply, Refusal):
                return reply
            if reply.calls:
                said = [await self._answer(call) for call in reply.calls]
                if self.finals or warned:
                    self.added += [reply, *said]
                    return reply
                if warned := self.toolbox.used >= self.toolbox.most:
                    last = said.pop()
                    said.append(Said(text=f"{last.text}\n\n{NO_CALLS_LEFT}", call=last.call))
            elif reply.finish == "truncated" and reply.text.count("```") < 2 and cuts < MAX_CUTS:
                cuts, said, reply = cuts + 1, [Said(text=CUT)], _stub(reply)
            elif not reply.text.strip() and reply.finish != "complete":
                message = f"{chat.model.id} used up its reply without answering (--reply-tokens)"
                return Refusal(cause="outage", message=message)
            else:
                is_whole = reply.finish == "complete" and reply.text.strip()
                self.added.append(reply if is_whole else _stub(reply))
                return reply
            self.added += [reply, *said]
        return Refusal(cause="timeout", message="the time is up")

    async def _answer(self, call: ToolCall) -> Said:
        answer = await self.toolbox.answer(call)
        if isinstance(answer, Final):
            self.finals.append(answer.value)
            answer = "Done."
        return Said(text=answer[: self.toolbox.answer_length] or "Nothing.", call=call.id)
