"""Gives a checker on another node the toolchain and the compiled imports that a file needs."""

import asyncio
import functools
import os
import re
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any, TypeVar

from actors.system import logs
from actors.system.folders import cache_folder
from lean_pool.backends import plain_workspace
from lean_pool.project import import_cache
from lean_pool.project.toolchain import find_toolchain, inspect, release_name
from messages.base import ProofhiveError
from messages.lean import BackendName, Source, Toolchain, Workspace, split_plugin

CHUNK = 16 * 2**20
FILES_PER_CALL = 256

T = TypeVar("T")

_logger = logs.logger_for("file_server")


class FileServer:
    """Hands out the files of the node that the job was started on."""

    async def imports(self, workspace: Workspace) -> dict[str, import_cache.Manifest]:
        """By folder, the compiled files that a file imports."""

        def make() -> dict[str, import_cache.Manifest]:
            return {
                folder: {name: import_cache.content_hash(Path(folder, name)) for name in names}
                for folder, names in import_cache.imported_files(workspace).items()
            }

        _logger.debug("imports_listed", folder=workspace.folder)
        return await asyncio.to_thread(make)

    async def content_hash(self, path: str) -> str:
        return await asyncio.to_thread(import_cache.content_hash, Path(path))

    async def read(self, paths: list[str], offset: int) -> list[bytes]:
        """Up to CHUNK bytes in all: the first file from `offset`, and others while they fit."""
        with Path(paths[0]).open("rb") as file:
            contents = [os.pread(file.fileno(), CHUNK, offset)]
        room = CHUNK - len(contents[0])
        for path in map(Path, paths[1:]):
            room -= path.stat().st_size
            if room <= 0:
                break
            contents.append(path.read_bytes())
        return contents


def _toolchain(wanted: Toolchain, folder: Path) -> Toolchain:
    """The same Lean at the same path, or else as if a project here had pinned its version."""
    same = Path(wanted.root, "bin", "lean")
    if same.exists() and (found := inspect(str(same), folder)).version == wanted.version:
        return found
    (folder / "lean-toolchain").write_text(release_name(wanted) + "\n")
    try:
        found = find_toolchain(folder)
    except ProofhiveError as error:
        raise ProofhiveError(f"it lacks Lean {wanted.version}: {error}") from error
    if found.version != wanted.version:
        raise ProofhiveError(f"it lacks Lean {wanted.version}: PROOFHIVE_LEAN is {found.version}.")
    return found


class Mirror:
    """For a thread with no event loop, since it waits for the file server."""

    def __init__(self, file_server: FileServer) -> None:
        self._file_server = file_server
        self.loop: asyncio.AbstractEventLoop | None = None
        """The actor's, in which its calls are made."""
        self._plain = functools.cache(self._make_plain)
        self._copy_imports = functools.lru_cache(1024)(self._make_imports)
        self._copy_library = functools.lru_cache(1024)(self._make_library)

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        assert self.loop
        return asyncio.run_coroutine_threadsafe(call, self.loop).result()

    @staticmethod
    def _make_plain(wanted: Toolchain, backend: BackendName) -> Workspace:
        folder = cache_folder() / "mirrors" / re.sub(r"[^\w.-]", "_", wanted.version)
        folder.mkdir(parents=True, exist_ok=True)
        return plain_workspace(_toolchain(wanted, folder), folder, backend)

    def _copy(self, folder: Path, manifest: import_cache.Manifest) -> Path:
        def is_here(name: str) -> bool:
            there = folder / name
            return there.is_file() and import_cache.content_hash(there) == manifest[name]

        def obtain(copies: Mapping[str, Path]) -> None:
            for name in (here := set(filter(is_here, copies))):
                import_cache.link(folder / name, copies[name])
            wanted, offset = [name for name in copies if name not in here], 0
            while wanted:
                paths = [str(folder / name) for name in wanted[:FILES_PER_CALL]]
                contents = self._wait(self._file_server.read(paths, offset))
                for name, content in zip(wanted, contents, strict=False):
                    with copies[name].open("ab") as file:
                        file.write(content)
                if len(contents[0]) == CHUNK:  # The first file goes on.
                    offset += CHUNK
                else:
                    wanted, offset = wanted[len(contents) :], 0

        return import_cache.store(manifest, obtain)

    def _make_imports(self, job: str, workspace: str) -> str:
        """Each job looks again, since the imports may have been rebuilt since the last."""
        manifests = self._wait(self._file_server.imports(Workspace.model_validate_json(workspace)))
        return os.pathsep.join(str(self._copy(Path(at), m)) for at, m in manifests.items())

    def _make_library(self, job: str, plugin: str) -> str:
        place, function = split_plugin(plugin)
        path = Path(place)
        content_hash = self._wait(self._file_server.content_hash(place))
        folder = self._copy(path.parent, {path.name: content_hash})
        return str(folder / path.name) + (f"={function}" if function else "")

    def localise(self, job: str, source: Source) -> Source:
        """Raises ProofhiveError, which names what this node lacks."""
        given = source.workspace
        try:
            plain = self._plain(given.toolchain, given.backend)
            path = self._copy_imports(job, given.model_dump_json()) if given.libraries() else ""
            changes = {
                "environment": plain.environment | {"LEAN_PATH": path},
                "options": given.options,
                "arguments": given.arguments,
                "dynlibs": tuple(self._copy_library(job, file) for file in given.dynlibs),
                "plugins": tuple(self._copy_library(job, file) for file in given.plugins),
            }
        except OSError as error:
            raise ProofhiveError(f"it cannot store the imports: {error}.") from error
        return source.model_copy(update={"workspace": plain.model_copy(update=changes)})
