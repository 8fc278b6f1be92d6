"""A job on the host, of any kind: takes its log, says how it stands, and logs its end."""

import asyncio
import platform
import time
from collections.abc import Callable, Collection, Coroutine, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from actors.system import logs
from actors.system.faults import failure_message
from messages.base import VERSION, Message, ProofhiveError
from messages.chat import Usage
from messages.events import Opening
from messages.log import Header
from messages.notices import Complaint, JobEnded, Ready, Remark, Tick
from messages.orders import Start
from supervisors.eventlog import LOG_NAME, LogBusyError
from supervisors.host.account import GatewayAccount
from supervisors.host.actors import HostActors
from supervisors.host.factories import GATEWAY
from supervisors.host.outbox import Outbox

TICK_S = 1.0
ACTIVITIES = 3
LOG_WAIT_S = 600

_logger = logs.logger_for("host")

Work = Callable[["HostJob"], Coroutine[Any, Any, None]]


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class HostJob:
    def __init__(self, actors: HostActors, order: Start, notify: Outbox) -> None:
        team = actors.team(order.team)
        self.actors, self.order, self.notify = actors, order, notify
        self.pool, self._supervisor = team.pool, team.supervisor
        self.folder = Path(order.folder)
        self.log = self.folder / LOG_NAME
        self.stopped = asyncio.Event()
        self.targets_opened = self.runs_found = self.runs_ended = 0
        self._has_log = False
        self._bindings = logs.job_bindings(order.job, self.folder, order.log_level)
        self._account: GatewayAccount | None = None
        self._remarks: set[str] = set()
        versions = {
            "proofhive": VERSION,
            "python": platform.python_version(),
            "ray": version("ray"),
        }
        self._header = Header(
            job=order.job,
            team=order.team,
            at=time.time(),
            versions=versions | order.versions,
            settings=order.settings.model_dump(mode="json"),
        )

    async def run(self, work: Work) -> None:
        logs.bind(**self._bindings)
        if not await self._take_log():
            return
        _logger.info("job_started", team=self.order.team)
        self.actors.jobs[self.order.job] = self
        self.notify(Ready())  # From now on, a client that stops the job waits for its results.
        try:
            self.pool.begin(self.order.job, self.folder, self.order.checkers)
            if self.order.keys:
                self._account = GatewayAccount(self.actors.monitor, self.order, self.log)
            if self.stopped.is_set():  # It was stopped while the team started.
                await self.stop()
            await self._with_ticks(work)
            await self._pass_on_remarks()
            checks = await self.pool.checks(self.order.job)
            ended = JobEnded(stopped=self.stopped.is_set(), checks=checks)
            await self.note("end", ended)
            _logger.info("job_ended", stopped=ended.stopped)
            self.notify(ended)
        finally:
            await self._close()

    async def _take_log(self) -> bool:
        """A team whose client was killed first settles what it has found."""
        for waited in range(LOG_WAIT_S):
            try:
                if self.order.job not in self.actors.jobs:
                    await self._supervisor.open(str(self.log), self._header)
                    self._header = self._header.model_copy(update={"at": time.time()})
                    self._has_log = True
                    return True
            except LogBusyError:
                pass
            if self.stopped.is_set():
                return False
            if not waited:
                self.remark("Waiting for the earlier work on this job to end.")
            await asyncio.sleep(1)
        raise ProofhiveError(f"Job {self.order.job} is still running elsewhere.")

    async def _close(self) -> None:
        account, self._account = self._account, None
        try:
            await self._supervisor.close(str(self.log))
            if account:
                await account.close()
            await self.pool.release(self.order.job)
        finally:
            del self.actors.jobs[self.order.job]

    async def _with_ticks(self, work: Work) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                ticking = tasks.create_task(self._tick())
                await work(self)
                ticking.cancel()
        except ExceptionGroup as errors:
            raise _first(errors) from None

    async def _pass_on_remarks(self) -> None:
        remarks = await self.pool.remarks(self.order.job)
        for remark in (*remarks, *(await self._account.remarks() if self._account else ())):
            self.remark_once(remark)

    async def _activities(self) -> tuple[str, ...]:
        return await self._supervisor.activities(str(self.log), ACTIVITIES) if self._account else ()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK_S)
            await self._pass_on_remarks()
            tick = Tick(
                usage=await self._account.spent() if self._account else Usage(),
                targets_opened=self.targets_opened,
                holes_found=self.runs_found,
                holes_ended=self.runs_ended,
                checkers=self.pool.size,
                has_model=bool(self._account),
                activities=await self._activities(),
            )
            await self.notify.room()
            self.notify(tick)

    async def stop(self) -> None:
        """End the runs where they are. What they found is still reported."""
        self.stopped.set()
        if self._has_log:
            await self._supervisor.suspend(str(self.log))

    def restore(self, restarted: Collection[str]) -> None:
        if self._account and GATEWAY.name in restarted:
            self._account.register()
        if restarted and self.stopped.is_set():
            self.actors.monitor.send(self.stop(), self.order.job)

    def fail(self, error: BaseException) -> None:
        """A call that was made for it has failed. Other jobs go on."""
        message = failure_message(self.folder, error)
        _logger.error("fault", **self._bindings, message=message)
        self.notify(Complaint(message=message))
        if not self.stopped.is_set():
            self.actors.monitor.send(self.stop(), self.order.job)

    def remark(self, message: str) -> None:
        _logger.warning("remark", **self._bindings, message=message)
        self.notify(Remark(message=message))

    def remark_once(self, message: str) -> None:
        if message not in self._remarks:
            self._remarks.add(message)
            self.remark(message)

    async def note(self, key: str, event: Message) -> None:
        await self._supervisor.note(str(self.log), self._header, key, event)

    async def finish_run(self, run: str, opening: Opening) -> Any:
        """Start a run or go on with it, and return its last state.

        A fault that every other run would meet too stops the job.
        """
        state = await self._supervisor.run(str(self.log), self._header, run, opening)
        if state.halt and state.halt.cause == "provider_fatal" and not self.stopped.is_set():
            self.notify(Complaint(message=state.halt.message))
            await self.stop()
        return state

    async def run_each(
        self, parts: Iterable[Callable[[], Coroutine[Any, Any, None]]], most: Callable[[], int]
    ) -> None:
        """Start them in order, a bounded number at a time, until the job is stopped."""
        running: set[object] = set()
        freed = asyncio.Event()

        def free(task: object) -> None:
            running.remove(task)
            freed.set()

        async with asyncio.TaskGroup() as tasks:
            for part in parts:
                while len(running) >= most():
                    freed.clear()
                    await freed.wait()
                await self.notify.room()
                if self.stopped.is_set():
                    break
                task = tasks.create_task(part())
                running.add(task)
                task.add_done_callback(free)
