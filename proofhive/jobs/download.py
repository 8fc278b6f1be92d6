"""Brings a job's folder home. Ray's job server returns only logs, so a small job prints it.

It imports Ray, so `fetch` runs it as a process.
JOB is proofhive's id, Ray's, or a folder on the head node.
"""

import argparse
import base64
import contextlib
import io
import re
import shlex
import sys
import time
import zipfile
from pathlib import Path

from ray.job_submission import JobSubmissionClient

from proofhive.jobs.folder import JobLocation

# The node may not have proofhive outside a job's working folder.
PACK = """
import base64, io, pathlib, sys, zipfile
data = io.BytesIO()
with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
    folder = pathlib.Path(sys.argv[1])
    folder.is_dir() or sys.exit(f"{folder} is no longer on its node.")
    for path in folder.rglob("*"):
        archive.write(path, path.relative_to(folder))
print("folder:" + base64.b64encode(data.getvalue()).decode() + ":end")
"""
PATIENCE_S = 1800


def _folder(client: JobSubmissionClient, job: str) -> tuple[str, str | None]:
    """And the node that it is on."""
    if job.startswith("/"):
        return job, None
    listed = sorted(client.list_jobs(), key=lambda each: -(each.start_time or 0))
    names = [
        each.submission_id
        for each in listed
        if each.submission_id and each.metadata != {"proofhive": "fetch"}
    ]
    for name in [job] if job in names else names:
        for line in client.get_job_logs(name).splitlines():
            with contextlib.suppress(ValueError):
                location = JobLocation.model_validate_json(line)
                if job in (name, location.job):
                    return location.folder, client.get_job_info(name).driver_node_id
    sys.exit("no job there has that id.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("address", "job", "folder"):
        parser.add_argument(name)
    flags = parser.parse_args()
    client = JobSubmissionClient(flags.address)
    folder, node = _folder(client, flags.job)
    packing = client.submit_job(
        entrypoint=shlex.join(["python3", "-c", PACK, folder]),
        metadata={"proofhive": "fetch"},
        entrypoint_label_selector={"ray.io/node-id": node} if node else None,
    )
    deadline = time.monotonic() + PATIENCE_S
    while not client.get_job_status(packing).is_terminal():
        if time.monotonic() > deadline:
            sys.exit("the cluster did not run the job that packs the folder.")
        time.sleep(0.3)
    log = client.get_job_logs(packing)
    client.delete_job(packing)
    if not (found := re.search(r"(?m)^folder:([\w+/=]*):end", log)):
        sys.exit(log.strip().rpartition("\n")[2])
    zipfile.ZipFile(io.BytesIO(base64.b64decode(found[1]))).extractall(Path(flags.folder))


if __name__ == "__main__":
    main()
