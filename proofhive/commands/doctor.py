"""`proofhive doctor`. It installs nothing, and contacts no provider."""

import argparse
import os
import platform
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from actors.runtime.cluster import cores
from actors.runtime.folders import cache_folder, state_folder
from lean_pool.native import build
from lean_pool.native.gate import sandbox
from lean_pool.project import install
from lean_pool.project.toolchain import NoLeanError, find_toolchain
from messages.base import ProofhiveError
from proofhive.config import configure
from proofhive.link import Link
from proofhive.options import read_layers
from proofhive.terminal import show


def _python() -> str:
    return f"{platform.python_version()} on {platform.system()}, {cores()} cores"


def _ray() -> str:
    try:
        return version("ray")
    except PackageNotFoundError:
        raise ProofhiveError("Ray is not installed; install proofhive again with pip.") from None


def _lean() -> str:
    try:
        toolchain = find_toolchain(Path.cwd(), download=False)
    except NoLeanError:
        return f"none yet; the first `prove` installs {install.VERSION} in {cache_folder()}"
    if not build.is_built(toolchain):
        worker = "the first `prove` compiles the worker"
    elif len(build.worker_command(toolchain)) == 1:
        worker = "the worker is compiled"
    else:
        folder = build.worker_folder(toolchain)
        worker = (
            f"the worker is interpreted; to speed it up, install a C compiler and delete {folder}"
        )
    return f"{toolchain.version} in {toolchain.root}; {worker}"


def _folders() -> str:
    for folder, name in ((cache_folder(), "PROOFHIVE_CACHE"), (state_folder(), "PROOFHIVE_HOME")):
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise ProofhiveError(f"{folder} cannot be written; set {name} to a folder that can.")
    return f"the cache is {cache_folder()}, and jobs are in {state_folder()}"


def _sandbox() -> str:
    return "bubblewrap" if sandbox() else "none; on Linux, install bubblewrap to confine `verify`"


def _models() -> str:
    models = configure(read_layers({})).settings.models
    named = dict.fromkeys(f"{m.id} from {m.provider} at {m.base_url}" for m in models.values())
    return ", ".join(named) or "none, so only the symbolic search runs; --provider adds one"


def _team() -> str:
    link = Link.warm()
    if link and not link.is_current:
        return "up, but from another version, so it is not used; `proofhive up` replaces it"
    return (
        f"up, as process {link.pid}" if link else "down; `proofhive up` makes `prove` start faster"
    )


CHECKS: dict[str, Callable[[], str]] = {
    "Python": _python,
    "Ray": _ray,
    "Lean": _lean,
    "Folders": _folders,
    "Sandbox": _sandbox,
    "Model": _models,
    "Team": _team,
}


def run(flags: argparse.Namespace) -> int:
    status = 0
    for name, check in CHECKS.items():
        try:
            show(f"ok    {name:8} {check()}")
        except ProofhiveError as error:
            show(f"FAIL  {name:8} {error}")
            status = 2
    return status
