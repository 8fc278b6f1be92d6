"""`proofhive verify`."""

import argparse
from pathlib import Path

from lean_pool.project.sources import Projects, read_text
from messages.results import missing_checks
from proofhive.cli.terminal import say, show
from proofhive.jobs.verify import verify
from proofhive.settings.resolve import without_models


def run(flags: argparse.Namespace) -> int:
    original = Path(flags.original)
    text, candidate = read_text(original), read_text(Path(flags.candidate))
    settings = without_models(vars(flags))
    source = Projects(settings.backend).source(original, text)
    verdict = verify(str(original), source, candidate, settings)
    if verdict.accepted and (missing := missing_checks(verdict.checks)):
        say(missing)
    if not verdict.sandboxed:
        say("bubblewrap was not found, so Lean read the candidate outside a sandbox.")
    if flags.json:
        show(verdict.model_dump_json())
    elif verdict.accepted:
        axioms = f", with the axioms {', '.join(verdict.axioms)}" if verdict.axioms else ""
        show(f"{flags.candidate}: accepted{axioms}")
    else:
        show(f"{flags.candidate}: rejected: {verdict.reason}")
    return 0 if verdict.accepted else 1
