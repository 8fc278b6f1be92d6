"""`proofhive jobs`."""

import json
import time
from argparse import Namespace

from actors.system.announce import announce
from messages.base import ProofhiveError
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.terminal import show
from proofhive.jobs.folder import JobFolder, jobs_folder
from proofhive.render.tables import table


def run(flags: Namespace) -> int:
    found, rows = [], []
    for path in jobs_folder().glob("*"):
        try:
            folder = JobFolder.find(str(path))
            found.append((folder, folder.record()))
        except ProofhiveError as error:
            if path.exists():  # Otherwise the user has deleted its --out folder.
                announce(str(error))
    for folder, record in sorted(found, key=lambda pair: pair[1].at):
        state = (
            "running" if folder.is_running() else "finished" if record.finished else "unfinished"
        )
        if flags.json:
            fields = {
                "job": folder.id,
                "command": record.command,
                "state": state,
                "started": time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(record.at)),
                "paths": record.selection.paths,
                "statuses": record.statuses,
                "folder": str(folder.path),
            }
            show(json.dumps(fields, ensure_ascii=False))
        else:
            counts = ", ".join(f"{number} {status}" for status, number in record.statuses.items())
            paths = record.selection.paths
            about = " ".join(paths if len(paths) <= 3 else [*paths[:3], "…"]) or "text"
            about += f": {counts}" if counts else ""
            rows.append((folder.id, state, f"{record.command} {about}"))
    if rows:
        show(table(rows))
    if not found:
        announce("There are no jobs yet.")
    return 0


SUMMARY = "List past jobs."
EXAMPLES = "proofhive jobs"
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_json_flag, run)
