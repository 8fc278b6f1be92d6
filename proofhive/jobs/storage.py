"""The past jobs in the user's state folder, and the bound on their number."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from messages.base import ProofhiveError
from proofhive.jobs.folder import JobFolder, JobRecord, jobs_folder

KEPT_JOBS = 1000
# Looking at old jobs takes time, so it is done once in this many.
TRIM_EVERY = 50


def own_jobs(paths: Iterable[Path]) -> Iterator[tuple[JobFolder, JobRecord]]:
    """Leaves out those that are damaged, and those in an --out folder, which is the user's."""
    for path in paths:
        with contextlib.suppress(ProofhiveError):
            if not path.is_symlink():
                folder = JobFolder(path.name, path)
                yield folder, folder.record()


def remove(folder: JobFolder) -> None:
    """Unless it is running."""
    with contextlib.suppress(ProofhiveError, OSError), folder.claimed():
        shutil.rmtree(folder.path)


def trim_jobs(kept: int = KEPT_JOBS, every: int = TRIM_EVERY) -> None:
    """An id starts with its job's time."""
    paths = sorted(jobs_folder().iterdir())
    for folder, record in own_jobs(paths[:-kept] if len(paths) % every == 0 else ()):
        if record.expires and record.finished:
            remove(folder)
