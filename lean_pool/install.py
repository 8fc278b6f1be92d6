"""Installs Lean from conda-forge into the user's cache."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from lean_pool.folders import cache_folder
from messages.base import ProofhiveError

VERSION = "4.33.0"
COMPLETE = ".complete"


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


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
        tell(f"Waiting for another proofhive to finish {folder}")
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


def managed_root() -> Path:
    return cache_folder() / f"lean-{VERSION}"


def is_installed() -> bool:
    return (managed_root() / COMPLETE).exists()


async def _download(prefix: Path) -> None:
    import rattler

    packages = prefix / ".packages"
    records = await rattler.solve(
        [os.environ.get("PROOFHIVE_CONDA_CHANNEL", "conda-forge")],
        [f"lean4 =={VERSION}"],
        gateway=rattler.Gateway(cache_dir=packages / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    tell(f"Installing Lean {VERSION} in {prefix}: {megabytes:.0f} MB to download, 4 GB on disk.")
    await rattler.install(records, prefix, cache_dir=packages, show_progress=True)
    shutil.rmtree(packages)


def install_lean() -> Path:
    def make(prefix: Path) -> None:
        import asyncio

        try:
            asyncio.run(_download(prefix))
        except Exception as error:  # rattler's errors share no base class
            raise ProofhiveError(
                f"Lean {VERSION} could not be installed from conda-forge ({error}); "
                "install it with elan, or point PROOFHIVE_LEAN at a `lean`."
            ) from error

    return make_once(managed_root(), make)
