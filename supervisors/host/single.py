"""A job with one run: a question, or a notebook."""

from pathlib import Path

from messages.targets import ONLY_RUN, TASK_NAME
from supervisors.host.job import HostJob
from supervisors.team import read_opening


class HostSingleRun(HostJob):
    async def work(self) -> None:
        task = Path(self.order.folder, TASK_NAME).read_bytes()
        self.targets_opened = self.runs_found = 1
        await self.see_through(ONLY_RUN, read_opening(self.order.team, task))
