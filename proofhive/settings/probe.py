"""Asks a provider directly, with no team: for its models, and for a trial tool call."""

import asyncio
import os
from collections.abc import Iterator, Sequence

from actors.llm.conversation import Arguments, Conversation, Toolbox
from actors.llm.faults import diagnose
from actors.llm.gateway import Gateway, protocol, without_keys
from actors.llm.network import route_to, users_network
from messages.base import ProofhiveError
from messages.chat import Chat, Refusal, Reply, Said, Usage
from messages.settings import Model, Provider
from proofhive.settings.layers import Layer
from proofhive.settings.providers import access, workspace_of
from proofhive.settings.resolve import Config

SECRET, TRIAL_S, TRIAL_TOKENS = "7351", 180, 2000
Finding = tuple[str, str, str]
"""`ok`, `warn` or `FAIL`, what it is about, and what was found."""


class LookUp(Arguments):
    """Gives the number that is stored under a name."""

    name: str


def forget_sdk_variables() -> None:
    """The SDKs would add the user's organisation and headers, whoever the server is."""
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        del os.environ[name]


async def model_ids(layers: Sequence[Layer], provider: Provider) -> list[str]:
    found = access(layers, provider)
    try:
        route = route_to(found.base_url, users_network(workspace_of(layers)))
        return sorted(await protocol(provider).models(route, found.key))
    except Exception as error:  # A server can send anything, and the SDKs do not check it.
        if getattr(error, "status_code", None) == 404:
            raise ProofhiveError(f"{found.base_url} has no list of models.") from None
        fault = diagnose(error, Model(provider=provider, id="", base_url=found.base_url))
        message = without_keys(fault.message, [found.key]).rstrip(".")
        raise ProofhiveError(f"The models cannot be listed: {message}.") from None


async def _converse(config: Config, model: Model) -> tuple[list[Reply | Refusal], list[str]]:
    async def look_up(_: LookUp) -> str:
        return SECRET

    gateway, outcomes, calls = Gateway(), list[Reply | Refusal](), config.settings.calls
    await gateway.register("", config.keys, Usage(), network=users_network(config.workspace))
    chat = Chat(
        job="",
        model=model,
        calls=calls.model_copy(
            update={"reply_tokens": min(calls.reply_tokens, TRIAL_TOKENS), "retries": 1}
        ),
        system="",
        conversation=(Said(text="Call look_up with the name `test`, and tell me the number."),),
        tools=(LookUp.tool(),),
        seconds=TRIAL_S,
    )
    toolbox = Toolbox([LookUp], look_up, most=1)
    last = await Conversation(gateway, toolbox, lambda _, heard: outcomes.append(heard)).run(chat)
    return outcomes if last in outcomes else [*outcomes, last], await gateway.remarks("")


def trial(config: Config, model: Model) -> Iterator[Finding]:
    """Two turns: the model calls a tool, and then uses its answer."""
    outcomes, remarks = asyncio.run(_converse(config, model))
    first, last = outcomes[0], outcomes[-1]
    yield from (("warn", "Option", remark) for remark in remarks)
    if isinstance(first, Refusal):
        yield "FAIL", "Reply", first.message
        return
    yield "ok", "Reply", f"{model.id} answers"
    if not any(isinstance(each, Reply) and each.calls for each in outcomes):
        yield "warn", "Tools", "it called no tool; `prove --no-tools` and `analyze` need none"
    elif isinstance(last, Refusal):
        yield "FAIL", "Tools", f"it calls a tool, but the second turn fails: {last.message}"
    elif SECRET in last.text:
        yield "ok", "Tools", "it calls a tool, and uses the answer"
    else:
        yield "warn", "Tools", "it calls a tool, but did not use the answer"
    used = sum((each.usage for each in outcomes), Usage())
    if used.cost is None:
        yield "warn", "Cost", f"{used.tokens} tokens; --max-cost needs a price under [prices]"
    else:
        yield "ok", "Cost", f"{used.tokens} tokens, ${used.cost:.4f}"
