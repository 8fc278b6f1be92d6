"""Carries the calls of one process to one actor, many in each message. It needs no Ray.

A message between processes costs more than most of the calls that it carries. So the calls made in
one pass of the event loop travel together, and the reply to any message brings whichever answers
are ready. An idle team sends one message for each call, and a busy one far fewer.
"""

import asyncio
import contextlib
import itertools
import pickle
import secrets
import time
import traceback
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from actors.runtime.calls import Background
from actors.system import logs
from messages.base import ProofhiveError
from messages.pool import LeanError

# These cross from actor to caller as they are. Any other error crosses as its traceback.
PLAIN_ERRORS = (ProofhiveError, LeanError)
# For each call that a caller has running, an answer may wait this long for others, up to a limit.
GATHER_S, MAX_GATHER_S, FEW_CALLS = 0.012, 0.25, 8

# A batch that is kept waiting gets a reply after this long, and a live caller then sends another.
RENEW_S = 30.0
# An actor forgets a caller that has kept no batch waiting for this many of those periods.
SILENT_PERIODS = 4
# A call that this many restarts have cut short may be their cause.
MAX_RESTARTS = 5


class RemoteError(Exception):
    """A fault in another process. Its text is the traceback, where there is one."""


class Batch(NamedTuple):
    caller: str
    life: str
    """Of the actor, as far as the caller knows. An actor in another life runs none of it."""
    number: int
    calls: dict[int, bytes]
    cancelled: list[int]
    replied: list[int]
    """The batches whose replies have arrived."""
    is_known: bool
    """The actor has replied to this caller before."""


Reply = dict[int, bytes] | str | None
"""Answers by call; the actor's life, if it has been restarted; or None if it forgot the caller."""


class Channel:
    """The caller's end. Calls start in the order in which they were made.

    Those that a restarted actor had not answered are made again.
    """

    def __init__(self, send: Callable[[Batch], Awaitable[Reply]]) -> None:
        self._send, self._background = send, Background()
        self._name, self._call_numbers = secrets.token_hex(8), itertools.count()
        self._calls: dict[int, tuple[bytes, asyncio.Future[bytes]]] = {}
        self._restarts = Counter[int]()
        self._is_flushing = False
        self._meet("")

    def _meet(self, life: str) -> None:
        self._life, self._batch_numbers, self._in_flight = life, itertools.count(), 0
        self._unsent = {number: call for number, (call, _) in self._calls.items()}
        self._cancelled: list[int] = []
        self._replied: list[int] = []
        self._is_known = False

    async def call(self, method: str, *arguments: Any, **named: Any) -> Any:
        number, call = (
            next(self._call_numbers),
            pickle.dumps((method, arguments, named, logs.bindings())),
        )
        answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._calls[number], self._unsent[number] = (call, answer), call
        self._flush_soon()
        try:
            value, error = pickle.loads(await answer)
        finally:
            if self._calls.pop(number, None) and not self._unsent.pop(number, None):
                self._cancelled.append(number)
                self._flush_soon()
        if error:
            raise error
        return value

    def _flush_soon(self) -> None:
        if not self._is_flushing:
            self._is_flushing = True
            self._background.start(self._flush())

    async def _flush(self) -> None:
        await asyncio.sleep(0)  # Those who have just had an answer may call again.
        self._is_flushing = False
        if not (self._unsent or self._cancelled or (self._calls and not self._in_flight)):
            return None
        carried = self._unsent, self._cancelled, self._replied, self._is_known
        batch = Batch(self._name, self._life, next(self._batch_numbers), *carried)
        self._unsent, self._cancelled, self._replied = {}, [], []
        self._in_flight += 1
        try:
            reply = await self._send(batch)
        except Exception as error:
            return self._fail(batch, error)
        if batch.caller == self._name and batch.life == self._life:
            self._take(batch, reply)
        return None

    def _take(self, batch: Batch, reply: Reply) -> None:
        if reply is None:
            self._start_afresh()
        elif isinstance(reply, str):
            self._restarts = Counter({number: self._restarts[number] + 1 for number in self._calls})
            for number in [n for n, count in self._restarts.items() if count >= MAX_RESTARTS]:
                error = RemoteError(f"its process ended {MAX_RESTARTS} times during one call")
                self._answer(number, pickle.dumps((None, error)))
            self._meet(reply)
        else:
            self._in_flight -= 1
            self._is_known = True
            self._replied.append(batch.number)
            for number in reply.keys() & self._calls.keys():
                self._answer(number, reply[number])
        self._flush_soon()

    def _answer(self, number: int, answer: bytes) -> None:
        with contextlib.suppress(asyncio.InvalidStateError):
            self._calls.pop(number)[1].set_result(answer)

    def _fail(self, batch: Batch, error: Exception) -> None:
        """A later call starts afresh, since the actor waits for each batch in turn."""
        if batch.caller == self._name:
            while self._calls:
                with contextlib.suppress(asyncio.InvalidStateError):
                    self._calls.popitem()[1][1].set_exception(error)
            self._start_afresh()

    def _start_afresh(self) -> None:
        self._name = secrets.token_hex(8)
        self._meet(self._life)


class Inbox:
    """The actor's end, for one caller. A batch may arrive early, or twice."""

    def __init__(self, hosted: object) -> None:
        self._hosted = hosted
        self._next = 0
        self._early: dict[int, Batch] = {}
        self._replies: dict[int, asyncio.Future[Reply]] = {}
        self._waiting: deque[asyncio.Future[Reply]] = deque()
        self._running: dict[int, asyncio.Task[None]] = {}
        self._answers: dict[int, bytes] = {}
        self._timer: asyncio.TimerHandle | None = None
        self.silent_periods = 0

    def renew(self) -> None:
        """Reply to the batches that are waiting, to learn whether the caller is still there."""
        self.silent_periods += 1
        while self._waiting:
            answers, self._answers = self._answers, {}
            self._waiting.popleft().set_result(answers)

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1].cancel()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result(None)

    async def take(self, batch: Batch) -> Reply:
        self.silent_periods = 0
        if batch.number not in self._replies:
            self._replies[batch.number] = asyncio.get_running_loop().create_future()
            self._early[batch.number] = batch
        reply = self._replies[batch.number]
        while self._next in self._early:
            self._start(self._early.pop(self._next))
            self._next += 1
        self._reply_within(MAX_GATHER_S)
        return await asyncio.shield(reply)

    def _start(self, batch: Batch) -> None:
        self._waiting.append(self._replies[batch.number])
        for number in batch.replied:
            del self._replies[number]
        for number in self._running.keys() & batch.cancelled:
            self._running.pop(number).cancel()
        for number, call in batch.calls.items():
            self._running[number] = asyncio.create_task(self._run(number, call))

    async def _run(self, number: int, call: bytes) -> None:
        began = time.monotonic()
        try:
            method, arguments, named, bindings = pickle.loads(call)
            logs.bind(**bindings)
            answer = pickle.dumps((await getattr(self._hosted, method)(*arguments, **named), None))
        except PLAIN_ERRORS as error:
            answer = pickle.dumps((None, error))
        except (Exception, asyncio.CancelledError):
            answer = pickle.dumps((None, RemoteError(traceback.format_exc())))
        if self._running.pop(number, None):
            self._answers[number] = answer
            # A call that was quick is not made slow: someone may be waiting for just that one.
            self._reply_within(min(MAX_GATHER_S, time.monotonic() - began))

    def _reply_within(self, most_s: float) -> None:
        loop, busy = asyncio.get_running_loop(), len(self._running)
        due = loop.time() + (min(busy * GATHER_S, most_s) if busy >= FEW_CALLS else 0)
        if not self._timer or due < self._timer.when():
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_at(due, self._reply)

    def _reply(self) -> None:
        """A batch is kept waiting only while a running call may need it for its answer."""
        self._timer = None
        while self._waiting and (self._answers or len(self._waiting) > len(self._running)):
            answers, self._answers = self._answers, {}
            self._waiting.popleft().set_result(answers)


class Inboxes:
    """One for each caller. That of a caller which is gone is dropped, and its calls cancelled."""

    def __init__(self, hosted: object) -> None:
        self._hosted = hosted
        self._inboxes: dict[str, Inbox] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def take(self, batch: Batch) -> Reply:
        if batch.caller not in self._inboxes:
            if batch.is_known:
                return None
            self._inboxes[batch.caller] = Inbox(self._hosted)
        self._timer = self._timer or asyncio.get_running_loop().call_later(RENEW_S, self._renew)
        return await self._inboxes[batch.caller].take(batch)

    def _renew(self) -> None:
        """Periods are counted, and not the clock, so a machine that slept forgets no one."""
        for caller, inbox in list(self._inboxes.items()):
            inbox.renew()
            if inbox.silent_periods > SILENT_PERIODS:
                self._inboxes.pop(caller).close()
        self._timer = asyncio.get_running_loop().call_later(RENEW_S, self._renew)
