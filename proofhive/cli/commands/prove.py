"""`proofhive prove`."""

from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads
from messages.base import ProofhiveError
from messages.lean import Problem
from messages.pool import SORRY_WARNING
from messages.settings import Group
from messages.targets import has_errors
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import (
    PROVER_GROUPS,
    add_proof_job_flags,
    add_setting_flags,
    given_options,
    paths_and_unsaved,
)
from proofhive.cli.follow import JobPrinter
from proofhive.cli.prove_view import ProveView
from proofhive.jobs.prove import ProveJob, ProveRequest
from proofhive.targets.files import Unsaved, all_files

MAX_CHECKED_FILES = 20


def _paths(flags: Namespace) -> list[str]:
    paths = [*flags.paths, *([flags.file] if flags.file else [])]
    paths = paths or (["."] if flags.changed_since else [])
    if not paths:
        raise ProofhiveError("Name a file or a folder: proofhive prove PATH[:LINE].")
    if flags.line is not None:
        if not flags.file and len(paths) > 1:
            raise ProofhiveError("--line needs --file, or a single PATH.")
        paths[-1] += f":{flags.line}"
    return paths


def _check_without_holes(request: ProveRequest, unsaved: Unsaved) -> bool:
    """For files that no job would open. Returns whether Lean finds a `sorry` in one after all."""
    from lean_pool.repair.projects import StubbingProjects, elaborated

    files, settings = all_files(request.selection.paths, announce, unsaved), request.config.settings
    if len(files) > MAX_CHECKED_FILES:
        announce("The files were not checked for errors; `proofhive repair` does that.")
        return False
    projects, has_sorry = StubbingProjects(settings.backend, pin=False), False
    for file in files:
        name, lines = str(file.path), Lines(as_lean_reads(file.text))
        try:
            answer = elaborated(name, projects.source(file.path, file.text), settings.memory_mb)
        except ProofhiveError as error:
            announce(str(error))
            continue
        found = [Problem(line=lines.position(e.offset)[0], text=e.text) for e in answer.errors]
        if found:
            announce(has_errors(name, found))
        for warning in (each for each in answer.messages if SORRY_WARNING.match(each.text)):
            line, has_sorry = lines.position(warning.offset)[0], True
            announce(f"{name}:{line}: a tactic or a macro here stands for a `sorry`.")
    return has_sorry


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH[:LINE]",
        help="a file, folder or .jsonl data set; or FILE:LINE:COLUMN, FILE:NAME or MODULE:NAME",
    )
    add("--file", help="the same as a PATH")
    add("--line", type=int, help="with --file, the same as :LINE")
    add("--mode", choices=["autonomous"], help="the only mode")
    add("--write-partial", action="store_true", help="--write, with sketches where proofs failed")
    add_proof_job_flags(parser)
    add_setting_flags(parser, Group.SCOPE, *PROVER_GROUPS, Group.ATTEMPTS)


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    flags.write |= flags.write_partial
    paths, unsaved = paths_and_unsaved(flags, _paths(flags))
    request = ProveRequest.read(paths, (), given_options(flags), unsaved=unsaved)
    if not request.files:
        with request.deadline.enforced("not every file was checked"):
            if not flags.changed_since and _check_without_holes(request, unsaved):
                return 0 if flags.exit_zero else 1
        announce("No holes found.")
        return 0
    write, partial = flags.write, flags.write_partial
    job = ProveJob.create(request, printer.complain, out=flags.out, write=write, partial=partial)
    return printer.follow(job, ProveView)


SUMMARY = "Close the holes of files and folders."
EXAMPLES = """\
proofhive prove Main.lean              # show proofs, and a patch
proofhive prove Main.lean:12 --timeout 120
proofhive prove . --write              # put the proofs into the files
proofhive prove . --provider anthropic --model ID --max-cost 2"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run, ProveView)
