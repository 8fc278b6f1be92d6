"""`proofhive verify`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.results import missing_checks
from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_format_flag, add_json_flag, add_setting_flags, given_options
from proofhive.cli.terminal import print_to_stderr, send_announcements_to, show
from proofhive.client.client import Client
from proofhive.jobs.review import Finding, review
from proofhive.render import github
from proofhive.render.results import count
from proofhive.settings.resolve import without_models


def add_flags(parser: ArgumentParser) -> None:
    about = "ORIGINAL, with the holes, and CANDIDATE; or with --changed-since, where to look"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)
    add_json_flag(parser)
    add_format_flag(parser)
    add_setting_flags(parser, "changed_since", Group.LEAN, Group.POLICY)


def _show(finding: Finding, form: str) -> None:
    if form == "github":
        title = "proofhive verify"
        show(github.annotation("error", finding.file, title, finding.message, line=finding.line))
    elif form == "json":
        show(finding.model_dump_json())
    else:
        show(f"{finding.file}:{finding.line}: {finding.message}")


def _review(flags: Namespace) -> int:
    settings, within = without_models(given_options(flags))[0], [*map(Path, flags.paths or ".")]
    findings, files, status = list[Finding](), 0, 0
    for _, found in review(flags.changed_since, within, settings):
        files += 1
        if isinstance(found, ProofhiveError):
            announce(str(found))
            status = 2
        for finding in found if isinstance(found, list) else ():
            _show(finding, flags.format)
            findings.append(finding)
    summary = f"{count(len(findings), 'finding')} in {count(files, 'changed file')}."
    announce(summary)
    if flags.format == "github":
        rows = ((f"{each.file}:{each.line}", each.message) for each in findings)
        github.add_summary(f"proofhive verify: {summary}", rows)
    return status or int(bool(findings))


def run(flags: Namespace) -> int:
    flags.format = "json" if flags.json else flags.format
    if flags.format == "github":
        send_announcements_to(lambda text: print_to_stderr(github.defused(text)))
    if flags.changed_since:
        return _review(flags)
    if len(flags.paths) != 2:
        raise ProofhiveError("Give ORIGINAL and CANDIDATE, or --changed-since REF.")
    original, candidate = flags.paths
    verdict = Client().verify(Path(original), Path(candidate), **given_options(flags))
    if verdict.accepted and (missing := missing_checks(verdict.checks)):
        announce(missing)
    if not verdict.sandboxed:
        announce("bubblewrap was not found, so Lean read the candidate outside a sandbox.")
    if flags.format == "github":
        if not verdict.accepted:
            _show(Finding(file=candidate, line=1, message=verdict.reason), "github")
        github.add_summary("proofhive verify", [(candidate, verdict.reason or "accepted")])
    elif flags.format == "json":
        show(verdict.model_dump_json())
    elif verdict.accepted:
        axioms = f", with the axioms {', '.join(verdict.axioms)}" if verdict.axioms else ""
        show(f"{candidate}: accepted{axioms}")
    else:
        show(f"{candidate}: rejected: {verdict.reason}")
    return 0 if verdict.accepted else 1


SUMMARY = "Check a file of proofs that came from anywhere."
EXAMPLES = """\
proofhive verify Main.lean FromAnAgent.lean
proofhive verify --changed-since origin/main"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
