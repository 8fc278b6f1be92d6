"""A role's turn with its model: the prompt, parallel samples, and what to do if none answers."""

import asyncio
from dataclasses import dataclass
from typing import Any

from actors.llm.conversation import Conversation, Toolbox
from actors.llm.templates import BYTES_PER_TOKEN, Prompts
from actors.runtime.turn import TurnContext
from messages.base import ProofhiveError
from messages.chat import Chat, Refusal, Reply, Said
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


def _chat(context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox, shrunk: int) -> Chat:
    """Some servers count the longest reply as context, so that shrinks with the prompt."""
    calls = context.state.settings.calls
    (system, prompt), reply_tokens = prompts(calls.prompt_tokens), calls.reply_tokens
    if shrunk:
        tokens = min(calls.prompt_tokens, len(prompt.encode()) // BYTES_PER_TOKEN)
        system, prompt = prompts(tokens >> shrunk)
        reply_tokens = max(reply_tokens >> shrunk, min(reply_tokens, 256))
    return Chat(
        job=context.state.task.job,
        run=context.state.run,
        model=context.state.settings.models[context.role],
        calls=calls.model_copy(update={"reply_tokens": reply_tokens}),
        system=system,
        conversation=(Said(text=prompt),),
        tools=tuple(tool.tool() for tool in toolbox.tools) if calls.tools else (),
        needs_tools=toolbox.is_needed,
        seconds=context.seconds_left,
    )


async def _sample(context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox) -> Sample:
    def heard(prompt: str, outcome: Reply | Refusal) -> None:
        model = context.state.settings.models[context.role].id
        for dropped in outcome.dropped:
            context.record(dropped)
        context.record(ModelAsked(role=context.role, model=model, prompt=prompt, outcome=outcome))

    conversation = Conversation(context.services.models, toolbox, heard)
    for shrunk in range(SHRINKS + 1):
        outcome = await conversation.run(_chat(context, prompts, toolbox, shrunk))
        if not (isinstance(outcome, Refusal) and outcome.cause == "too_long"):
            break
    if isinstance(outcome, Refusal):
        return Sample((), outcome, conversation.worked_s)
    said = () if outcome.calls else (outcome.text,)
    return Sample(tuple(conversation.finals) or said, None, conversation.worked_s)


async def consult(
    context: TurnContext[Any], prompts: Prompts, toolbox: Toolbox, samples: int = 1
) -> list[str]:
    """What the model answered. A fault that left no answer halts the run."""
    try:
        done = await asyncio.gather(*(_sample(context, prompts, toolbox) for _ in range(samples)))
    except ProofhiveError as error:
        context.record(Halted(cause="provider_fatal", message=str(error)))
        return []
    texts = [text for sample in done for text in sample.texts]
    # The answers that came in time are not lost because another sample ran out of it.
    context.worked_s += max(sample.worked_s for sample in done if sample.texts or not texts)
    refusals = {sample.refusal.cause: sample.refusal for sample in done if sample.refusal}
    for cause, halt in HALTS.items():
        if cause in refusals and not texts:
            context.record(Halted(cause=halt, message=refusals[cause].message))
            break
    return texts
