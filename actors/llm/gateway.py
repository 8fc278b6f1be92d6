"""Every model call goes through here: it holds the keys, the limits and the budgets."""

import asyncio
import contextlib
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from actors.llm.attempt import Api, Exchange
from actors.llm.budget import Budget, prompt_tokens
from actors.llm.faults import Fault, diagnose
from actors.llm.prices import cost
from actors.llm.rate_limit import RateLimit
from messages.chat import Chat, Refusal, Reply, Usage
from messages.providers import ADDRESSES
from messages.settings import Calls, Model, Provider

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 300.0
MESSAGE_LENGTH = 400


def protocol(provider: str, *, responses: bool = False) -> Api:
    """Each SDK takes a second to import, so only those in use are."""
    if provider == "anthropic":
        from actors.llm import claude

        return claude
    from actors.llm import completions
    from actors.llm import responses as responses_api

    return responses_api if responses else completions


def without_keys(text: str, keys: Iterable[str]) -> str:
    for key in keys:
        # A local server's `x` or `EMPTY` is no secret, and may well be part of a proof.
        text = text.replace(key, "[key]") if len(key) >= 8 else text
    return text


@dataclass
class Account:
    keys: dict[Provider, str] = field(repr=False)
    budget: Budget
    cap: Calls | None
    """A sweep's limits. Those in a request are then for its run alone."""
    runs: dict[str, Budget]
    stopped: Refusal | None = None

    async def reserve(
        self, chat: Chat, held: contextlib.ExitStack, used: list[Usage]
    ) -> int | Refusal:
        """The length of reply that there is room for. Leaving `held` charges what is in `used`."""

        async def take(budget: Budget, request: Chat) -> int | Refusal:
            reservation = await budget.reserve(request)
            if isinstance(reservation, Refusal):
                return reservation
            held.callback(lambda: budget.settle(reservation, sum(used, Usage())))
            return reservation.usage.output_tokens

        if not self.cap:
            return await take(self.budget, chat)
        own = self.runs.setdefault(chat.run.partition("/")[0], Budget(Usage(), "cell"))
        if isinstance(tokens := await take(own, chat), Refusal):
            return tokens
        limits = self.cap.model_dump(include={"max_tokens", "max_cost"}) | {"reply_tokens": tokens}
        whole = chat.model_copy(update={"calls": chat.calls.model_copy(update=limits)})
        granted = await take(self.budget, whole)
        if granted == tokens or (isinstance(granted, Refusal) and granted.cause == "fatal"):
            return granted
        # A shorter reply would count against whichever arm came last.
        message = "The sweep's budget is spent (--max-cost, --max-tokens); resume it with more."
        return Refusal(cause="fatal", message=message)


def _usage(exchange: Exchange, reply: Reply | None) -> Usage:
    """The provider's own count, or an estimate where it gave none."""
    chat = exchange.chat
    if not exchange.pieces:
        return Usage()
    tokens_in = exchange.input_tokens or prompt_tokens(chat) * 2 // 3
    written = len(reply.model_dump_json(exclude_defaults=True)) // 3 if reply else exchange.pieces
    tokens_out = written if exchange.output_tokens is None else exchange.output_tokens
    cached = exchange.cache_read_tokens, exchange.cache_write_tokens
    price = cost(chat.model, chat.calls, tokens_in, tokens_out, *cached)
    return Usage(input_tokens=tokens_in, output_tokens=tokens_out, cost=price)


@dataclass
class PendingChat:
    """One request, through all of its attempts."""

    chat: Chat
    account: Account
    worked_s: float = 0.0
    usage: Usage = field(default_factory=Usage)


class Gateway:
    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}
        self._arrivals: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._rate_limits: dict[tuple[str, str], RateLimit] = defaultdict(RateLimit)
        self._refused: dict[Model, frozenset[str]] = defaultdict(frozenset)

    async def register(
        self,
        job: str,
        keys: Mapping[Provider, str],
        spent: Usage,
        cap: Calls | None = None,
        runs: Mapping[str, Usage] | None = None,
    ) -> None:
        """The gateway runs on the job's own node, so keys never cross a network."""
        budgets = {run: Budget(used, "cell") for run, used in (runs or {}).items() if cap}
        self._accounts.setdefault(job, Account(dict(keys), Budget(spent), cap, budgets))
        if arrival := self._arrivals.pop(job, None):
            arrival.set()
        for provider in keys:
            protocol(provider)

    async def spent(self, job: str) -> Usage:
        return self._accounts[job].budget.spent if job in self._accounts else Usage()

    async def forget(self, job: str) -> None:
        self._accounts.pop(job, None)

    async def chat(self, request: Chat) -> tuple[Reply | Refusal, float]:
        if request.job not in self._accounts:  # After a restart, the host registers it again.
            await self._arrivals[request.job].wait()
        pending = PendingChat(request, self._accounts[request.job])
        outcome = await self._persist(pending)
        text = outcome.model_copy(update={"usage": pending.usage}).model_dump_json()
        outcome = outcome.model_validate_json(without_keys(text, pending.account.keys.values()))
        if isinstance(outcome, Refusal):
            outcome = outcome.model_copy(update={"message": outcome.message[:MESSAGE_LENGTH]})
        return outcome, pending.worked_s

    async def _persist(self, pending: PendingChat) -> Reply | Refusal:
        chat, failures = pending.chat, 0
        rate_limit = self._rate_limits[chat.model.provider, chat.model.base_url]
        while True:
            async with rate_limit.slot(chat.calls):
                outcome = await self._within_budget(pending)
                if isinstance(outcome, Fault) and outcome.wait_s:
                    rate_limit.pause(min(outcome.wait_s, LONGEST_WAIT_S))
            if not isinstance(outcome, Fault):
                return outcome
            match outcome.remedy:
                case "omit":
                    self._refused[chat.model] |= {outcome.option}
                    continue
                case "shorten":
                    return Refusal(cause="too_long", message=outcome.message)
                case "stop":
                    pending.account.stopped = Refusal(cause="fatal", message=outcome.message)
                    return pending.account.stopped
            failures += 1
            hopeless = outcome.remedy == "give_up" or (outcome.wait_s or 0) > LONGEST_WAIT_S
            if hopeless or failures > chat.calls.retries or pending.worked_s >= chat.seconds:
                return Refusal(cause="outage", message=outcome.message)
            if outcome.wait_s is None:
                backoff = min(FIRST_WAIT_S * 2**failures, 60)
                await asyncio.sleep(backoff * random.uniform(0.5, 1))

    async def _within_budget(self, pending: PendingChat) -> Reply | Refusal | Fault:
        chat, account, used = pending.chat, pending.account, list[Usage]()
        with contextlib.ExitStack() as held:
            tokens = account.stopped or await account.reserve(chat, held, used)
            if isinstance(tokens, Refusal):
                return tokens
            key = account.keys.get(chat.model.provider, "")
            exchange = Exchange(chat, key, tokens, self._refused[chat.model])
            began, outcome = time.monotonic(), None
            try:
                seconds = chat.seconds - pending.worked_s
                outcome = account.stopped or await _attempt(exchange, seconds)
                return outcome
            finally:
                used.append(_usage(exchange, outcome if isinstance(outcome, Reply) else None))
                pending.usage += used[0]
                pending.worked_s += time.monotonic() - began


async def _attempt(exchange: Exchange, seconds: float) -> Reply | Refusal | Fault:
    model = exchange.chat.model
    # A proxy that stands in for OpenAI may have chat completions alone.
    responses = model.provider == "openai" and (
        model.base_url == ADDRESSES["openai"] or exchange.may_send("responses")
    )
    try:
        async with asyncio.timeout(seconds):
            reply = await protocol(model.provider, responses=responses).complete(exchange)
    except Exception as error:  # A server can send anything, and the SDKs do not check it.
        if isinstance(error, TimeoutError) and exchange.pieces:
            return Refusal(cause="timeout", message="the model was still writing")
        return diagnose(error, model, exchange.sent)
    if reply.finish == "refused":
        return Fault("retry", f"{model.id} refused to answer")
    if reply.finish == "complete" and not reply.text.strip() and not reply.calls:
        return Fault("retry", f"{model.id} gave an empty reply")
    return reply
