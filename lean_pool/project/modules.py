"""Which modules a file imports, directly or not, read from their sources."""

import functools
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lean_pool.text.header import imports_of, module_parts
from messages.lean import Workspace

HEADER_BYTES = 2**20


@dataclass(frozen=True)
class Module:
    source: Path
    stamp: tuple[int, int]
    """Its source's size, and the time of its last change."""
    imports: tuple[str, ...]


def relative_path(module: str, suffix: str) -> str:
    stem = "/".join(module_parts(module)) if "«" in module else module.replace(".", "/")
    return stem + suffix


def locate(module: str, suffix: str, folders: Iterable[str]) -> Path | None:
    name = relative_path(module, suffix)
    return next((Path(f, name) for f in folders if os.access(f"{f}/{name}", os.F_OK)), None)


def source_folders(workspace: Workspace) -> list[str]:
    given = workspace.environment.get("LEAN_SRC_PATH", "").split(os.pathsep)
    return [*filter(None, given), f"{workspace.toolchain.root}/src/lean"]


def name_of(source: Path, folders: Iterable[str]) -> str | None:
    """The module that a file is, by the innermost of these folders that holds it."""
    inside = [source.relative_to(f) for f in folders if f and source.is_relative_to(f)]
    parts = min((path.with_suffix("").parts for path in inside), key=len, default=())
    return name_from(parts) or None


def name_from(parts: Iterable[str]) -> str:
    return ".".join(part if part.isidentifier() else f"«{part}»" for part in parts)


@functools.lru_cache(maxsize=50_000)
def _read(source: Path, stamp: tuple[int, int]) -> Module:
    with source.open(encoding="utf-8", errors="replace") as file:
        return Module(source, stamp, tuple(imports_of(file.read(HEADER_BYTES))))


def closure(imports: Iterable[str], folders: Sequence[str]) -> dict[str, Module]:
    """Those whose sources are not in these folders are left out, with what only they import."""
    found: dict[str, Module] = {}
    seen, todo = set[str](), list(imports)
    while todo:
        if (name := todo.pop()) in seen:
            continue
        seen.add(name)
        if source := locate(name, ".lean", folders):
            status = source.stat()
            found[name] = _read(source, (status.st_size, status.st_mtime_ns))
            todo += found[name].imports
    return found


class Importing(Protocol):
    @property
    def imports(self) -> tuple[str, ...]: ...


def dependents(modules: Mapping[str, Importing], changed: Collection[str]) -> list[str]:
    """Those of the modules that are changed, and then all that import one that is."""
    users: dict[str, list[str]] = {}
    for name, module in modules.items():
        for imported in module.imports:
            users.setdefault(imported, []).append(name)
    found = list(changed)
    seen = set(found)
    for name in found:
        more = [user for user in users.get(name, ()) if user not in seen]
        seen.update(more)
        found += more
    return [name for name in found if name in modules]
