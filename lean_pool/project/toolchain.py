"""Chooses the Lean that checks a folder."""

import os
import re
import shutil
import signal
from collections.abc import Sequence
from pathlib import Path

from actors.system import programs
from actors.system.folders import cache_folder
from lean_pool.project import install
from lean_pool.project.elan import CHANNELS, ORIGIN, Elan, Pin, pin_in
from messages.base import ProofhiveError
from messages.lean import Toolchain

# Tactics can run code, so Lean gets these variables and no others: never a key.
PASSED_ON = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TMPDIR|(DY)?LD_LIBRARY_PATH|SDKROOT|ELAN_HOME"
    r"|LEAN_(PATH|SRC_PATH|CC|STACK_SIZE_KB)"
)
CORE = "lib/lean/Init.olean"
SOUND_FROM = (4, 34, 1)


class NoLeanError(ProofhiveError):
    """There is none yet, but one can be installed."""


def lean_environment(root: Path | None = None) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    if root:
        environment["PATH"] = f"{root / 'bin'}{os.pathsep}{environment.get('PATH', os.defpath)}"
        environment["LEAN_SYSROOT"] = str(root)
    return environment


def confined_environment(toolchain: Toolchain) -> dict[str, str]:
    """For Lake. Its artifact cache is off, since a sandbox does not show that."""
    return lean_environment(Path(toolchain.root)) | {"LAKE_CACHE_DIR": ""}


def run_tool(
    toolchain: Toolchain, tool: str, arguments: Sequence[str | Path], folder: Path, **variables: str
) -> str | None:
    """Run one of the toolchain's programs. Returns its complaint, if it has one.

    Raises ProofhiveError if it was killed, which says nothing about the toolchain.
    """
    root = Path(toolchain.root)
    try:
        environment = lean_environment(root) | variables
        run = programs.run([root / "bin" / tool, *arguments], cwd=folder, env=environment)
    except OSError as error:
        return str(error)
    if -run.returncode in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        raise ProofhiveError(f"`{tool}` was killed, perhaps by a machine that ran out of memory.")
    if run.returncode == 0:
        return None
    lines = (run.stdout + run.stderr).strip().split("\n")
    return next((line for line in lines if "error" in line), lines[0]) or f"status {run.returncode}"


def kernel_warning(toolchain: Toolchain) -> str:
    """For a release from before the last fix of a way to prove `False`, and else nothing."""
    release = re.match(r"(\d+)\.(\d+)\.(\d+)", toolchain.version)
    if not release or tuple(map(int, release.groups())) >= SOUND_FROM:
        return ""
    return (
        f"Lean {toolchain.version} has known bugs that {'.'.join(map(str, SOUND_FROM))} fixes, "
        "and a proof written to exploit one could pass"
    )


def _ask(lean: str, flag: str, folder: Path) -> str:
    try:
        run = programs.run([lean, flag], cwd=folder, stderr=None)
    except OSError as error:
        raise ProofhiveError(f"{lean} cannot be run: {error.strerror}.") from error
    if run.returncode:
        raise ProofhiveError(f"`{lean} {flag}` failed in {folder} with status {run.returncode}.")
    return run.stdout.strip()


def inspect(lean: str, folder: Path) -> Toolchain:
    """A toolchain's files say what it is sooner than `lean` starts. A wrapper has to be asked."""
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


def _own(folder: Path, *, download: bool) -> Toolchain:
    if not download and not install.is_installed():
        raise NoLeanError(
            f"none yet; the first `prove` installs {install.VERSION} in {cache_folder()}"
        )
    return inspect(str(install.install_lean() / "bin" / "lean"), folder)


def _from_elan(elan: Elan, pin: Pin, folder: Path) -> Toolchain | None:
    if not (found := elan.installed(pin)):
        return None
    toolchain = inspect(str(found[1] / "bin" / "lean"), folder)
    return toolchain.model_copy(update={"elan_name": found[0]})


def _on_path(folder: Path) -> Toolchain | None:
    """elan's own `lean` is left out: it stands for whatever elan chooses."""
    for place in os.get_exec_path():
        if (lean := shutil.which("lean", path=place)) and not Path(place, "elan").exists():
            return inspect(lean, folder)
    return None


def _meets(pin: Pin, version: str) -> bool:
    """A nightly's version is like `4.35.0-nightly-2026-08-01`."""
    if pin.release in CHANNELS:
        nightly = version.partition("-")[2] if "nightly" in version else None
        return bool(re.fullmatch(CHANNELS[pin.release], nightly or f"v{version}"))
    return pin.release == f"v{version}" or version.endswith(f"-{pin.release}")


def release_name(toolchain: Toolchain) -> str:
    """What a `lean-toolchain` file would say for it."""
    nightly = re.search(r"nightly-.*", toolchain.version)
    return f"{ORIGIN}:{nightly[0] if nightly else f'v{toolchain.version}'}"


def _pinned(pin: Pin, elan: Elan | None, folder: Path, *, download: bool) -> Toolchain:
    if path := pin.as_path():
        return inspect(str(path / "bin" / "lean"), folder)
    if elan and (found := _from_elan(elan, pin, folder)):
        return found
    on_path = _on_path(folder)
    if on_path and _meets(pin, on_path.version):
        return on_path
    if _meets(pin, install.VERSION) and (not elan or install.is_installed()):
        return _own(folder, download=download)
    if not elan:
        have = f"the Lean on PATH is {on_path.version}" if on_path else "there is no Lean on PATH"
        raise ProofhiveError(
            f"{pin.origin} pins {pin.name}, but {have} and proofhive can only install "
            f"{install.VERSION}: install elan, put that Lean on PATH, or set PROOFHIVE_LEAN to "
            "check with another."
        )
    if download:
        elan.install(pin)
    if found := _from_elan(elan, pin, folder):
        return found
    raise ProofhiveError(
        f"{pin.origin} asks for {pin.name}, which is not installed; "
        f"run `elan toolchain install {pin.name}`."
    )


def _refuse_strange(pin: Pin, elan: Elan | None) -> None:
    """A toolchain's own programs are run outside the sandbox, to build ours."""
    origin = pin.name.rpartition(":")[0] or ORIGIN
    is_known = origin in (ORIGIN, f"{ORIGIN}-nightly") or (elan and elan.installed(pin))
    if pin.folder != Path() and (pin.as_path() or not is_known):
        raise ProofhiveError(
            f"{pin.origin} names {pin.name}, which is no release of Lean, and could be any "
            "program; if you trust it, set PROOFHIVE_LEAN to it."
        )


def find_toolchain(folder: Path, *, download: bool = True, is_trusted: bool = True) -> Toolchain:
    """docs/lean.md gives the order of the places in which it looks."""
    if chosen := os.environ.get("PROOFHIVE_LEAN"):
        places = (chosen, f"{chosen}/bin/lean", f"{chosen}/lean")
        lean = next(filter(None, map(shutil.which, places)), None)
        if not lean:
            raise ProofhiveError(f"PROOFHIVE_LEAN is {chosen}, which is not a `lean` program.")
        return inspect(str(Path(lean).absolute()), folder)
    elan = Elan.find()
    in_files = filter(None, map(pin_in, (folder, *folder.parents)))
    if pin := elan.pin(folder) if elan else next(in_files, None):
        if not is_trusted:
            _refuse_strange(pin, elan)
        return _pinned(pin, elan, folder, download=download)
    found = _on_path(folder)
    if not found and elan and (default := elan.default()):
        found = _from_elan(elan, default, folder)
    return found or _own(folder, download=download)
