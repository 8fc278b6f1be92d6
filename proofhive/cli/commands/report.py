"""`proofhive report`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.files import rewrite, writing
from messages.base import ProofhiveError
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_job_argument
from proofhive.cli.terminal import plain, show
from proofhive.jobs.folder import JobFolder
from proofhive.reports.data import gather
from proofhive.reports.page import as_html
from proofhive.reports.tables import as_csv, as_markdown

FORMATS = {"html": as_html, "md": as_markdown, "csv": as_csv}


def add_flags(parser: ArgumentParser) -> None:
    add_job_argument(parser)
    add = parser.add_argument
    add("--out", "-o", metavar="FILE", help="or - (default: report.html in the job's folder)")
    add("--format", choices=list(FORMATS), help="by default, as the file's name says")


def run(flags: Namespace) -> int:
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
    data = (text.rstrip("\n") + "\n").encode("utf-8-sig" if form == "csv" else "utf-8")
    with writing(place):
        place.parent.mkdir(parents=True, exist_ok=True)
    rewrite(place, str(place), lambda _: data)
    show(str(place))
    return 0


SUMMARY = "Make a page, or a table, of a job or a sweep."
EXAMPLES = """\
proofhive report JOB
proofhive report JOB --out results.csv"""
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_flags, run)
