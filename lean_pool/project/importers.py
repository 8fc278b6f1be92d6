"""Builds the modules that could notice a new proof inside a definition that they import.

Lean cannot tell one proof from another, and what computed with a `sorry` still computes. So only
a test that expects a failure or a message can notice, or a use of the proof by its inner name.
"""

import re
from collections.abc import Collection
from pathlib import Path

from lean_pool.project import modules
from lean_pool.project.lake import Lake
from lean_pool.project.overlay import Overlay
from lean_pool.project.sources import lean_files
from messages.lean import Source

NOTICES = re.compile(r"#guard|#eval|#check_failure|fail_if_success|proof_\d")


def broken_importer(source: Source, patched: str, names: Collection[str]) -> str | None:
    """A module that uses one of these definitions, and builds with the source but not `patched`."""
    lake, file = Lake(source.workspace), source.path
    before, after = Overlay(lake), Overlay(lake)
    before.texts[source.module], after.texts[source.module] = source.text, patched
    roots = lake.own_roots(file)
    paths = (path for root in roots for path in lean_files(Path(root)))
    for path in dict.fromkeys(paths):
        text, module = path.read_text("utf-8", "replace"), modules.name_of(path, roots)
        may_notice = NOTICES.search(text) and any(name in text for name in names)
        if not (module and may_notice and source.module in after.own_imports(file, text)):
            continue
        if not after.compiles(file, module, path) and before.compiles(file, module, path):
            return module
    return None
