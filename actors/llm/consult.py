"""A role's turn with its model: the prompt, parallel samples, and what to do if none answers."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from actors.llm.conversation import Conversation, Toolbox
from actors.llm.templates import BYTES_PER_TOKEN, Prompts
from actors.runtime.turn import TurnContext
from messages.base import ProofhiveError
from messages.chat import Chat, Entries, Refusal, Reply, Said, size_of
from messages.events import Cause, Halted, ModelAsked

SHRINKS = 4
HALTS: dict[str, Cause] = {
    "fatal": "provider_fatal",
    "max_tokens": "max_tokens",
    "max_cost": "max_cost",
    "outage": "provider",
    "too_long": "provider",
}


@dataclass(frozen=True)
class Sample:
    texts: tuple[str, ...]
    refusal: Refusal | None
    worked_s: float
    start: Entries
    """The conversation that it was asked with."""
    added: Entries


def chat_for(context: TurnContext[Any], system: str, conversation: Entries, **more: Any) -> Chat:
    settings = context.state.settings
    usual = {
        "job": context.state.task.job,
        "run": context.state.run,
        "model": settings.models[context.role],
        "calls": settings.calls,
        "seconds": context.seconds_left,
    }
    return Chat(system=system, conversation=conversation, **usual | more)


def record_reply(
    context: TurnContext[Any],
    chat: Chat,
    said: Sequence[Said],
    outcome: Reply | Refusal,
    sample: int = 0,
) -> None:
    """With nothing newly `said`, it is the reply to the chat's own prompt."""
    texts = [each.text for each in said if not each.call]
    if not said:
        texts = [chat.system if len(chat.conversation) == 1 else "", chat.conversation[-1].text]
    for dropped in outcome.dropped:
        context.record(dropped)
    asked = ModelAsked(
        role=context.role,
        model=chat.model.id,
        prompt="\n\n".join(filter(None, texts)),
        outcome=outcome,
        sample=sample,
        answers=tuple(each for each in said if each.call),
    )
    context.record(asked)


def _chat(context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox, shrunk: int) -> Chat:
    """Some servers count the longest reply as context, so that shrinks with the prompt."""
    calls = context.state.settings.calls
    (system, conversation), reply_tokens = prompts(calls.prompt_tokens), calls.reply_tokens
    if shrunk:
        tokens = min(calls.prompt_tokens, size_of(conversation) // BYTES_PER_TOKEN)
        system, conversation = prompts(tokens >> shrunk)
        reply_tokens = max(reply_tokens >> shrunk, min(reply_tokens, 256))
    return chat_for(
        context,
        system,
        conversation,
        calls=calls.model_copy(update={"reply_tokens": reply_tokens}),
        tools=tuple(tool.tool() for tool in toolbox.tools) if calls.tools else (),
        needs_tools=toolbox.is_needed,
    )


async def _sample(
    context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox, number: int
) -> Sample:
    def heard(said: Sequence[Said], outcome: Reply | Refusal) -> None:
        record_reply(context, chat, said, outcome, number)

    conversation = Conversation(context.services.models, toolbox, heard)
    for shrunk in range(SHRINKS + 1):
        outcome = await conversation.run(chat := _chat(context, prompts, toolbox, shrunk))
        if not (isinstance(outcome, Refusal) and outcome.cause == "too_long"):
            break
    course = conversation.worked_s, chat.conversation, tuple(conversation.added)
    if isinstance(outcome, Refusal):
        return Sample((), outcome, *course)
    said = () if outcome.calls else (outcome.text,)
    return Sample(tuple(conversation.finals) or said, None, *course)


async def sampled(
    context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox, samples: int
) -> list[Sample]:
    """A fault that left no answer halts the run, and so does one that stops the job."""
    try:
        done = await asyncio.gather(
            *(_sample(context, prompts, toolbox, n) for n in range(samples))
        )
    except ProofhiveError as error:
        context.record(Halted(cause="provider_fatal", message=str(error)))
        return []
    is_answered = any(sample.texts for sample in done)
    # The answers that came in time are not lost because another sample ran out of it.
    context.worked_s += max(sample.worked_s for sample in done if sample.texts or not is_answered)
    refusals = {sample.refusal.cause: sample.refusal for sample in done if sample.refusal}
    for cause, halt in HALTS.items():
        if cause in refusals and (cause == "fatal" or not is_answered):
            context.record(Halted(cause=halt, message=refusals[cause].message))
            break
    return done


async def consult(context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox) -> list[str]:
    """What the model answered."""
    return [text for sample in await sampled(context, prompts, toolbox, 1) for text in sample.texts]
