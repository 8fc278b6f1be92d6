"""The pool's front: queues requests, and hands each to a checker that holds its file."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from actors.runtime.calls import Background, last_line
from actors.system import logs
from actors.system.faults import keep_fault
from lean_pool.checker.actor import CheckerActor, Served
from lean_pool.pool.file_batches import FileBatches
from lean_pool.pool.gate_batches import GateBatches, Rulings
from lean_pool.pool.placement import Slot
from lean_pool.pool.queue import Shares
from lean_pool.pool.tickets import (
    MAX_LINED_UP,
    STUCK_S,
    CheckerState,
    JobState,
    Ticket,
    spare_cores,
)
from messages import pool
from messages.base import ActorLostError, ProofhiveError
from messages.lean import FileRuling, Hole, Source

MAX_LOSSES = 3
CHECKING = (
    pool.Check
    | pool.TryOut
    | pool.Explore
    | pool.Mend
    | pool.Shorten
    | pool.GateRequest
    | pool.VerifyAll
    | pool.Advance
)
# After a restart, the host registers its files again within this time.
ARRIVAL_S = 120
# A job is told what it is waiting for after this long.
PATIENCE_S, OPENING_S = 3.0, 15.0

_logger = logs.logger_for("pool")


class Dispatcher:
    def __init__(self, checker_named: Callable[[str], CheckerActor]) -> None:
        self._checker_named = checker_named
        self._checkers: list[CheckerState] = []
        self._shares: Shares[Ticket] = Shares()
        self._jobs: dict[str, JobState] = {}
        self._file_batches: dict[str, FileBatches] = {}
        self._arrivals = asyncio.Condition()
        self._timer: asyncio.Handle | None = None
        # The loss of a checker shows at its next request.
        self._lending = Background(on_failure=lambda _: None)

    async def place(self, slots: list[Slot]) -> None:
        known = {(checker.name, checker.is_spare): checker for checker in self._checkers}
        self._checkers = [
            known.get((slot.name, is_spare)) or CheckerState(slot.name, slot.node, is_spare)
            for slot in slots
            for is_spare in (False, True)
        ]
        self._dispatch()
        for batches in self._file_batches.values():
            batches.dispatch()

    async def load(self) -> int:
        """The requests that are waiting or being answered."""
        waiting = sum(map(len, self._shares.queues.values()))
        waiting += sum(map(len, self._file_batches.values()))
        return waiting + sum(len(checker.tickets) for checker in self._checkers)

    async def lacking(self, job: str) -> dict[str, str]:
        """By node, why it is of no use to the job."""
        return dict(self._jobs[job].barred) if job in self._jobs else {}

    async def delays(self, job: str) -> list[str]:
        """What the job has long been waiting for."""
        own = [c for c in self._checkers if c.tickets and c.tickets[0].request.job == job]
        slow = (checker.tickets[0] for checker in own if checker.busy_s > OPENING_S)
        opening = (each.source.path for each in slow if isinstance(each.request, pool.Open))
        delays = [f"Waiting for Lean to finish reading {path}." for path in opening]
        has_waited = job in self._jobs and time.monotonic() - self._jobs[job].served_at > PATIENCE_S
        if has_waited and not own and self._shares.queues.get(job):
            why = "other jobs are using them all" if self._checkers else "no node has a free core"
            delays.append(f"Waiting for a checker: {why}.")
        return delays

    async def checks(self, job: str) -> dict[str, int]:
        return dict(self._jobs[job].checks) if job in self._jobs else {}

    async def end(self, job: str) -> None:
        self._jobs.pop(job, None)
        self._file_batches.pop(job, None)
        self._shares.end(job)
        for ticket in (ticket for checker in self._checkers for ticket in checker.tickets):
            if ticket.request.job == job and ticket.work:
                ticket.work.cancel()

    def _usable(self, job: JobState | None = None, *, spare: bool = False) -> list[CheckerState]:
        barred = job.barred if job else ()
        return [c for c in self._checkers if c.is_spare == spare and c.node not in barred]

    async def register(self, job: str, digest: str, source: Source, folder: Path) -> None:
        state = self._jobs.setdefault(job, JobState(folder))
        if digest not in state.files:
            state.files[digest] = source, GateBatches(lambda pass_: self._put(state, pass_, source))
        async with self._arrivals:
            self._arrivals.notify_all()

    def _file(self, job: str, digest: str) -> tuple[Source, GateBatches] | None:
        return self._jobs[job].files.get(digest) if job in self._jobs else None

    async def count_runs(self, job: str, digest: str, live: int) -> None:
        if file := self._file(job, digest):
            file[1].live_runs = live

    async def brought(self, job: str, digest: str) -> dict[Hole, str]:
        return dict(file[1].brought) if (file := self._file(job, digest)) else {}

    async def latest_pass(self, job: str, digest: str) -> tuple[dict[Hole, str], Rulings]:
        return file[1].latest if (file := self._file(job, digest)) else ({}, {})

    async def forget(self, job: str, digest: str) -> None:
        if self._file(job, digest):
            self._jobs[job].files.pop(digest)[1].close()
        if job in self._shares.queues:
            self._shares.queues[job].forget(digest)

    async def ask(self, request: pool.Ask[pool.AnswerT]) -> tuple[pool.AnswerT, float]:
        assert isinstance(request, pool.Request)
        return await self._answer(request)

    async def _registered(self, job: str, digest: str) -> tuple[Source, GateBatches]:
        try:
            while not (file := self._file(job, digest)):
                async with asyncio.timeout(ARRIVAL_S), self._arrivals:
                    await self._arrivals.wait_for(lambda: self._file(job, digest))
        except TimeoutError:
            raise pool.LeanError("the pool no longer knows this file") from None
        return file

    async def _answer(self, request: pool.Request) -> tuple[Any, float]:
        source, batches = await self._registered(request.job, request.place.source)
        if isinstance(request, pool.Admit):
            return await batches.admit(request)
        if isinstance(request, pool.Settle):
            return await batches.settle(request)
        if isinstance(request, pool.Verify):
            ruling = await self._batches_of(request.job).verify(request, source)
            return ruling, ruling.seconds
        cheap = int(request.stage <= pool.SHALLOW)
        batches.count_cheap(cheap)
        try:
            answer, seconds = await self._put(self._jobs[request.job], request, source)
        finally:
            batches.count_cheap(-cheap)
        if isinstance(answer, pool.Survey):
            batches.expect(answer.seconds)
        return answer, seconds

    def _batches_of(self, name: str) -> FileBatches:
        async def send(request: pool.VerifyAll, source: Source) -> tuple[FileRuling, ...]:
            rulings: tuple[FileRuling, ...] = (await self._put(job, request, source))[0]
            return rulings

        if name not in self._file_batches:
            job = self._jobs[name]
            self._file_batches[name] = FileBatches(send, lambda: max(1, len(self._usable(job))))
        return self._file_batches[name]

    async def _put(self, job: JobState, request: pool.Request, source: Source) -> tuple[Any, float]:
        ticket = Ticket(job, request, source, asyncio.get_running_loop().create_future())
        self._enqueue(ticket)
        self._dispatch()
        try:
            return await ticket.answer
        except asyncio.CancelledError:
            if ticket.work:
                ticket.work.cancel()
            raise

    def _enqueue(self, ticket: Ticket) -> None:
        request = ticket.request
        if request.job not in self._jobs:
            return
        if not self._shares.queues.get(request.job):
            ticket.job.served_at = time.monotonic()
        queue = self._shares.queue_for(request.job)
        if isinstance(request, pool.GateRequest):
            queue.put_first(ticket)
        else:
            queue.put(request.place.source, request.stage, ticket, request.place.hole)

    def _fail_unservable(self) -> None:
        """The requests of a job that no node can serve would wait for ever."""
        for name, job in self._jobs.items():
            queue = self._shares.queues.get(name)
            if queue and job.barred and self._checkers and not self._usable(job):
                why = f"no node can check it: {next(iter(job.barred.values()))}"
                while ticket := queue.take((), (), lambda _: True):
                    if not ticket.answer.done():
                        ticket.answer.set_exception(pool.LeanError(why))

    def _dispatch(self) -> None:
        """Free checkers first. Then those on short requests line up more: few, among jobs."""
        self._fail_unservable()
        checkers = self._usable()
        for most in (1, 2 if len(self._jobs) > 1 else MAX_LINED_UP):
            for checker in checkers:
                while len(checker.tickets) < most and (ticket := self._next(checker)):
                    self._start(checker, ticket)
        self._lend_cores()
        if len(self._jobs) > 1 and self._shares:
            self._use_spares()

    def _next(self, checker: CheckerState) -> Ticket | None:
        if (room_s := checker.room_s()) <= 0 or not self._shares:
            return None
        for job in self._shares.waiting():
            if checker not in (usable := self._usable(self._jobs[job])):
                continue
            elsewhere = {file for c in usable if c is not checker for file in c.files()}
            queue = self._shares.queues[job]
            ticket = queue.take(checker.files(), elsewhere, lambda t: t.expected_s <= room_s)
            # Lining up a later job's request would keep this one's waiting for ever.
            if ticket or checker.tickets:
                return ticket
        return None

    def _use_spares(self) -> None:
        """Where every checker is stuck on other jobs' requests, a job's cheap ones go ahead."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(STUCK_S / 2, self._dispatch)
        if any(checker.busy_s < STUCK_S for checker in self._usable()):
            return
        served = {c.tickets[0].request.job for c in self._checkers if c.tickets}
        for job in (job for job in self._shares.waiting() if job not in served):
            free = [each for each in self._usable(self._jobs[job], spare=True) if not each.tickets]
            files, queue = self._jobs[job].files, self._shares.queues[job]
            spare = max(free, key=lambda spare: len(spare.held & files.keys()), default=None)
            if spare and (ticket := queue.take(spare.held, (), lambda each: each.is_cheap)):
                self._start(spare, ticket)

    def _start(self, checker: CheckerState, ticket: Ticket) -> None:
        def free(_: object) -> None:
            if checker.tickets[0] is ticket:
                self._shares.charge(ticket.request.job, checker.busy_s)
                checker.since = ticket.job.served_at = time.monotonic()
            checker.tickets.remove(ticket)
            if isinstance(ticket.request, pool.VerifyAll) and ticket.request.detailed:
                # It now makes its next copy of Lean, so a server's next snippet goes to another.
                self._checkers = sorted(self._checkers, key=lambda each: each is checker)
            self._dispatch()

        if not ticket.answer.done():
            checker.since = checker.since if checker.tickets else time.monotonic()
            checker.tickets.append(ticket)
            ticket.work = asyncio.create_task(self._work(checker, ticket), context=ticket.context)
            ticket.work.add_done_callback(free)

    def _lend_cores(self) -> None:
        checkers = self._usable()
        for checker, count in zip(checkers, spare_cores(checkers), strict=True):
            if count != checker.spare_cores:
                checker.spare_cores = count
                self._lending.start(self._checker_named(checker.name).borrow_cores(count))

    async def _serve(self, checker: CheckerState, request: pool.Request, source: Source) -> Served:
        actor, served = self._checker_named(checker.name), None
        serve = actor.serve_spare if checker.is_spare else actor.serve
        if request.place.source in checker.held:
            served = await serve(request, None)
        served = served or await serve(request, source)
        assert served
        checker.held = served.held
        return served

    async def _outcome(self, checker: CheckerState, ticket: Ticket) -> Served | None:
        """None if another checker should try."""
        request = ticket.job.with_fixes(ticket.request)
        try:
            served = await self._serve(checker, request, ticket.source)
        except ActorLostError:
            ticket.losses += checker in self._checkers
            self._checkers = [each for each in self._checkers if each.name != checker.name]
            why = f"{MAX_LOSSES} checkers ended while they worked on it, perhaps for lack of memory"
            failure = why if ticket.losses >= MAX_LOSSES else None
        except ProofhiveError as lack:
            ticket.job.barred[checker.node] = str(lack)
            failure = None
        except Exception as error:  # A checker's fault is this request's alone.
            failure = f"a checker failed: {last_line(error)}{keep_fault(ticket.job.folder, error)}"
        else:
            ticket.job.learn(request, served.answer, served.busy_s)
            if isinstance(request, CHECKING):
                ticket.job.checks[checker.node] += 1
            return served
        return Served(pool.LeanError(failure), 0.0, checker.held) if failure else None

    async def _work(self, checker: CheckerState, ticket: Ticket) -> None:
        served = await self._outcome(checker, ticket)
        about = {"request": type(ticket.request).__name__, "checker": checker.name}
        if not served or isinstance(served.answer, pool.LeanError):
            _logger.warning("no_answer", **about, why=str(served.answer) if served else "moved")
        else:
            _logger.debug("answered", **about, node=checker.node, seconds=round(served.busy_s, 3))
        if ticket.answer.done():
            return
        if not served:
            self._enqueue(ticket)
        elif isinstance(served.answer, pool.LeanError):
            ticket.answer.set_exception(served.answer)
        else:
            ticket.answer.set_result((served.answer, served.seconds))
