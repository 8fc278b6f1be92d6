"""Copies a job's folder from a cluster, through Ray's job server."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from messages.base import ProofhiveError
from proofhive.jobs.folder import FETCHED, JobFolder, jobs_folder
from proofhive.jobs.host import python_path

ADDRESS_NAMES = ("RAY_API_SERVER_ADDRESS", "RAY_ADDRESS")


def dashboard_address(given: str | None) -> str | None:
    named = (os.environ.get(name, "") for name in ADDRESS_NAMES)
    return given or next((address for address in named if address.startswith("http")), None)


def fetch(job: str, dashboard: str, out: str | None = None) -> JobFolder:
    jobs_folder().mkdir(parents=True, exist_ok=True)
    if out and Path(out).exists() and any(Path(out).iterdir()):
        raise ProofhiveError(f"{out} is not empty; choose another --out.")
    with tempfile.TemporaryDirectory(dir=jobs_folder().parent) as scratch:
        run = subprocess.run(
            [sys.executable, "-P", "-m", "proofhive.jobs.download", "--", dashboard, job, scratch],
            # Ray's client prefers these to the address that it is given.
            env=os.environ
            | dict.fromkeys(ADDRESS_NAMES, dashboard)
            | {"PYTHONPATH": python_path()},
            capture_output=True,
            text=True,
        )
        if run.returncode:
            why = run.stderr.strip().rpartition("\n")[2]
            raise ProofhiveError(f"{job} cannot be fetched from {dashboard}: {why}")
        name = JobFolder.find(scratch).id
        if not re.fullmatch(r"\w[\w-]*", name):
            raise ProofhiveError(f"What came from {dashboard} is not a job's folder.")
        place = Path(out).absolute() if out else jobs_folder() / name
        if not out and place.exists() and not (place / FETCHED).exists():
            return JobFolder.find(name)  # This machine is the cluster's head.
        Path(scratch, FETCHED).touch()
        shutil.copytree(scratch, place, dirs_exist_ok=True)
    return JobFolder(name, place)


def find_or_fetch(job: str, given: str | None) -> JobFolder:
    """The job here or, if there is none or the user names a cluster, from there."""
    dashboard = dashboard_address(given)
    if not given and dashboard:
        with contextlib.suppress(ProofhiveError):
            return JobFolder.find(job)
    return fetch(job, dashboard) if dashboard else JobFolder.find(job)
