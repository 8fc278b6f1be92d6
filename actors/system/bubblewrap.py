"""Finds a bubblewrap that works here, and holds what all our sandboxes have in common."""

import functools
import os
import shutil
import subprocess
import sys

from actors.system.folders import cache_folder
from actors.system.install import install
from messages.base import ProofhiveError

OTHERWISE = "pass --unsafe-no-sandbox to run the code with all of your own rights"
APART = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
DEVICES = ("--proc", "/proc", "--dev", "/dev")
PROGRAMS = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/etc/ld.so.cache",
    "/etc/alternatives",
)  # fmt: skip
# These come last. Root's own files under /proc/sys are the whole machine's.
READ_ONLY = ("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/")


def _trouble(program: str) -> str | None:
    probe = ("--ro-bind", "/", "/", *DEVICES, "--size", "4096", "--tmpfs", "/tmp", "true")
    try:
        run = subprocess.run([program, *APART, *probe], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return run.stderr.strip().rstrip(".") or f"{program} failed" if run.returncode else None


@functools.cache
def bubblewrap(*, may_install: bool = True) -> str:
    """The system's or, if that is missing or too old to limit a disk, conda-forge's."""
    if sys.platform != "linux":
        raise ProofhiveError(f"The sandbox needs Linux or WSL; {OTHERWISE}.")
    given, folder = os.environ.get("PROOFHIVE_BWRAP"), cache_folder() / "bubblewrap"
    program = given or shutil.which("bwrap")
    trouble = _trouble(program) if program else "bubblewrap is not installed"
    if trouble and not given and (not program or "--size" in trouble):
        if may_install:
            install("bubblewrap", "bubblewrap >=0.8", folder, f"install it, or {OTHERWISE}")
        if folder.exists():
            trouble = _trouble(program := str(folder / "bin" / "bwrap"))
    if trouble or not program:
        raise ProofhiveError(
            f"The sandbox does not work here ({trouble}); allow bubblewrap to use user "
            f"namespaces, or {OTHERWISE}."
        )
    return program
