"""Remembers the modules that Lake has found up to date, for as long as their files stay the same.

Lake takes seconds to check thousands of modules, and a look at their files' times takes far less.
"""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lean_pool.project import import_cache, modules


class Entry(NamedTuple):
    source: str
    olean: str
    stamp: list[int]
    imports: list[str]


def _stamp(source: str, olean: str) -> list[int]:
    """Not the compiled file's `ctime`, which moves whenever it is linked into the cache."""
    text, compiled = os.stat(source), os.stat(olean)  # noqa: PTH116 - there are thousands
    return [text.st_ctime_ns, text.st_size, compiled.st_mtime_ns, compiled.st_ino]


class BuiltModules:
    """`record` must be named after all that configures the build."""

    def __init__(self, record: Path, sources: Sequence[str], libraries: Sequence[str]) -> None:
        self.record, self._sources, self._libraries = record, sources, libraries

    def _entries(self) -> dict[str, Entry]:
        try:
            return {name: Entry(*e) for name, e in json.loads(self.record.read_bytes()).items()}
        except (OSError, ValueError):
            return {}

    def recall(self, imports: Iterable[str]) -> dict[str, list[Path]] | None:
        """The `.olean`s of these modules and all that they import, or None if Lake must look."""
        entries, found, todo = self._entries(), dict[str, list[Path]](), list(imports)
        try:
            while todo:
                if (name := todo.pop()) not in found:
                    entry = entries[name]
                    if _stamp(entry.source, entry.olean) != entry.stamp:
                        return None
                    found[name] = [Path(entry.olean)]
                    todo += entry.imports
        except (KeyError, OSError):
            return None
        return found

    def remember(self, imports: Iterable[str], named: Collection[str], asked_at_ns: int) -> None:
        """Lake was asked about these imports then, found them up to date, and `named` modules."""
        closure, new = modules.closure(imports, self._sources), {}
        for name, module in closure.items():
            if not (olean := modules.locate(name, ".olean", self._libraries)):
                return
            files = str(module.source), str(olean)
            new[name] = Entry(*files, _stamp(*files), [m for m in module.imports if m in closure])
        if set(named) - new.keys() or any(e.stamp[0] >= asked_at_ns for e in new.values()):
            return
        old = self._entries()
        if any(old.get(name, entry) != entry for name, entry in new.items()):
            old = {}  # Those that import a module which has changed are stale.
        import_cache.write_whole(self.record, json.dumps(old | new))
