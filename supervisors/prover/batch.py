"""Runs a job, or goes on with it: a bounded number of its files at a time."""

import asyncio
import platform
import time
from importlib.metadata import version
from pathlib import Path

from messages.base import VERSION, ProofhiveError
from messages.jobs import TARGETS_NAME, Finished, JobEnded, Prove, Remark, Target, Tick
from messages.log import Header
from supervisors.eventlog import LogBusyError, read_lines
from supervisors.outbox import Outbox
from supervisors.prover import team
from supervisors.prover.filework import FileWork, Shared
from supervisors.prover.hive import Hive, Job
from supervisors.prover.notes import settlements

# Every hole in hand has its cheap pass before any has its deep one. These bound memory.
FILES_IN_HAND, FILES_A_CHECKER = 256, 8
RUNS_IN_HAND = 2000
TICK_S = 1.0
HANDOVER_S = 600


def _header(order: Prove, first: Target) -> Header:
    return Header(
        job=order.job,
        team=team.NAME,
        at=time.time(),
        versions={
            "proofhive": VERSION,
            "python": platform.python_version(),
            "ray": version("ray"),
            "lean": first.source.workspace.toolchain.version,
        },
        settings=order.settings.model_dump(mode="json"),
    )


class Batch:
    def __init__(self, hive: Hive, order: Prove, notify: Outbox) -> None:
        self._hive, self._order, self._notify = hive, order, notify
        self._targets = Path(order.folder, TARGETS_NAME)
        self._job = Job(order, lambda message: notify(Remark(message=message)))
        header = _header(order, Target.model_validate_json(next(read_lines(self._targets))[1]))
        self._shared = Shared(hive, self._job, header, notify, asyncio.Semaphore(RUNS_IN_HAND))
        self._in_hand = 0
        self._freed = asyncio.Event()
        self._has_log = False

    async def run(self) -> None:
        if not await self._take_log():
            return
        async with self._hive.running(self._job):
            ticking = asyncio.create_task(self._tick())
            try:
                await self._work(await self._replay())
            except* ProofhiveError as errors:
                raise errors.exceptions[0] from None
            finally:
                ticking.cancel()
            checks = await self._hive.checks(self._order.job)
            ended = JobEnded(stopped=self._shared.stopped.is_set(), checks=checks)
            await self._hive.supervise("note", self._job.log, self._shared.header, "end", ended)
            self._notify(ended)

    async def stop(self) -> None:
        """End the runs where they are. What is proved is still settled and reported."""
        self._shared.stopped.set()
        if self._has_log:
            await self._hive.suspend(self._job)

    async def _take_log(self) -> bool:
        """A team whose client was killed first settles what it has proved."""
        for waited in range(HANDOVER_S):
            try:
                if not self._hive.is_running(self._order.job):
                    await self._hive.supervise("open", self._job.log, self._shared.header)
                    self._shared.header = self._shared.header.model_copy(update={"at": time.time()})
                    self._has_log = True
                    return True
            except LogBusyError:
                pass
            if self._shared.stopped.is_set():
                return False
            if not waited:
                self._job.remark("Waiting for the earlier work on this job to end.")
            await asyncio.sleep(1)
        raise ProofhiveError(f"Job {self._order.job} is still running elsewhere.")

    async def _replay(self) -> set[int]:
        """Report again the targets that were finished before, and return their numbers."""
        finished = set()
        for settled in settlements(Path(self._job.log)):
            if not settled.is_unfinished:
                finished.add(settled.target)
                self._shared.learn(settled)
                self._shared.targets_opened += 1
                self._shared.holes_found += len(settled.results)
                self._shared.holes_ended += len(settled.results)
                self._notify(Finished(results=settled.results))
                self._notify(settled)
                await self._notify.room()
                await asyncio.sleep(0)
        return finished

    async def _work(self, finished: set[int]) -> None:
        async with asyncio.TaskGroup() as files:
            for number, (_, line) in enumerate(read_lines(self._targets)):
                while self._in_hand >= max(FILES_IN_HAND, FILES_A_CHECKER * self._hive.checkers):
                    self._freed.clear()
                    await self._freed.wait()
                await self._notify.room()
                if self._shared.stopped.is_set():
                    break
                if number not in finished:
                    self._in_hand += 1
                    work = FileWork(self._shared, number, Target.model_validate_json(line))
                    files.create_task(work.run()).add_done_callback(self._free)

    def _free(self, _: object) -> None:
        self._in_hand -= 1
        self._freed.set()

    async def _tick(self) -> None:
        said: set[str] = set()
        while True:
            await asyncio.sleep(TICK_S)
            for lack in set(await self._hive.lacking(self._order.job)) - said:
                said.add(lack)
                self._job.remark(lack)
            usage, shared = await self._hive.used(self._job), self._shared
            await self._notify.room()
            self._notify(
                Tick(
                    targets_opened=shared.targets_opened,
                    holes_found=shared.holes_found,
                    holes_ended=shared.holes_ended,
                    checkers=self._hive.checkers,
                    usage=usage,
                )
            )
