"""A job on the host, of any kind: takes its log, says how it stands, and logs its end."""

import asyncio
import platform
import time
from collections.abc import Callable, Coroutine, Iterable
from importlib.metadata import version
from typing import Any

from messages.base import VERSION, Message, ProofhiveError
from messages.events import Opening
from messages.log import Header
from messages.notices import Complaint, JobEnded, Remark, Tick
from messages.orders import Start
from supervisors.eventlog import LogBusyError
from supervisors.host.actors import HostActors, Job
from supervisors.host.outbox import Outbox

TICK_S = 1.0
HANDOVER_S = 600


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


class HostJob:
    def __init__(self, actors: HostActors, order: Start, notify: Outbox) -> None:
        actors.muster(order.team)
        self.actors, self.order, self.notify = actors, order, notify
        self.stopped = asyncio.Event()
        self.targets_opened = self.runs_found = self.runs_ended = 0
        self._job = Job(order, lambda message: notify(Remark(message=message)))
        self.log = self._job.log
        self._has_log = False
        self._header = Header(
            job=order.job,
            team=order.team,
            at=time.time(),
            versions={
                "proofhive": VERSION,
                "python": platform.python_version(),
                "ray": version("ray"),
                **order.versions,
            },
            settings=order.settings.model_dump(mode="json"),
        )

    async def work(self) -> None:
        raise NotImplementedError

    @property
    def workers(self) -> int:
        return self.actors.lean.checkers if self.order.team == "prover" else self.actors.kernels

    async def run(self) -> None:
        if not await self._take_log():
            return
        async with self.actors.running(self._job):
            ticking = asyncio.create_task(self._tick())
            try:
                await self.work()
            except* ProofhiveError as errors:
                raise _first(errors) from None
            finally:
                ticking.cancel()
            is_lean = self.order.team == "prover"
            checks = await self.actors.lean.checks(self.order.job) if is_lean else {}
            ended = JobEnded(stopped=self.stopped.is_set(), checks=checks)
            await self.note("end", ended)
            self.notify(ended)

    async def stop(self) -> None:
        """End the runs where they are. What they found is still reported."""
        self.stopped.set()
        if self._has_log:
            await self._job.suspend()

    async def note(self, key: str, event: Message) -> None:
        await self._job.supervise("note", self._header, key, event)

    async def see_through(self, run: str, opening: Opening) -> Any:
        """A run's last state. A fault that every other run would meet too stops the job."""
        state = await self._job.supervise("run", self._header, run, opening)
        if state.halt and state.halt.cause == "provider_fatal" and not self.stopped.is_set():
            self.notify(Complaint(message=state.halt.message))
            await self.stop()
        return state

    async def each(
        self, works: Iterable[Callable[[], Coroutine[Any, Any, None]]], most: Callable[[], int]
    ) -> None:
        """Start them in order, a bounded number at a time, until the job is stopped."""
        in_hand: set[object] = set()
        freed = asyncio.Event()

        def free(task: object) -> None:
            in_hand.remove(task)
            freed.set()

        async with asyncio.TaskGroup() as group:
            for work in works:
                while len(in_hand) >= most():
                    freed.clear()
                    await freed.wait()
                await self.notify.room()
                if self.stopped.is_set():
                    break
                in_hand.add(task := group.create_task(work()))
                task.add_done_callback(free)

    async def _take_log(self) -> bool:
        """A team whose client was killed first settles what it has found."""
        for waited in range(HANDOVER_S):
            try:
                if not self.actors.is_running(self.order.job):
                    await self._job.supervise("open", self._header)
                    self._header = self._header.model_copy(update={"at": time.time()})
                    self._has_log = True
                    return True
            except LogBusyError:
                pass
            if self.stopped.is_set():
                return False
            if not waited:
                self._job.remark("Waiting for the earlier work on this job to end.")
            await asyncio.sleep(1)
        raise ProofhiveError(f"Job {self.order.job} is still running elsewhere.")

    async def _tick(self) -> None:
        said: set[str] = set()
        while True:
            await asyncio.sleep(TICK_S)
            if self.order.team == "prover":
                for lack in set(await self.actors.lean.lacking(self.order.job)) - said:
                    said.add(lack)
                    self._job.remark(lack)
            usage = await self.actors.used(self._job)
            await self.notify.room()
            self.notify(
                Tick(
                    targets_opened=self.targets_opened,
                    holes_found=self.runs_found,
                    holes_ended=self.runs_ended,
                    checkers=self.workers,
                    usage=usage,
                )
            )
