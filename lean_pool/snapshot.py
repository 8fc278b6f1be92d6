"""One hash for all that a proof in a file depends on."""

from pathlib import Path

from actors.runtime.hashes import file_hash, hash_of
from lean_pool.shelf import compiled_files
from messages.lean import Source


def _may_be_imported(folder: str) -> bool:
    """What a file imports from its project's own build folder has been pinned elsewhere."""
    return "/.lake/build/" not in folder or "/.lake/packages/" in folder


def snapshot(source: Source) -> str:
    """Of the text, the toolchain, the options and the content of the imports, wherever they lie."""
    workspace = source.workspace
    imports = [
        sorted((str(file.relative_to(folder)), file_hash(file)) for file in compiled_files(folder))
        for folder in map(Path, filter(_may_be_imported, workspace.libraries()))
    ]
    toolchain = workspace.toolchain
    return hash_of(source.text, toolchain.version, toolchain.build, workspace.options, imports)
