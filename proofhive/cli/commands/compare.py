"""`proofhive compare`."""

import argparse

from messages.base import ProofhiveError
from proofhive.cli.terminal import show
from proofhive.sweeps.result_files import read_results
from proofhive.sweeps.verdict import compare


def run(flags: argparse.Namespace) -> int:
    sweep = read_results(flags.folders)
    if not flags.baseline and not sweep.plans:
        raise ProofhiveError(f"Name the --baseline: one of {', '.join(sweep.arms)}.")
    comparison = compare(sweep, flags.baseline)
    show(comparison.model_dump_json() if flags.json else str(comparison))
    return 0
