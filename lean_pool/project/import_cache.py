"""Folders of compiled imports in the cache. Each is named by its content, and never changes."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from actors.system.files import replacing
from actors.system.folders import cache_folder
from actors.system.hashes import file_hash, hash_of
from lean_pool.project.modules import relative_path
from messages.lean import Workspace

SUFFIXES = (".olean", ".olean.server", ".olean.private", ".ir", ".ir.sig")
KEPT_S = 14 * 86400
# A project's own imports are pinned only up to this size: each set of them is linked or copied.
MAX_PINNED_MODULES, MAX_PINNED_MB = 500, 500

Manifest = Mapping[str, str]
"""Each file's path within a folder, and the hash of its content."""


def content_hash(path: Path) -> str:
    """Lake leaves a hash beside what it builds, which saves reading gigabytes."""
    beside = path.with_name(path.name + ".hash")
    fresh = beside.exists() and beside.stat().st_mtime_ns >= path.stat().st_mtime_ns
    return file_hash(beside if fresh else path)[:32]


def compiled_files(folder: Path) -> list[Path]:
    walk = os.walk(folder)
    return [Path(at, name) for at, _, names in walk for name in names if name.endswith(SUFFIXES)]


def link(source: Path, copy: Path) -> None:
    """Lean replaces a compiled file rather than writing into it, so a link keeps its content."""
    try:
        copy.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, copy)


def write_whole(path: Path, text: str) -> None:
    """No reader sees it half-written. Its neighbours that have not been renewed for long go."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write(text.encode())
    with contextlib.suppress(OSError):
        for other in path.parent.iterdir():
            if other.stat().st_mtime < time.time() - KEPT_S:
                other.unlink()


def alias(folder: Path) -> Path:
    """A link to the folder, with a plain name."""
    path = cache_folder() / "aliases" / hash_of(str(folder))
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        path.symlink_to(folder)
    return path


def _prune(sets: Path, blobs: Path) -> None:
    old = [f for f in sets.iterdir() if f.stat().st_mtime < time.time() - KEPT_S]
    for folder in old:
        shutil.rmtree(folder, ignore_errors=True)
    for blob in blobs.iterdir() if old else ():
        if blob.stat().st_nlink == 1 and blob.stat().st_ctime < time.time() - KEPT_S:
            blob.unlink()


def store(manifest: Manifest, obtain: Callable[[Mapping[str, Path]], None]) -> Path:
    """The folder with these files.

    `obtain` is told, for each file whose content is not here yet, where to put it.
    """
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
        missing = {c: name for name, c in manifest.items() if not (blobs / c).exists()}
        obtain({name: Path(scratch, content) for content, name in missing.items()})
        for content in missing:
            Path(scratch, content).replace(blobs / content)
        for name, content in manifest.items():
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


@dataclass(frozen=True)
class Arranged:
    path: str
    """The search path for compiled modules."""
    listing: str
    size_mb: float


def _parts(artifacts: Sequence[Path], *, in_place: bool) -> dict[str, tuple[str, int]]:
    """By suffix, each of a module's compiled files and its size."""
    stem = str(artifacts[0]).removesuffix(".olean")
    if in_place:
        files = {suffix: stem + suffix for suffix in SUFFIXES}
    else:
        files = {s: str(file) for file in artifacts for s in SUFFIXES if file.name.endswith(s)}
    return {
        suffix: (file, os.stat(file).st_size)  # noqa: PTH116 - there are tens of thousands
        for suffix, file in files.items()
        if os.access(file, os.F_OK)
    }


def _link_all(sources: Mapping[str, Path], copies: Mapping[str, Path]) -> None:
    for name, copy in copies.items():
        link(sources[name], copy)


def arrange(
    artifacts: Mapping[str, Sequence[Path]], libraries: Sequence[str], project: str | None
) -> Arranged:
    """Make a search path on which Lean finds each module's compiled files.

    Those that are on no search path, as in Lake's artifact cache, are linked into a folder. With a
    `project`, so are its own, and a later `lake build` then changes nothing that the file imports.
    Dependencies stay where they are: they are large, and no edit rebuilds them.
    """
    homes: dict[str, str | None] = {}
    parts: dict[str, dict[str, tuple[str, int]]] = {}
    for module, files in artifacts.items():
        root = str(files[0]).removesuffix("/" + relative_path(module, ".olean"))
        homes[module] = root if root in libraries else None
        parts[module] = _parts(files, in_place=root in libraries)
    sizes = {module: sum(size for _, size in found.values()) for module, found in parts.items()}
    own = [module for module, home in homes.items() if home and _is_own(home, project)]
    if len(own) > MAX_PINNED_MODULES or sum(sizes[m] for m in own) > MAX_PINNED_MB * 2**20:
        own = []
    # Lean looks for all modules with the same first name in the first folder that has that name.
    roots = {m.partition(".")[0] for m in (*own, *(m for m, home in homes.items() if not home))}
    linked = [module for module in homes if module.partition(".")[0] in roots]
    sources = {
        relative_path(module, suffix): Path(file)
        for module in linked
        for suffix, (file, _) in parts[module].items()
    }
    path = list(libraries)
    if sources:
        manifest = {name: content_hash(file) for name, file in sources.items()}
        folder = str(store(manifest, functools.partial(_link_all, sources)))
        path.insert(0, folder)
        homes |= dict.fromkeys(linked, folder)
    listed: dict[str, list[str]] = {}
    for module, home in sorted(homes.items()):
        listed.setdefault(str(home), []).extend(relative_path(module, s) for s in parts[module])
    text = json.dumps(listed)
    listing = cache_folder() / "imports/lists" / hash_of(text)
    write_whole(listing, text)
    return Arranged(os.pathsep.join(path), str(listing), round(sum(sizes.values()) / 2**20, 2))


@functools.cache
def _is_own(library: str, project: str | None) -> bool:
    """Whether the nearest lakefile above a build folder is the project's."""
    above = Path(library).parents
    package = next((folder for folder in above if any(folder.glob("lakefile.*"))), None)
    return project is not None and str(package) == project


def imported_files(workspace: Workspace) -> dict[str, list[str]]:
    """By folder, the compiled files that a file imports or, outside Lake, could import."""
    if workspace.imports:
        listed: dict[str, list[str]] = json.loads(Path(workspace.imports).read_text("utf-8"))
        return listed
    return {
        folder: [str(file.relative_to(folder)) for file in compiled_files(Path(folder))]
        for folder in workspace.libraries()
    }
