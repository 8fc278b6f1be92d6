"""Asks git about the user's repository."""

import os
import subprocess
from pathlib import Path

from messages.base import ProofhiveError


def git_output(folder: Path, *arguments: str, given: bytes = b"") -> tuple[bytes, str]:
    """What it printed, and the first line of any warning."""
    try:
        run = subprocess.run(["git", "-C", folder, *arguments], input=given, capture_output=True)
    except OSError as error:
        raise ProofhiveError(f"--changed-since needs git: {error.strerror}.") from error
    said = os.fsdecode(run.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
    if run.returncode:
        hint = "; a shallow clone may lack it" if arguments[0] == "merge-base" else ""
        raise ProofhiveError(f"--changed-since: {said or 'there is no common ancestor'}{hint}.")
    return run.stdout, said


def git(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git_output(folder, *arguments)[0])


def fork_point(reference: str, near: Path) -> tuple[Path, str]:
    """The top of the repository that holds `near`, and the commit at which it left `reference`."""
    folder = next(each for each in (near.resolve(), *near.resolve().parents) if each.is_dir())
    top = Path(git(folder, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()
    return top, git(top, "merge-base", "--end-of-options", reference, "HEAD").strip()
