"""Runs a job of Lean files, or goes on with it: a bounded number of them at a time."""

import asyncio
from pathlib import Path

from messages.notices import Finished
from messages.targets import TARGETS_NAME, Target
from supervisors.eventlog import read_lines
from supervisors.host.job import HostJob
from supervisors.prover.file_job import FileJob, Shared
from supervisors.prover.settled_files import settlements

# Every hole in hand has its cheap pass before any has its deep one. These bound memory.
FILES_IN_HAND, FILES_PER_CHECKER = 256, 8
RUNS_IN_HAND = 2000


class HostBatch(HostJob):
    async def work(self) -> None:
        shared = Shared(self, asyncio.Semaphore(RUNS_IN_HAND))
        finished = await self._replay(shared)
        files = (
            FileJob(shared, number, Target.model_validate_json(line)).run
            for number, (_, line) in enumerate(read_lines(Path(self.order.folder, TARGETS_NAME)))
            if number not in finished
        )
        await self.each(files, lambda: max(FILES_IN_HAND, FILES_PER_CHECKER * self.workers))

    async def _replay(self, shared: Shared) -> set[int]:
        """Report again the targets that were finished before, and return their numbers."""
        finished = set()
        for settled in settlements(Path(self.log)):
            if not settled.is_unfinished:
                finished.add(settled.target)
                shared.learn(settled)
                self.targets_opened += 1
                self.runs_found += len(settled.results)
                self.runs_ended += len(settled.results)
                self.notify(Finished(results=settled.results))
                self.notify(settled)
                await self.notify.room()
                await asyncio.sleep(0)
        return finished
