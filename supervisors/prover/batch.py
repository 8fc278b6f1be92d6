"""Runs a job of Lean files, or goes on with it: a bounded number of them at a time."""

import asyncio

from messages.notices import Finished
from messages.targets import TARGETS_NAME, Target
from supervisors.eventlog import read_lines
from supervisors.host.job import HostJob
from supervisors.prover.attempts import AttemptJob
from supervisors.prover.file_job import FileJob
from supervisors.prover.settled_files import logged_digests, settlements
from supervisors.prover.shared import Batch

# Every open hole has its cheap pass before any has its deep one. These bound memory.
OPEN_FILES, FILES_PER_CHECKER = 256, 8
OPEN_RUNS = 2000


async def _report_finished(batch: Batch) -> set[int]:
    """Report again the targets that were finished before, and return their numbers."""
    job, finished = batch.job, set()
    for settled in settlements(job.log):
        proofs = {(r.line, r.column): r.proof for r in settled.results if r.proof}
        batch.earlier[settled.target] = proofs if settled.is_unfinished else {}
        if not settled.is_unfinished:
            finished.add(settled.target)
            batch.learn(settled)
            job.targets_opened += 1
            job.runs_found += len(settled.results)
            job.runs_ended += len(settled.results)
            batch.reported += len(settled.results)
            job.notify(Finished(results=settled.results))
            job.notify(settled)
            await job.notify.room()
            await asyncio.sleep(0)
    return finished


async def prove_files(job: HostJob) -> None:
    digests = {run.partition(".")[0]: each for run, each in logged_digests(job.log).items()}
    batch = Batch(job, asyncio.Semaphore(OPEN_RUNS), digests)
    finished = await _report_finished(batch)
    part = AttemptJob if job.order.settings.is_evaluation else FileJob
    files = (
        part(batch, number, Target.model_validate_json(line)).run
        for number, (_, line) in enumerate(read_lines(job.folder / TARGETS_NAME))
        if number not in finished
    )
    await job.run_each(files, lambda: max(OPEN_FILES, FILES_PER_CHECKER * job.pool.size))
