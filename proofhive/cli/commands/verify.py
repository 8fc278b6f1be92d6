"""`proofhive verify`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.results import missing_checks
from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_json_flag, add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.client.client import Client


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("original", metavar="ORIGINAL", help="the file with the holes")
    parser.add_argument("candidate", metavar="CANDIDATE", help="the same file, with proofs")
    add_json_flag(parser)
    add_setting_flags(parser, Group.LEAN, Group.POLICY)


def run(flags: Namespace) -> int:
    verdict = Client().verify(Path(flags.original), Path(flags.candidate), **given_options(flags))
    if verdict.accepted and (missing := missing_checks(verdict.checks)):
        announce(missing)
    if not verdict.sandboxed:
        announce("bubblewrap was not found, so Lean read the candidate outside a sandbox.")
    if flags.json:
        show(verdict.model_dump_json())
    elif verdict.accepted:
        axioms = f", with the axioms {', '.join(verdict.axioms)}" if verdict.axioms else ""
        show(f"{flags.candidate}: accepted{axioms}")
    else:
        show(f"{flags.candidate}: rejected: {verdict.reason}")
    return 0 if verdict.accepted else 1


SUMMARY = "Check a file of proofs that came from anywhere."
EXAMPLES = "proofhive verify Main.lean FromAnAgent.lean"
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
