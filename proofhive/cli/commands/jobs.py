"""`proofhive jobs`."""

import argparse
import json
import time

from messages.base import ProofhiveError
from proofhive.cli.terminal import say, show
from proofhive.jobs.folder import JobFolder, jobs_folder


def run(flags: argparse.Namespace) -> int:
    found = []
    for path in jobs_folder().glob("*"):
        try:
            folder = JobFolder.find(str(path))
            found.append((folder, folder.record()))
        except ProofhiveError as error:
            if path.exists():  # Otherwise the user has deleted its --out folder.
                say(str(error))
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
            about = " ".join([*paths[:3], *["…"] * (len(paths) > 3)]) or "text"
            about += f": {counts}" if counts else ""
            show(f"{folder.id}  {state:10}  {record.command} {about}")
    if not found:
        say("There are no jobs yet.")
    return 0
