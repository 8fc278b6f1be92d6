"""A job with one run, such as a question or a notebook."""

from messages.events import Opening
from messages.targets import ONLY_RUN, TASK_NAME
from supervisors.host.job import HostJob, Work


def single_run(opened: type[Opening]) -> Work:
    """`opened` is the team's first event, which the client has saved in the job's folder."""

    async def work(job: HostJob) -> None:
        opening = opened.model_validate_json((job.folder / TASK_NAME).read_bytes())
        job.targets_opened = job.runs_found = 1
        await job.finish_run(ONLY_RUN, opening)

    return work
