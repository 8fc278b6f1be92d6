"""`proofhive apply`: writes a job's proofs into the files here."""

import contextlib
from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.notices import FileSettled
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_job_argument
from proofhive.jobs.fetch import find_or_fetch
from proofhive.jobs.folder import RECORD
from proofhive.jobs.writer import Writer
from proofhive.render.results import count
from supervisors.prover.settled_files import latest_settlements


def _place(settled: FileSettled, in_place: bool) -> Path:
    """A job from elsewhere names its files as it would from this folder, and may reach no other."""
    if in_place and Path(settled.path).exists():
        return Path(settled.path)
    path = Path(settled.file).resolve()
    if Path(settled.file).suffix != ".lean" or not path.is_relative_to(Path.cwd()):
        raise ProofhiveError(f"{settled.file} is not a Lean file below this folder.")
    if not path.exists():
        raise ProofhiveError(f"{settled.file} is not here; run this in the folder that was sent.")
    return path


def add_flags(parser: ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("--from", dest="dashboard", metavar="URL", help="as for `ray job submit`")


def run(flags: Namespace) -> int:
    folder = find_or_fetch(flags.job, flags.dashboard)
    in_place = folder.is_own and (folder.path / RECORD).exists() and not folder.record().in_ray_job
    writer = Writer(folder, in_place=in_place)
    written = failed = rows = 0
    for settled in latest_settlements(folder.log):
        rows += bool(settled.patched and settled.row)
        if settled.patched and not settled.row:
            try:
                writer.write(settled, _place(settled, in_place))
                proofs = sum(result.closed for result in settled.results)
                announce(f"{settled.file} now has the job's {count(proofs, 'proof')}.")
                written += 1
            except ProofhiveError as error:
                announce(str(error))
                failed += 1
    if not written and not failed:
        announce(f"Job {folder.id} changes no file. Its results are in {folder.path}.")
    if not (failed or rows) and (folder.path / RECORD).exists() and folder.record().finished:
        with contextlib.suppress(ProofhiveError), folder.claimed():
            folder.save_record(folder.record().model_copy(update={"is_delivered": True}))
    return 2 if failed else 0


SUMMARY = "Put a job's proofs into the files."
EXAMPLES = "proofhive apply JOB"
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_flags, run)
