"""Installs programs from conda-forge into the user's cache."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError

COMPLETE = ".complete"


def make_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Have `make` fill a folder, unless it has. No one sees it half-made.

    The folder is made in place and marked last, since conda packages and linkers record paths.
    """
    if (folder / COMPLETE).exists():
        return folder
    from filelock import FileLock, Timeout  # Not at the top: a warm command needs neither.

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(folder.name + ".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        announce(f"Waiting for another proofhive to finish {folder}")
        lock.acquire()
    try:
        if not (folder / COMPLETE).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            make(folder)
            (folder / COMPLETE).touch()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        lock.release()
    return folder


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


def install(name: str, package: str, folder: Path, otherwise: str) -> Path:
    def make(prefix: Path) -> None:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        try:
            try:
                asyncio.get_running_loop()
            except RuntimeError:
                asyncio.run(_download(name, package, prefix))
            else:  # As in Jupyter.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(asyncio.run, _download(name, package, prefix)).result()
        except Exception as error:  # rattler's errors share no base class
            raise ProofhiveError(
                f"{name} could not be installed from conda-forge ({error}); {otherwise}."
            ) from error

    return make_once(folder, make)
