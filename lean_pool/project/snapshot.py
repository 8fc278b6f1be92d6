"""One hash for all that a proof in a file depends on."""

from collections.abc import Iterable
from pathlib import Path

from actors.runtime.hashes import file_hash, hash_of
from lean_pool.project.import_cache import compiled_files
from messages.lean import Source

Imports = list[list[tuple[str, str]]]
"""For each folder on the search path, its compiled files and their hashes."""


def _may_be_imported(folder: str) -> bool:
    """What a file imports from its project's own build folder has been pinned elsewhere."""
    return "/.lake/build/" not in folder or "/.lake/packages/" in folder


def imported(libraries: Iterable[str]) -> Imports:
    return [
        sorted((str(file.relative_to(folder)), file_hash(file)) for file in compiled_files(folder))
        for folder in map(Path, filter(_may_be_imported, libraries))
    ]


def snapshot(source: Source, imports: Imports | None = None) -> str:
    """Of the text, the toolchain, the options and the content of the imports, wherever they lie."""
    workspace = source.workspace
    imports = imported(workspace.libraries()) if imports is None else imports
    toolchain = workspace.toolchain
    return hash_of(source.text, toolchain.version, toolchain.build, workspace.options, imports)
