"""`proofhive report`."""

import argparse
import sys
from pathlib import Path

from messages.base import ProofhiveError
from proofhive.cli.terminal import plain, show
from proofhive.jobs.folder import JobFolder, replace
from proofhive.reports.data import gather
from proofhive.reports.page import as_html
from proofhive.reports.tables import as_csv, as_markdown

FORMATS = {"html": as_html, "md": as_markdown, "csv": as_csv}


def run(flags: argparse.Namespace) -> int:
    folder, given = JobFolder.find(flags.job), Path(flags.out or "")
    form = flags.format or given.suffix[1:].lower() or "html"
    if form not in FORMATS:
        raise ProofhiveError(f"{given} should end in .html, .md or .csv, or come with --format.")
    text = FORMATS[form](gather(folder.log, stories=form == "html"))
    if flags.out == "-":
        sys.stdout.write(plain(text))
        return 0
    place = given if flags.out else folder.path / f"report.{form}"
    if place.is_dir():
        place /= f"report.{form}"
    # Without the mark, Excel takes the text for Windows-1252.
    replace(place, ["\ufeff" * (form == "csv") + text.rstrip("\n")])
    show(str(place))
    return 0
