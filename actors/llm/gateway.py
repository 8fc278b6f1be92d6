"""Every model call goes through here: it holds the keys, the limits and the budgets."""

import asyncio
import contextlib
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from actors.llm.account import Account
from actors.llm.attempt import Api, Exchange, OptionLostError
from actors.llm.budget import Budget, prompt_tokens
from actors.llm.faults import Fault, diagnose
from actors.llm.network import route_to
from actors.llm.prices import cost
from actors.llm.rate_limit import RateLimit, Slot
from actors.system import logs
from messages.chat import Chat, Network, OptionDropped, Refusal, Reply, Said, Usage
from messages.providers import DIALECTS
from messages.settings import Calls, Provider

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 300.0
# After a restart, the host registers its jobs again within this time.
ARRIVAL_S = 120
MESSAGE_LENGTH = 400
# The reply limit is lowered no further to make room. The prompt is shortened instead.
SHORT_REPLY = 2048
# A refusal that this many runs meet in the same words, with no reply between, would meet them all.
SAME_REFUSALS = 3

_logger = logs.logger_for("gateway")


def protocol(provider: Provider, *, responses: bool = False) -> Api:
    """Each SDK takes a second to import, so only those in use are."""
    if DIALECTS[provider].protocol == "messages":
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
    if exchange.cost is not None and chat.model.id not in chat.calls.prices:
        price = exchange.cost
    return Usage(input_tokens=tokens_in, output_tokens=tokens_out, cost=price)


def _seems_cut(exchange: Exchange) -> bool:
    """Ollama drops the oldest messages when its context is full, and says nothing."""
    chat, read = exchange.chat, exchange.input_tokens or 0
    before = [entry.usage.input_tokens for entry in chat.conversation if isinstance(entry, Reply)]
    has_not_grown = read <= max(before, default=0)
    is_local = chat.model.provider == "local"
    return is_local and read >= 1000 and (has_not_grown or prompt_tokens(chat) > 3 * read)


@dataclass
class PendingChat:
    """One request, through all of its attempts."""

    chat: Chat
    account: Account
    worked_s: float = 0.0
    usage: Usage = field(default_factory=Usage)
    dropped: list[OptionDropped] = field(default_factory=list)
    empty_replies: int = 0

    def learn(self, exchange: Exchange, fault: Fault, at_once: int) -> Fault | None:
        """None if the job now knows a request that may work."""
        learnt, calls = self.account.learnt[self.chat.model], exchange.chat.calls
        if fault.remedy == "omit":
            reason = without_keys(fault.message, self.account.keys.values())[:MESSAGE_LENGTH]
            learnt.refused[exchange.sent[fault.parameter]] = reason
        elif fault.remedy == "shorten_reply" and self.chat.is_measured:
            return Fault("stop", f"{fault.message}; an evaluation keeps to --reply-tokens.")
        elif fault.remedy == "shorten_reply" and exchange.reply_tokens > SHORT_REPLY:
            learnt.reply_tokens = max(exchange.reply_tokens // 2, SHORT_REPLY)
        elif fault.remedy == "fewer_at_once" and min(at_once, calls.concurrency) > 1:
            learnt.concurrency = min(at_once, calls.concurrency) // 2
        elif fault.remedy in ("shorten_reply", "fewer_at_once"):
            return replace(fault, remedy="shorten")
        elif fault.may_last:
            runs = learnt.turned_down[fault.message]
            runs.add(self.chat.run.partition("/")[0])
            lasting = Fault("stop", f"{fault.message}, for {len(runs)} runs in a row.")
            return lasting if len(runs) >= SAME_REFUSALS else fault
        else:
            return fault
        return None

    def notice(self, exchange: Exchange) -> None:
        remarks = self.account.remarks
        for lost in exchange.dropped:
            if (remark := f"{lost}, so that is left out.") not in remarks:
                remarks[remark] = None
                self.dropped.append(lost)

    def judged(self, exchange: Exchange, reply: Reply) -> Reply | Refusal | Fault:
        """To end a turn in silence is normal once tools have answered."""
        model, last = self.chat.model.id, self.chat.conversation[-1]
        self.account.learnt[self.chat.model].turned_down.clear()
        if _seems_cut(exchange):
            cure = "raise its context (OLLAMA_CONTEXT_LENGTH, for Ollama), or lower --prompt-tokens"
            self.account.remarks[f"{model} reads only part of a long prompt; {cure}."] = None
            return Fault("shorten", f"the prompt is too long for {model}, which read part of it")
        if self.chat.is_measured:
            calls = exchange.chat.calls
            if reply.finish == "truncated" and exchange.reply_tokens < calls.reply_tokens:
                message = "what was left of the budget (--max-cost, --max-tokens) cut the reply off"
                return Refusal(
                    cause="max_cost" if calls.max_cost else "max_tokens", message=message
                )
            return reply
        if reply.finish == "refused":
            return Fault("give_up", f"{model} refused to answer")
        is_empty = reply.finish == "complete" and not reply.text.strip() and not reply.calls
        if is_empty and not (isinstance(last, Said) and last.call):
            self.empty_replies += 1
            return Fault(
                "give_up" if self.empty_replies > 1 else "retry", f"{model} gave an empty reply"
            )
        return reply


class Gateway:
    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}
        self._arrivals = asyncio.Condition()
        self._rate_limits: dict[tuple[str, str], RateLimit] = defaultdict(RateLimit)

    async def register(
        self,
        job: str,
        keys: Mapping[Provider, str],
        spent: Usage,
        cap: Calls | None = None,
        runs: Mapping[str, Usage] | None = None,
        network: Network | None = None,
        limits: Calls | None = None,
    ) -> None:
        """The gateway runs on the job's own node, so keys never cross a network."""
        budgets = {run: Budget(used, "cell") for run, used in (runs or {}).items() if cap}
        account = Account(dict(keys), Budget(spent), cap, budgets, network or Network(), limits)
        self._accounts.setdefault(job, account)
        async with self._arrivals:
            self._arrivals.notify_all()
        for provider in keys:
            protocol(provider)

    async def spent(self, job: str) -> Usage:
        return self._accounts[job].budget.spent if job in self._accounts else Usage()

    async def remarks(self, job: str) -> list[str]:
        return list(self._accounts[job].remarks) if job in self._accounts else []

    async def forget(self, job: str) -> None:
        self._accounts.pop(job, None)

    async def chat(self, request: Chat) -> tuple[Reply | Refusal, float]:
        try:
            async with asyncio.timeout(ARRIVAL_S), self._arrivals:
                await self._arrivals.wait_for(lambda: request.job in self._accounts)
        except TimeoutError:
            return Refusal(cause="outage", message="the gateway no longer knows this job"), 0.0
        pending = PendingChat(request, self._accounts[request.job])
        outcome = await self._persist(pending)
        text = outcome.model_copy(update={"usage": pending.usage}).model_dump_json()
        outcome = outcome.model_validate_json(without_keys(text, pending.account.keys.values()))
        if isinstance(outcome, Refusal):
            outcome = outcome.model_copy(update={"message": outcome.message[:MESSAGE_LENGTH]})
            _logger.warning("refusal", model=request.model.id, message=outcome.message)
        else:
            _logger.info("reply", model=request.model.id, tokens=pending.usage.tokens)
        return outcome.model_copy(update={"dropped": tuple(pending.dropped)}), pending.worked_s

    async def _persist(self, pending: PendingChat) -> Reply | Refusal:
        model, failures = pending.chat.model, 0
        rate_limit = self._rate_limits[model.provider, model.base_url]
        while True:
            chat = pending.account.learnt[model].limited(pending.chat)
            async with rate_limit.slot(chat.calls) as slot:
                outcome = await self._within_budget(pending, chat, slot)
                if isinstance(outcome, Fault) and outcome.wait_s:
                    is_hopeless = outcome.wait_s > LONGEST_WAIT_S
                    rate_limit.pause(0 if is_hopeless else outcome.wait_s)
            if outcome is None:
                continue
            if not isinstance(outcome, Fault):
                return outcome
            if outcome.remedy == "shorten":
                return Refusal(cause="too_long", message=outcome.message)
            if (outcome.wait_s or 0) > LONGEST_WAIT_S:
                minutes = (outcome.wait_s or 0) / 60
                outcome = Fault(
                    "stop", f"{outcome.message}, and asks for a wait of {minutes:.0f} min."
                )
            if outcome.remedy == "stop":
                pending.account.stopped = Refusal(cause="fatal", message=outcome.message)
                return pending.account.stopped
            failures += 1
            is_over = failures > chat.calls.retries or pending.worked_s >= chat.seconds
            if outcome.remedy == "give_up" or is_over:
                return Refusal(cause="outage", message=outcome.message)
            message = without_keys(outcome.message, pending.account.keys.values())
            _logger.warning("retry", model=model.id, message=message[:MESSAGE_LENGTH])
            if outcome.wait_s is None:
                backoff = min(FIRST_WAIT_S * 2**failures, 60)
                await asyncio.sleep(backoff * random.uniform(0.5, 1))

    async def _within_budget(
        self, pending: PendingChat, chat: Chat, slot: Slot
    ) -> Reply | Refusal | Fault | None:
        """None asks for another attempt at once."""
        account, used = pending.account, list[Usage]()
        with contextlib.ExitStack() as held:
            tokens = account.stopped or await account.reserve(chat, held, used)
            if isinstance(tokens, Refusal):
                return tokens
            key = account.keys.get(chat.model.provider, "")
            route = route_to(chat.model.base_url, account.network)
            # A lost option would change what is measured, and could make two arms the same.
            is_strict = account.cap is not None or chat.is_measured
            refused = account.learnt[chat.model].refused
            exchange = Exchange(chat, key, route, tokens, refused, is_strict=is_strict)
            began, outcome = time.monotonic(), None
            try:
                outcome = account.stopped or await _attempt(
                    exchange, chat.seconds - pending.worked_s
                )
            finally:
                if not (isinstance(outcome, Fault) and outcome.is_free):
                    used.append(_usage(exchange, outcome if isinstance(outcome, Reply) else None))
                pending.usage += sum(used, Usage())
                pending.worked_s += time.monotonic() - began
        pending.notice(exchange)
        if isinstance(outcome, Reply):
            return pending.judged(exchange, outcome)
        if isinstance(outcome, Fault):
            return pending.learn(exchange, outcome, slot.most_at_once)
        return outcome


async def _attempt(exchange: Exchange, seconds: float) -> Reply | Refusal | Fault:
    model = exchange.chat.model
    dialect = DIALECTS[model.provider]
    # A proxy that stands in for OpenAI may have chat completions alone.
    responses = dialect.protocol == "responses" and (
        model.base_url == dialect.address or exchange.may_send("responses")
    )
    try:
        async with asyncio.timeout(seconds):
            return await protocol(model.provider, responses=responses).complete(exchange)
    except OptionLostError as lost:
        job = "an evaluation" if exchange.chat.is_measured else "a sweep"
        need = f"{job} drops no option" if exchange.is_strict else "this team needs that"
        return Fault("stop", f"{lost}, and {need}.")
    except Exception as error:  # A server can send anything, and the SDKs do not check it.
        if isinstance(error, TimeoutError) and exchange.pieces:
            return Refusal(cause="timeout", message="the model was still writing")
        return diagnose(error, model, exchange.sent)
