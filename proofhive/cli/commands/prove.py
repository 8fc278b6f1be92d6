"""`proofhive prove`."""

import contextlib
import time
from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from lean_pool.project.sources import Projects
from messages.base import ProofhiveError
from messages.notices import FileSettled, Finished, Notice, RunEnded
from messages.results import Result
from messages.settings import Group
from messages.targets import has_errors
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import PROVER_GROUPS, add_job_flags, add_setting_flags, given_options
from proofhive.cli.follow import JobPrinter, JobView
from proofhive.cli.terminal import show
from proofhive.jobs import patches
from proofhive.jobs.folder import PROOFS
from proofhive.jobs.prove import ProveJob, ProveRequest
from proofhive.render.results import describe, headline
from proofhive.targets.lean import all_files

MAX_CHECKED_FILES = 20


class ProveView(JobView[ProveJob]):
    job_type, noun = ProveJob, "hole"

    def _is_cut_off(self, result: Result) -> bool:
        """After Ctrl-C there may be thousands of these, and the summary counts them."""
        return self.job.is_stopped and result.is_unfinished

    def take(self, notice: Notice) -> None:
        printer = self.printer
        match notice:
            case RunEnded(result=result) if not self._is_cut_off(result):
                text = f"[{notice.holes_ended}/{notice.holes_found}] {headline(result)}"
                fields = result.model_dump(mode="json", exclude={"job", "sketch", "open_goals"})
                printer.progress.step("run_ended", text, fields)
            case Finished():
                for each in notice.results:
                    if printer.json or not self._is_cut_off(each):
                        show(each.model_dump_json() if printer.json else describe(each))
            case FileSettled() if notice.patched and not notice.row and not printer.json:
                show("\n" + patches.diff(notice, self.job.patch_folder))

    def conclude(self) -> bool:
        printer, tally, folder = self.printer, self.job.tally, self.job.folder
        if tally.statuses or not (printer.complained or printer.interrupted):
            announce(tally.summary(time.monotonic() - printer.started))
        parts = [f"Job {folder.id}."]
        if self.job.record.in_ray_job:
            parts.append(f"At home, `proofhive apply {folder.id} --from ADDRESS` fetches it.")
        elif self.job.has_unwritten:
            root = f", for {self.job.patch_folder}" if self.job.record.patch_folder else ""
            apply = f"`proofhive apply {folder.id}` puts it in"
            parts.append(f"The patch is {folder.patch}{root}; {apply}.")
        if (folder.path / PROOFS).exists():
            parts.append(f"The rows' proofs are in {folder.path / PROOFS}.")
        if tally.statuses:
            announce(" ".join(parts))
        return tally.all_solved


def _paths(flags: Namespace) -> list[str]:
    paths = [*flags.paths, *([flags.file] if flags.file else [])]
    if not paths:
        raise ProofhiveError("Name a file or a folder: proofhive prove PATH[:LINE].")
    if flags.line is not None:
        if not flags.file and len(paths) > 1:
            raise ProofhiveError("--line needs --file, or a single PATH.")
        paths[-1] += f":{flags.line}"
    return paths


def _name_errors(request: ProveRequest) -> None:
    """For files with no hole, which no job would open. One that Lean cannot open is skipped."""
    from proofhive.targets.broken import errors_of

    files = all_files(request.selection.paths, announce)
    if len(files) > MAX_CHECKED_FILES:
        return announce("The files were not checked for errors; `proofhive repair` does that.")
    settings = request.config.settings
    projects = Projects(settings.backend)
    for file in files:
        with contextlib.suppress(ProofhiveError):
            if errors := errors_of(file, projects, settings):
                announce(has_errors(str(file.path), errors))
    return None


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH[:LINE]", help="a file, a folder or a .jsonl data set")
    add("--file", help="the same as a PATH")
    add("--line", type=int, help="with --file, the same as :LINE")
    add("--mode", choices=["autonomous"], help="the only mode")
    add("--write-partial", action="store_true", help="--write, with sketches where proofs failed")
    add_job_flags(parser, write=True)
    add_setting_flags(parser, *PROVER_GROUPS, Group.ATTEMPTS)


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    request = ProveRequest.read(_paths(flags), (), given_options(flags))
    if not request.files:
        _name_errors(request)
        announce("No holes found.")
        return 0
    write, partial = flags.write or flags.write_partial, flags.write_partial
    job = ProveJob.create(request, printer.complain, out=flags.out, write=write, partial=partial)
    return printer.follow(job, ProveView)


SUMMARY = "Close the holes of files and folders."
EXAMPLES = """\
proofhive prove Main.lean              # show proofs, and a patch
proofhive prove Main.lean:12 --timeout 120
proofhive prove . --write              # put the proofs into the files
proofhive prove . --provider anthropic --model ID --max-cost 2"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run, ProveView)
