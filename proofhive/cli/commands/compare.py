"""`proofhive compare`."""

from argparse import ArgumentParser, Namespace

from messages.base import ProofhiveError
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.terminal import show
from proofhive.sweeps.result_files import read_results
from proofhive.sweeps.verdict import compare


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR")
    parser.add_argument("--baseline", metavar="ARM", help="for a sweep of ours, its first arm")
    add_json_flag(parser)


def run(flags: Namespace) -> int:
    sweep = read_results(flags.folders)
    if not flags.baseline and not sweep.plans:
        raise ProofhiveError(f"Name the --baseline: one of {', '.join(sweep.arms)}.")
    if len(sweep.arms) == 1 and not sweep.plans:
        raise ProofhiveError(f"There is only the arm {sweep.arms[0]}, and nothing to compare.")
    comparison = compare(sweep, flags.baseline)
    show(comparison.model_dump_json() if flags.json else str(comparison))
    return 0


SUMMARY = "Give the verdict on folders of *_result.json files."
EXAMPLES = "proofhive compare results/ --baseline none"
COMMAND = Command(Topic.MODELS, SUMMARY, EXAMPLES, add_flags, run)
