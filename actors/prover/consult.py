"""A role's turn with its model: the prompt, parallel samples, and what to do if none answers."""

import asyncio
import functools
from dataclasses import dataclass

from actors.llm.conversation import Conversation, Toolbox
from actors.prover import prompts, replies, tools
from actors.prover.desk import Desk
from messages import pool
from messages.base import ProofhiveError
from messages.chat import Chat, Refusal, Reply, Said
from messages.prover import events as e

SHRINKS = 4
HALTS: dict[str, e.Cause] = {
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


def _chat(desk: Desk, template: str, brief: prompts.Brief, shrunk: int) -> Chat:
    """Some servers count the longest reply as context, so that shrinks with the prompt."""
    settings = desk.state.settings
    tokens, reply_tokens = settings.calls.prompt_tokens >> shrunk, settings.calls.reply_tokens
    prompt = prompts.render(template, brief, settings.prompts, settings.calls.prompt_tokens)
    if shrunk:
        tokens = min(tokens, len(prompt.encode()) // prompts.BYTES_A_TOKEN >> shrunk)
        prompt = prompts.render(template, brief, settings.prompts, tokens)
        reply_tokens = max(reply_tokens >> shrunk, min(reply_tokens, 256))
    return Chat(
        job=desk.state.task.job,
        model=settings.models[desk.role],
        calls=settings.calls.model_copy(update={"reply_tokens": reply_tokens}),
        system=prompts.render("system", brief, settings.prompts, tokens),
        conversation=(Said(text=prompt),),
        tools=tuple(tool.tool() for tool in tools.TOOLS[desk.role]) if brief.tools else (),
        seconds=desk.seconds_left,
    )


async def _sample(desk: Desk, template: str, brief: prompts.Brief, toolbox: Toolbox) -> Sample:
    def heard(prompt: str, outcome: Reply | Refusal) -> None:
        model = desk.state.settings.models[desk.role].id
        desk.record(e.ModelAsked(role=desk.role, model=model, prompt=prompt, outcome=outcome))

    conversation = Conversation(desk.models, toolbox, heard)
    for shrunk in range(SHRINKS + 1):
        outcome = await conversation.run(_chat(desk, template, brief, shrunk))
        if not (isinstance(outcome, Refusal) and outcome.cause == "too_long"):
            break
    if isinstance(outcome, Refusal):
        return Sample((), outcome, conversation.worked_s)
    said = () if outcome.calls else (outcome.text,)
    return Sample(tuple(conversation.finals) or said, None, conversation.worked_s)


async def consult(
    desk: Desk, template: str, samples: int = 1
) -> tuple[list[str], pool.Surroundings]:
    """What the model answered. A fault that left no answer halts the run."""
    place = await desk.ask(pool.Read(**desk.here()))
    brief = prompts.brief(desk.state, desk.role, place, tools=desk.state.settings.calls.tools)
    toolbox = Toolbox(tools.TOOLS[desk.role], functools.partial(tools.use, desk), tools.ANSWERS)
    try:
        done = await asyncio.gather(
            *(_sample(desk, template, brief, toolbox) for _ in range(samples))
        )
    except ProofhiveError as error:
        desk.record(e.Halted(cause="provider_fatal", message=str(error)))
        return [], place
    texts = [text for sample in done for text in sample.texts]
    # The answers that came in time are not lost because another sample ran out of it.
    desk.worked_s += max(sample.worked_s for sample in done if sample.texts or not texts)
    refusals = {sample.refusal.cause: sample.refusal for sample in done if sample.refusal}
    for cause, halt in HALTS.items():
        if cause in refusals and not texts:
            desk.record(e.Halted(cause=halt, message=refusals[cause].message))
            break
    return texts, place


async def attempts(desk: Desk, method: e.Method, template: str, samples: int) -> list[e.Attempt]:
    """The candidates in the model's answers, each once."""
    texts, place = await consult(desk, template, samples)
    found: dict[str, e.Attempt] = {}
    for text in texts:
        confidence, why = desk.remarks.get(text, (0.5, "from the model's reply"))
        name = desk.state.task.hole.declaration
        for proof in replies.candidates(text, name, place.before, place.theorems):
            attempt = e.Attempt(method=method, text=proof, confidence=confidence, explanation=why)
            found.setdefault(proof, attempt)
    return list(found.values())
