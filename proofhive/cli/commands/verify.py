"""`proofhive verify`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from actors.system.deadline import Deadline
from lean_pool.project.sandbox import Sandbox
from lean_pool.review.branch import review
from lean_pool.review.findings import Finding
from messages.base import ProofhiveError
from messages.settings import Group, Settings
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.flags import add_format_flag, add_setting_flags, add_unsafe_flag, given_options
from proofhive.cli.terminal import print_to_stderr, send_announcements_to, show
from proofhive.render import github
from proofhive.render.results import count
from proofhive.settings.options import CallOptions
from proofhive.settings.resolve import without_models

SHOWN_CONSEQUENCES = 20


def add_flags(parser: ArgumentParser) -> None:
    about = "ORIGINAL, with the holes, and CANDIDATE; or with --changed-since, where to look"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)
    limit = "reject a CANDIDATE that takes longer, without its imports (default: 1800)"
    parser.add_argument("--timeout", dest="seconds", type=float, metavar="SECONDS", help=limit)
    add_json_flag(parser)
    add_format_flag(parser)
    add_unsafe_flag(parser)
    add_setting_flags(parser, Group.SCOPE, Group.LEAN, Group.POLICY)


def _with_consequences(finding: Finding) -> str:
    shown = finding.consequences[:SHOWN_CONSEQUENCES]
    more = len(finding.consequences) - len(shown)
    lines = [f"{each.file}:{each.line}: {each.message}" for each in shown]
    lines += [f"… and {more} more, which --json has"] if more else []
    return "\n    ".join([finding.message, *lines])


def _show(finding: Finding, form: str) -> None:
    text = _with_consequences(finding)
    if form == "github":
        show(github.annotation("error", finding.file, "proofhive verify", text, line=finding.line))
    elif form == "json":
        show(finding.model_dump_json())
    else:
        show(f"{finding.file}:{finding.line}: {text}")


def _review(flags: Namespace, sandbox: Sandbox, settings: Settings) -> int:
    found = review(flags.changed_since, [*map(Path, flags.paths or ".")], sandbox, settings)
    for finding in found.findings:
        _show(finding, flags.format)
    summary = f"{count(len(found.findings), 'finding')}, from {count(found.files, 'file')} read."
    summary += f" But {found.warning}." if found.warning and not found.findings else ""
    announce(summary)
    if flags.format == "github":
        rows = [(f"{each.file}:{each.line}", _with_consequences(each)) for each in found.findings]
        github.add_summary(f"proofhive verify: {summary}", rows)
    return int(bool(found.findings))


def _verify(flags: Namespace, sandbox: Sandbox, settings: Settings, options: CallOptions) -> int:
    from proofhive.jobs.verify import verify  # Not at the top: a review starts sooner without it.

    original, candidate = flags.paths
    verdict = verify(Path(original), Path(candidate), sandbox, settings, options, flags.seconds)
    if flags.format == "github":
        if not verdict.accepted:
            _show(Finding(file=candidate, line=1, message=verdict.reason), "github")
        github.add_summary("proofhive verify", [(candidate, str(verdict))])
    else:
        show(verdict.model_dump_json() if flags.format == "json" else f"{candidate}: {verdict}")
    return 0 if verdict.accepted else 1


def run(flags: Namespace) -> int:
    flags.format = "json" if flags.json else flags.format
    if flags.format == "github":
        send_announcements_to(lambda text: print_to_stderr(github.defused(text)))
    if not flags.changed_since and len(flags.paths) != 2:
        raise ProofhiveError("Give ORIGINAL and CANDIDATE, or --changed-since REF.")
    if flags.seconds is not None and (flags.changed_since or not 0 < flags.seconds <= 1e6):
        raise ProofhiveError("--timeout is for one CANDIDATE, and should be from 0 to 1,000,000.")
    settings, options = without_models(given_options(flags))
    with Deadline(options.time_limit).enforced("nothing is verified"):
        sandbox = Sandbox.required(unsafe=flags.unsafe_no_sandbox)
        if flags.changed_since:
            return _review(flags, sandbox, settings)
        return _verify(flags, sandbox, settings, options)


SUMMARY = "Check a file of proofs that came from anywhere, or a branch."
EXAMPLES = """\
proofhive verify Main.lean FromAnAgent.lean
proofhive verify --changed-since origin/main"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
