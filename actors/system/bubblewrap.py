"""Finds a bubblewrap that works here."""

import functools
import os
import shutil
import subprocess
import sys

from actors.system.folders import cache_folder
from actors.system.install import install
from messages.base import ProofhiveError

OTHERWISE = "pass --unsafe-no-sandbox to run the code with all of your own rights"
APART = ("--unshare-all", "--die-with-parent", "--new-session")


def _trouble(program: str, sized: bool) -> str | None:
    size = ("--size", "4096") if sized else ()
    probe = ("--ro-bind", "/", "/", "--proc", "/proc", *size, "--tmpfs", "/tmp", "true")
    try:
        run = subprocess.run([program, *APART, *probe], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return run.stderr.strip().rstrip(".") or f"{program} failed" if run.returncode else None


@functools.cache
def bubblewrap(*, for_kernel: bool = True) -> str:
    """The system's or, if that is missing or too old to limit a disk, conda-forge's.

    Only a kernel needs that limit, and only for a kernel is anything installed.
    """
    if sys.platform != "linux":
        raise ProofhiveError(f"The sandbox needs Linux or WSL; {OTHERWISE}.")
    given, folder = os.environ.get("PROOFHIVE_BWRAP"), cache_folder() / "bubblewrap"
    program = given or shutil.which("bwrap")
    trouble = _trouble(program, for_kernel) if program else "bubblewrap is not installed"
    if trouble and not given and (not program or "--size" in trouble):
        if for_kernel:
            install("bubblewrap", "bubblewrap >=0.8", folder, f"install it, or {OTHERWISE}")
        if folder.exists():
            trouble = _trouble(program := str(folder / "bin" / "bwrap"), for_kernel)
    if trouble or not program:
        raise ProofhiveError(
            f"The sandbox does not work here ({trouble}); allow bubblewrap to use user "
            f"namespaces, or {OTHERWISE}."
        )
    return program
