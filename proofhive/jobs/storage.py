"""The past jobs in the user's state folder, and the bound on their number."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from messages.base import ProofhiveError
from messages.notices import FileSettled
from proofhive.jobs.folder import JobFolder, JobRecord, jobs_folder
from supervisors.eventlog import read_lines
from supervisors.prover.settled_files import latest_settlements

KEPT_JOBS = 1000
# Looking at old jobs takes time, so it is done once in this many, and each is looked at 4 times.
TRIM_EVERY, LOOKS = 50, 4


def own_jobs(paths: Iterable[Path]) -> Iterator[tuple[JobFolder, JobRecord]]:
    """Leaves out those that are damaged, and those in an --out folder, which is the user's."""
    for path in paths:
        with contextlib.suppress(ProofhiveError):
            if not path.is_symlink():
                folder = JobFolder(path.name, path)
                yield folder, folder.record()


def _is_in_file(settled: FileSettled) -> bool:
    """A patch may have been applied with another tool."""
    return not settled.row and Path(settled.path).read_bytes() == (settled.patched or "").encode()


def _has_product(folder: JobFolder, record: JobRecord) -> bool:
    if record.is_sweep:
        return folder.log.exists()
    if any(
        path.is_file() for name in ("charts", "files") for path in folder.path.glob(f"{name}/**/*")
    ):
        return True
    if record.is_delivered or not folder.log.exists():
        return False
    if record.team != "prover":
        place = Path(record.output) if record.output else None
        copies = (path.read_bytes() for path in folder.path.glob("*.ipynb"))
        return not (place and record.finished and place.read_bytes() in copies)
    if not record.finished:
        return any(b'"kind":"gated"' in line for _, line in read_lines(folder.log))
    return not all(_is_in_file(each) for each in latest_settlements(folder.log) if each.patched)


def is_undelivered(folder: JobFolder, record: JobRecord) -> bool:
    """Whether it may hold the only copy of a proof, a notebook, a chart or a sweep's results."""
    try:
        return _has_product(folder, record)
    except (OSError, ProofhiveError):
        return True


def remove(folder: JobFolder) -> None:
    """Unless it is running."""
    with contextlib.suppress(ProofhiveError, OSError), folder.claimed():
        shutil.rmtree(folder.path)


def forget_deleted(paths: Iterable[Path]) -> None:
    """Those whose --out folder is gone."""
    for path in paths:
        if path.is_symlink() and not path.exists():
            path.unlink(missing_ok=True)


def trim_jobs(kept: int = KEPT_JOBS, every: int = TRIM_EVERY) -> None:
    """An id starts with its job's time."""
    paths = sorted(jobs_folder().iterdir())
    old = paths[:-kept][-LOOKS * every :] if len(paths) % every == 0 else []
    forget_deleted(old)
    for folder, record in own_jobs(old):
        if not is_undelivered(folder, record):
            remove(folder)
