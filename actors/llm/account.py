"""A job's keys and budgets at the gateway, and what it has learnt of its models."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, field

from actors.llm.attempt import Form
from actors.llm.budget import Budget
from messages.chat import Chat, Network, Refusal, Usage
from messages.events import BUDGETS
from messages.settings import Calls, Model, Provider


@dataclass
class Learnt:
    """What one model's server has shown that it does not take."""

    refused: dict[Form, str] = field(default_factory=dict)
    reply_tokens: int | None = None
    concurrency: int | None = None
    turned_down: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Since its last reply: by the words of a refusal, the runs that met it."""

    def limited(self, chat: Chat) -> Chat:
        calls = chat.calls
        limits = {
            "reply_tokens": min(calls.reply_tokens, self.reply_tokens or calls.reply_tokens),
            "concurrency": min(calls.concurrency, self.concurrency or calls.concurrency),
        }
        return chat.model_copy(update={"calls": calls.model_copy(update=limits)})


@dataclass
class Account:
    keys: dict[Provider, str] = field(repr=False)
    budget: Budget
    cap: Calls | None
    """A sweep's limits. Those in a request are then for its run alone."""
    runs: dict[str, Budget]
    network: Network
    limits: Calls | None = None
    """Any other job's. A request's own may be from before the job was resumed."""
    stopped: Refusal | None = None
    learnt: dict[Model, Learnt] = field(default_factory=lambda: defaultdict(Learnt))
    remarks: dict[str, None] = field(default_factory=dict)
    """What its user should know, in order."""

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

        def under(calls: Calls, **more: int) -> Chat:
            limits = calls.model_dump(include=set(BUDGETS)) | more
            return chat.model_copy(update={"calls": chat.calls.model_copy(update=limits)})

        if not self.cap:
            return await take(self.budget, under(self.limits or chat.calls))
        own = self.runs.setdefault(chat.run.partition("/")[0], Budget(Usage(), "cell"))
        if isinstance(tokens := await take(own, chat), Refusal):
            return tokens
        granted = await take(self.budget, under(self.cap, reply_tokens=tokens))
        if granted == tokens or (isinstance(granted, Refusal) and granted.cause == "fatal"):
            return granted
        # A shorter reply would count against whichever arm came last.
        message = "The sweep's budget is spent (--max-cost, --max-tokens); resume it with more."
        return Refusal(cause="fatal", message=message)
