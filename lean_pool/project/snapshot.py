"""One hash for all that a proof in a file depends on."""

from pathlib import Path

from actors.system.hashes import file_hash, hash_of
from lean_pool.project.import_cache import compiled_files, content_hash, imported_files
from messages.lean import Source, Workspace

MARK = "lake-"
"""Starts a snapshot that rests on Lake's hashes. Sweeps of format 1 may hold the other kind."""


def imports_hash(workspace: Workspace) -> str:
    """Of the content of the imports, wherever they lie. Lake's own hashes stand for their files."""
    files = imported_files(workspace).items()
    hashes = sorted((name, content_hash(Path(at, name))) for at, names in files for name in names)
    return hash_of(hashes) if hashes else ""


def _hash(source: Source, imports: object) -> str:
    workspace, toolchain = source.workspace, source.workspace.toolchain
    return hash_of(source.text, toolchain.version, toolchain.build, workspace.options, imports)


def _whole_folders(workspace: Workspace) -> list[list[tuple[str, str]]]:
    """The project's own build folder is left out: what a file imports from it is pinned."""
    folders = [
        f for f in workspace.libraries() if "/.lake/build/" not in f or "/.lake/packages/" in f
    ]
    return [
        sorted((str(file.relative_to(folder)), file_hash(file)) for file in compiled_files(folder))
        for folder in map(Path, folders)
    ]


def snapshot(source: Source, imports: str) -> str:
    """Of the text, the toolchain, the options, and `imports_hash`."""
    return MARK + _hash(source, imports) if source.workspace.libraries() else _hash(source, [])


def snapshot_like(planned: str, source: Source) -> str:
    """As it is now, of the same kind as the one that a sweep's plan holds."""
    if planned.startswith(MARK):
        return snapshot(source, imports_hash(source.workspace))
    return _hash(source, _whole_folders(source.workspace))
