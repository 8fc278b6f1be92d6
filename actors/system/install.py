"""Installs programs from conda-forge into the user's cache."""

import fcntl
import os
import shutil
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from actors.system.announce import announce
from actors.system.deadline import POLL_S, OutOfTimeError, check_deadline, lock, outlasting
from messages.base import ProofhiveError

COMPLETE = ".complete"


def make_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Have `make` fill a folder, unless it has. No one sees it half-made.

    The folder is made in place and marked last, since conda packages and linkers record paths.
    """
    if not (folder / COMPLETE).exists():
        outlasting(lambda: _make(folder, make))
    return folder


def _make(folder: Path, make: Callable[[Path], None]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(folder.name + ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            announce(f"Waiting for another proofhive to finish {folder}")
            lock(file)
        if not (folder / COMPLETE).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            try:
                make(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            (folder / COMPLETE).touch()


async def _download(name: str, package: str, prefix: Path) -> None:
    import rattler

    packages = prefix / ".packages"
    records = await rattler.solve(
        [os.environ.get("PROOFHIVE_CONDA_CHANNEL", "conda-forge")],
        [package],
        gateway=rattler.Gateway(cache_dir=packages / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    announce(f"Installing {name} in {prefix}: {megabytes:.0f} MB to download.")
    await rattler.install(records, prefix, cache_dir=packages, show_progress=True)
    shutil.rmtree(packages)


async def _before_deadline(work: Coroutine[Any, Any, None]) -> None:
    import asyncio

    task = asyncio.create_task(work)
    while not task.done():
        check_deadline()
        await asyncio.wait([task], timeout=POLL_S)
    task.result()


def install(name: str, package: str, folder: Path, otherwise: str) -> Path:
    def make(prefix: Path) -> None:
        import asyncio

        try:  # This thread is its own, so it has no event loop, as Jupyter's has.
            asyncio.run(_before_deadline(_download(name, package, prefix)))
        except OutOfTimeError:
            raise
        except Exception as error:  # rattler's errors share no base class
            raise ProofhiveError(
                f"{name} could not be installed from conda-forge ({error}); {otherwise}."
            ) from error

    return make_once(folder, make)
