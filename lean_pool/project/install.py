"""Installs Lean from conda-forge into the user's cache."""

from pathlib import Path

from actors.system.folders import cache_folder
from actors.system.install import COMPLETE, install

VERSION = "4.33.0"


def managed_root() -> Path:
    return cache_folder() / f"lean-{VERSION}"


def is_installed() -> bool:
    return (managed_root() / COMPLETE).exists()


def install_lean() -> Path:
    otherwise = "install it with elan, or point PROOFHIVE_LEAN at a `lean`"
    name = f"Lean {VERSION} (4 GB on disk)"
    return install(name, f"lean4 =={VERSION}", managed_root(), otherwise)
