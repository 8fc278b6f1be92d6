"""Folders of compiled imports in the cache. Each is named by its content, and never changes."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from actors.runtime.folders import cache_folder

SUFFIXES = (".olean", ".olean.server", ".olean.private", ".ir", ".ir.sig")
KEPT_S = 14 * 86400

Manifest = Mapping[str, str]
"""Each file's path within a folder, and the hash of its content."""


def content_hash(path: Path) -> str:
    """Lake leaves a hash beside what it builds, which saves reading gigabytes."""
    beside = path.with_name(path.name + ".hash")
    fresh = beside.exists() and beside.stat().st_mtime_ns >= path.stat().st_mtime_ns
    with (beside if fresh else path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def compiled_files(folder: Path) -> list[Path]:
    walk = os.walk(folder)
    return [Path(at, name) for at, _, names in walk for name in names if name.endswith(SUFFIXES)]


def link(source: Path, copy: Path) -> None:
    """Lean replaces a compiled file rather than writing into it, so a link keeps its content."""
    try:
        copy.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, copy)


def _prune(sets: Path, blobs: Path) -> None:
    old = [f for f in sets.iterdir() if f.stat().st_mtime < time.time() - KEPT_S]
    for folder in old:
        shutil.rmtree(folder, ignore_errors=True)
    for blob in blobs.iterdir() if old else ():
        if blob.stat().st_nlink == 1 and blob.stat().st_ctime < time.time() - KEPT_S:
            blob.unlink()


def store(manifest: Manifest, obtain: Callable[[str, Path], None]) -> Path:
    """The folder with these files. `obtain` is asked only for content that is not here yet."""
    sets, blobs = cache_folder() / "imports/sets", cache_folder() / "imports/files"
    folder = sets / hashlib.sha256(repr(sorted(manifest.items())).encode()).hexdigest()[:24]
    if folder.exists():
        os.utime(folder)
        return folder
    for each in (sets, blobs):
        each.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=sets) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        for name, content in manifest.items():
            if not (blobs / content).exists():
                obtain(name, Path(scratch, content))
                Path(scratch, content).replace(blobs / content)
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            link(blobs / content, draft / name)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another job made it meanwhile.
                raise
    with contextlib.suppress(OSError):
        _prune(sets, blobs)
    return folder
