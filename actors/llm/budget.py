"""A job's limits on tokens and money, held across parallel calls by reserving before each."""

import asyncio
import bisect
from dataclasses import dataclass

from actors.llm.prices import cost
from messages.chat import Chat, Refusal, Usage
from messages.providers import DIALECTS

SHORTEST_REPLY = 128


@dataclass(frozen=True, eq=False)
class Reservation:
    """The most that a call can use."""

    usage: Usage


def prompt_tokens(chat: Chat) -> int:
    """An estimate on the high side: Lean and English take about three bytes per token."""
    entries = (
        entry.model_dump_json(exclude_defaults=True) for entry in (*chat.conversation, *chat.tools)
    )
    return (len(chat.system.encode()) + sum(len(text.encode()) for text in entries)) // 2 + 20


def _at_most(chat: Chat, tokens_in: int, tokens_out: int) -> Usage:
    written = tokens_in if DIALECTS[chat.model.provider].charges_cache_writes else 0
    priced = chat.calls.max_cost is not None
    price = cost(chat.model, chat.calls, tokens_in, tokens_out, 0, written) if priced else 0.0
    return Usage(input_tokens=tokens_in, output_tokens=tokens_out, cost=price)


class Budget:
    def __init__(self, spent: Usage, owner: str = "job") -> None:
        self.spent, self._owner = spent, owner
        self._held: set[Reservation] = set()
        self._freed = asyncio.Event()

    def _overrun(self, chat: Chat, more: Usage) -> Refusal | None:
        total = sum((held.usage for held in self._held), self.spent + more)
        calls, no_room = chat.calls, f"the {self._owner} has no room left in its"
        if calls.max_tokens is not None and total.tokens > calls.max_tokens:
            message = f"{no_room} {calls.max_tokens} tokens (--max-tokens)"
            return Refusal(cause="max_tokens", message=message)
        if calls.max_cost is not None and total.cost is None:
            message = (
                f"--max-cost needs a price for {chat.model.id}; "
                "give one under [prices] in proofhive.toml, or use --max-tokens."
            )
            return Refusal(cause="fatal", message=message)
        if calls.max_cost is not None and (total.cost or 0) > calls.max_cost:
            message = f"{no_room} ${calls.max_cost:g} (--max-cost)"
            return Refusal(cause="max_cost", message=message)
        return None

    async def reserve(self, chat: Chat) -> Reservation | Refusal:
        """Wait for room. The last call gets a shorter reply, as long as what is left allows."""
        tokens_in, longest = prompt_tokens(chat), chat.calls.reply_tokens
        while self._held and self._overrun(chat, _at_most(chat, tokens_in, longest)):
            self._freed.clear()
            await self._freed.wait()
        lengths = range(min(SHORTEST_REPLY, longest), longest + 1)
        if refusal := self._overrun(chat, _at_most(chat, tokens_in, lengths[0])):
            return refusal
        fitting = bisect.bisect(
            lengths, False, key=lambda n: bool(self._overrun(chat, _at_most(chat, tokens_in, n)))
        )
        reservation = Reservation(_at_most(chat, tokens_in, lengths[fitting - 1]))
        self._held.add(reservation)
        return reservation

    def settle(self, reservation: Reservation, used: Usage) -> None:
        self._held.discard(reservation)
        self.spent += used
        self._freed.set()
