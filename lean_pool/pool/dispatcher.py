"""The pool's front: queues requests, and hands each to a checker that holds its file."""

import asyncio
import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from actors.runtime.calls import last_line
from lean_pool.backend.screen import Outcome
from lean_pool.checker.actor import CheckerActor, Served
from lean_pool.pool.gate_batches import GateBatches
from lean_pool.pool.helping import help_search
from lean_pool.pool.placement import Slot
from lean_pool.pool.queue import Queue
from lean_pool.search.lookahead import Help
from messages import pool
from messages.base import ActorLostError, ProofhiveError
from messages.lean import Source

# More would mostly run trials that the search never gets to.
MAX_HELPERS = 3


@dataclass
class CheckerState:
    """What is known of one checker."""

    name: str
    node: str
    held: frozenset[str] = frozenset()
    tickets: list["Ticket"] = field(default_factory=list)
    helping: asyncio.Task[None] | None = None
    """While it helps with another's search, which it stops once a request is waiting."""

    def files(self) -> set[str]:
        """Those whose requests are worth leaving for it: none, while it is deep in a search."""
        if any(ticket.request.stage >= pool.DEEP for ticket in self.tickets):
            return set()
        return {*self.held, *(ticket.request.place.source for ticket in self.tickets)}


@dataclass(eq=False)
class Ticket:
    request: pool.Request
    source: Source
    answer: asyncio.Future[tuple[Any, float]]
    work: asyncio.Task[None] | None = None
    helpers: set[str] = field(default_factory=set)
    """The checkers that help with it, or that failed to."""

    @property
    def quick(self) -> bool:
        slow = (pool.Open, pool.GateRequest)
        return self.request.stage == pool.QUICK and not isinstance(self.request, slow)


class Dispatcher:
    """Calls may arrive in any order, so those that replace an earlier value are numbered."""

    def __init__(self, checker_named: Callable[[str], CheckerActor]) -> None:
        self._checker_named = checker_named
        self._checkers: list[CheckerState] = []
        self._placement = 0
        self._queue: Queue[Ticket] = Queue()
        self._files: dict[tuple[str, str], tuple[Source, GateBatches]] = {}
        self._arrivals: dict[tuple[str, str], asyncio.Event] = defaultdict(asyncio.Event)
        self._barred: dict[str, tuple[str, str]] = {}
        self._checks: dict[str, Counter[str]] = defaultdict(Counter)

    async def place(self, slots: list[Slot], number: int) -> None:
        if number < self._placement:
            return
        self._placement = number
        known = {checker.name: checker for checker in self._checkers}
        self._checkers = [
            known.get(each.name) or CheckerState(each.name, each.node) for each in slots
        ]
        self._dispatch()

    async def lacking(self, job: str) -> dict[str, str]:
        """By node, why it is of no use to the job."""
        return {node: why for node, (owner, why) in self._barred.items() if owner == job}

    async def checks(self, job: str) -> dict[str, int]:
        """By node, how many of the job's requests it answered with verdicts."""
        return dict(self._checks.get(job, {}))

    async def end(self, job: str) -> None:
        self._barred = {node: bar for node, bar in self._barred.items() if bar[0] != job}
        self._checks.pop(job, None)

    def _usable(self) -> list[CheckerState]:
        return [checker for checker in self._checkers if checker.node not in self._barred]

    async def register(self, job: str, digest: str, source: Source) -> None:
        if (job, digest) not in self._files:
            self._files[job, digest] = source, GateBatches(lambda pass_: self._put(pass_, source))
        if arrival := self._arrivals.pop((job, digest), None):
            arrival.set()

    async def count_runs(self, job: str, digest: str, live: int, number: int) -> None:
        if file := self._files.get((job, digest)):
            file[1].count_runs(live, number)

    async def forget(self, job: str, digest: str) -> None:
        self._files.pop((job, digest), None)
        self._queue.forget(digest)

    async def ask(self, request: pool.Ask[pool.AnswerT]) -> tuple[pool.AnswerT, float]:
        assert isinstance(request, pool.Request)
        return await self._answer(request)

    async def _answer(self, request: pool.Request) -> tuple[Any, float]:
        key = request.job, request.place.source
        if key not in self._files:  # After a restart, the host registers its files again.
            await self._arrivals[key].wait()
        source, batches = self._files[key]
        if isinstance(request, pool.Admit):
            return await batches.admit(request)
        if isinstance(request, pool.Settle):
            return await batches.settle(request)
        cheap = int(request.stage <= pool.SHALLOW)
        batches.count_cheap(cheap)
        try:
            answer, seconds = await self._put(request, source)
        finally:
            batches.count_cheap(-cheap)
        if isinstance(answer, pool.Survey):
            batches.expect(answer.seconds)
        return answer, seconds

    async def _put(self, request: pool.Request, source: Source) -> tuple[Any, float]:
        ticket = Ticket(request, source, asyncio.get_running_loop().create_future())
        self._enqueue(ticket)
        self._dispatch()
        try:
            return await ticket.answer
        except asyncio.CancelledError:
            if ticket.work:
                ticket.work.cancel()
            raise

    def _enqueue(self, ticket: Ticket) -> None:
        if isinstance(ticket.request, pool.GateRequest):
            self._queue.put_first(ticket)
        else:
            self._queue.put(ticket.request.place.source, ticket.request.stage, ticket)

    def _dispatch(self) -> None:
        """Free checkers first. One on a quick request may line up another, to hide the trip."""
        checkers = self._usable()
        for depth in (0, 1):
            for checker in checkers:
                while (
                    self._queue
                    and not checker.helping
                    and len(checker.tickets) == depth
                    and (ticket := self._next(checker))
                ):
                    if not ticket.answer.done():
                        checker.tickets.append(ticket)
                        ticket.work = asyncio.create_task(self._work(checker, ticket))
                        ticket.work.add_done_callback(self._freeing(checker, ticket))
        for checker in checkers:
            if not (self._queue or checker.tickets or checker.helping):
                self._offer_help(checker)

    def _offer_help(self, helper: CheckerState) -> None:
        searches = [
            (searcher, ticket)
            for searcher in self._usable()
            for ticket in searcher.tickets
            if self._wants_help(ticket, helper)
        ]
        if searches:
            searcher, ticket = min(searches, key=lambda search: len(search[1].helpers))
            ticket.helpers.add(helper.name)
            helper.helping = asyncio.create_task(self._help(helper, searcher, ticket))

    def _wants_help(self, ticket: Ticket, helper: CheckerState) -> bool:
        """Not where opening the file would take much of the search's time, nor on the portable
        back end, where a helper would start Lean again for each trial."""
        request = ticket.request
        file = self._files.get((request.job, request.place.source))
        return (
            isinstance(request, pool.Explore)
            and request.stage == pool.DEEP
            and ticket.source.workspace.backend == "native"
            and not ticket.answer.done()
            and helper.name not in ticket.helpers
            and len(ticket.helpers) < MAX_HELPERS
            and file is not None
            and (request.place.source in helper.held or file[1].pass_s < request.seconds / 2)
        )

    async def _help(self, helper: CheckerState, searcher: CheckerState, ticket: Ticket) -> None:
        async def run(request: Help) -> Outcome | None:
            served = await self._serve(helper, request, ticket.source)
            if isinstance(served.answer, pool.LeanError):
                raise served.answer
            outcome: Outcome | None = served.answer
            return outcome

        def goes_on() -> bool:
            is_due = ticket in searcher.tickets and helper in self._checkers
            return is_due and not (self._queue or ticket.answer.done())

        assert isinstance(ticket.request, pool.Explore)
        # The search needs no help, and a checker's fault shows at its next request.
        with contextlib.suppress(Exception):
            await help_search(ticket.request, self._checker_named(searcher.name), run, goes_on)
            ticket.helpers.remove(helper.name)
        helper.helping = None
        self._dispatch()

    def _next(self, checker: CheckerState) -> Ticket | None:
        if checker.tickets:
            return self._queue.take_quick(checker.held) if checker.tickets[0].quick else None
        elsewhere = {
            file for other in self._usable() if other is not checker for file in other.files()
        }
        return self._queue.take(checker.held, elsewhere)

    def _freeing(self, checker: CheckerState, ticket: Ticket) -> Callable[[object], None]:
        def free(_: object) -> None:
            checker.tickets.remove(ticket)
            self._dispatch()

        return free

    async def _serve(self, checker: CheckerState, request: pool.Request, source: Source) -> Served:
        actor, served = self._checker_named(checker.name), None
        if request.place.source in checker.held:
            served = await actor.serve(request, None)
        served = served or await actor.serve(request, source)
        assert served
        checker.held = served.held
        return served

    async def _work(self, checker: CheckerState, ticket: Ticket) -> None:
        request = ticket.request
        try:
            served = await self._serve(checker, request, ticket.source)
            if isinstance(request, pool.Check | pool.Explore | pool.Mend | pool.GateRequest):
                self._checks[request.job][checker.node] += 1
        except ActorLostError:
            self._checkers = [each for each in self._checkers if each is not checker]
            self._enqueue(ticket)
            return
        except ProofhiveError as lack:
            self._barred[checker.node] = request.job, str(lack)
            self._enqueue(ticket)
            return
        except Exception as error:  # A checker's fault is this request's alone.
            failure = pool.LeanError(f"a checker failed: {last_line(error)}")
            served = Served(failure, 0.0, checker.held)
        if ticket.answer.done():
            return
        if isinstance(served.answer, pool.LeanError):
            ticket.answer.set_exception(served.answer)
        else:
            ticket.answer.set_result((served.answer, served.seconds))
