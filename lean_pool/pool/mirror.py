"""Gives a checker on another node the toolchain and the compiled imports that a file needs."""

import asyncio
import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from actors.runtime.folders import cache_folder
from lean_pool.project import import_cache
from lean_pool.project.sources import plain_workspace
from lean_pool.project.toolchain import find_toolchain, inspect
from messages.base import ProofhiveError
from messages.lean import Source, Toolchain, Workspace

CHUNK = 16 * 2**20


class FileServer:
    """Hands out the files of the node that the job was started on."""

    async def manifest(self, place: str) -> import_cache.Manifest:
        def make() -> import_cache.Manifest:
            path = Path(place)
            if path.is_file():
                return {path.name: import_cache.content_hash(path)}
            files = import_cache.compiled_files(path)
            return {str(file.relative_to(path)): import_cache.content_hash(file) for file in files}

        return await asyncio.to_thread(make)

    async def read(self, path: str, offset: int) -> bytes:
        with Path(path).open("rb") as file:
            return os.pread(file.fileno(), CHUNK, offset)


def _toolchain(wanted: Toolchain, folder: Path) -> Toolchain:
    """The same Lean at the same path, or else as if a project here had pinned its version."""
    same = Path(wanted.root, "bin", "lean")
    if same.exists() and (found := inspect(str(same), folder)).version == wanted.version:
        return found
    (folder / "lean-toolchain").write_text(f"leanprover/lean4:v{wanted.version}\n")
    try:
        found = find_toolchain(folder)
    except ProofhiveError as error:
        raise ProofhiveError(f"it lacks Lean {wanted.version}: {error}") from error
    if found.version != wanted.version:
        raise ProofhiveError(f"it lacks Lean {wanted.version}: PROOFHIVE_LEAN is {found.version}.")
    return found


class Mirror:
    """`file_server` calls a method of the FileServer, and waits."""

    def __init__(self, file_server: Callable[..., Any]) -> None:
        self._file_server = file_server
        self._plain = functools.cache(self._make_plain)
        self._copy = functools.lru_cache(1024)(self._make_copy)

    @staticmethod
    def _make_plain(wanted: Toolchain) -> Workspace:
        folder = cache_folder() / "mirrors" / re.sub(r"[^\w.-]", "_", wanted.version)
        folder.mkdir(parents=True, exist_ok=True)
        return plain_workspace(_toolchain(wanted, folder), folder)

    def _make_copy(self, job: str, place: str, is_file: bool) -> str:
        """Each job looks again, since the folder may have been rebuilt since the last."""
        folder = Path(place).parent if is_file else Path(place)
        manifest = self._file_server("manifest", place)

        def obtain(name: str, copy: Path) -> None:
            there = folder / name
            if there.is_file() and import_cache.content_hash(there) == manifest[name]:
                return import_cache.link(there, copy)
            with copy.open("wb") as file:
                while file.write(self._file_server("read", str(there), file.tell())) == CHUNK:
                    pass
            return None

        return str(import_cache.store(manifest, obtain) / (Path(place).name if is_file else ""))

    def localise(self, job: str, source: Source) -> Source:
        """Raises ProofhiveError, which names what this node lacks."""
        given = source.workspace
        try:
            plain = self._plain(given.toolchain)
            path = [self._copy(job, folder, False) for folder in given.libraries()]
            changes = {
                "environment": plain.environment | {"LEAN_PATH": os.pathsep.join(path)},
                "options": given.options,
                "dynlibs": tuple(self._copy(job, file, True) for file in given.dynlibs),
                "plugins": tuple(self._copy(job, file, True) for file in given.plugins),
            }
        except OSError as error:
            raise ProofhiveError(f"it cannot store the imports: {error}.") from error
        return source.model_copy(update={"workspace": plain.model_copy(update=changes)})
