"""Chooses the Lean that checks a folder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from lean_pool.project import install
from messages.base import ProofhiveError
from messages.lean import Toolchain

# Tactics can run code, so Lean gets these variables and no others: never a key.
PASSED_ON = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TMPDIR|(DY)?LD_LIBRARY_PATH|SDKROOT|ELAN_HOME"
    r"|LEAN_(PATH|SRC_PATH|CC|STACK_SIZE_KB)"
)
CORE = "lib/lean/Init.olean"


class NoLeanError(ProofhiveError):
    """There is none yet, but one can be installed."""


def lean_environment(root: Path | None = None) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    if root:
        environment["PATH"] = f"{root / 'bin'}{os.pathsep}{environment.get('PATH', os.defpath)}"
        environment["LEAN_SYSROOT"] = str(root)
    return environment


def nearest(folder: Path, *names: str) -> Path | None:
    """The first file with one of these names, in this folder or above."""
    paths = (parent / name for parent in (folder, *folder.parents) for name in names)
    return next((path for path in paths if path.is_file()), None)


def pinned(folder: Path) -> tuple[Path, str] | None:
    path = nearest(folder, "lean-toolchain")
    words = path.read_text(encoding="utf-8-sig", errors="replace").split() if path else []
    return (path, words[0]) if path and words else None


def _ask(lean: str, flag: str, folder: Path) -> str:
    """elan may download a toolchain here, so it gets the user's terminal and no time limit."""
    try:
        run = subprocess.run(
            [lean, flag], cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        )
    except OSError as error:
        raise ProofhiveError(f"{lean} cannot be run: {error.strerror}.") from error
    if run.returncode:
        raise ProofhiveError(f"`{lean} {flag}` failed in {folder} with status {run.returncode}.")
    return run.stdout.strip()


def inspect(lean: str, folder: Path) -> Toolchain:
    """A toolchain's files say what it is sooner than `lean` starts. elan has to be asked."""
    root = Path(lean).resolve().parent.parent
    if not (root / CORE).exists():
        root = Path(_ask(lean, "--print-prefix", folder))
    try:
        header = (root / "include" / "lean" / "version.h").read_text(errors="replace")
        core = (root / CORE).stat()
    except OSError:
        raise ProofhiveError(f"{lean} is not part of a whole Lean 4 toolchain.") from None
    found = re.search(r'LEAN_VERSION_STRING "(.+)"', header)
    found = found or re.search(r"version ([^,)]*)", _ask(lean, "--version", folder))
    version = found[1] if found else "unknown"
    return Toolchain(root=str(root), version=version, build=f"{core.st_size}-{core.st_mtime_ns}")


def _elan_lean() -> str | None:
    elan = shutil.which("elan")
    home = Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan")
    return shutil.which("lean", path=Path(elan).parent if elan else home / "bin")


def find_toolchain(folder: Path, *, download: bool = True) -> Toolchain:
    """PROOFHIVE_LEAN, elan, PATH, then proofhive's own: the first that honours the pin."""
    if chosen := os.environ.get("PROOFHIVE_LEAN"):
        places = (chosen, f"{chosen}/bin/lean", f"{chosen}/lean")
        lean = next(filter(None, map(shutil.which, places)), None)
        if not lean:
            raise ProofhiveError(f"PROOFHIVE_LEAN is {chosen}, which is not a `lean` program.")
        return inspect(str(Path(lean).absolute()), folder)
    pin, elan, on_path = pinned(folder), _elan_lean(), shutil.which("lean")
    if pin and elan and not os.environ.get("ELAN_TOOLCHAIN"):
        return inspect(elan, folder)
    wanted = pin[1].rpartition(":")[2].removeprefix("v") if pin else None
    own = on_path or elan
    found = inspect(own, folder) if own else None
    if found and wanted in (None, found.version):
        return found
    if pin and wanted != install.VERSION:
        have = f"the Lean on PATH is {found.version}" if found else "there is no Lean on PATH"
        raise ProofhiveError(
            f"{pin[0]} pins {pin[1]}, but {have} and proofhive can only install "
            f"{install.VERSION}: install elan, put that Lean on PATH, or set PROOFHIVE_LEAN to "
            "check with another."
        )
    if not download and not install.is_installed():
        raise NoLeanError(f"No Lean was found; `proofhive prove` installs {install.VERSION}.")
    return inspect(str(install.install_lean() / "bin" / "lean"), folder)
