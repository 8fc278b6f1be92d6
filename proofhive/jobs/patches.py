"""Shows a settled file as a diff."""

import difflib
import os

from lean_pool.text.patcher import lines_of
from messages.notices import FileSettled


def diff(settled: FileSettled, folder: str) -> str:
    """For `git apply` or `patch -p1`, in `folder`. Neither follows a link, so the name has none."""
    if settled.original is None or settled.patched is None:
        return ""
    name = os.path.relpath(settled.path, folder)
    name += "\t" if " " in name else ""
    lines = difflib.unified_diff(
        lines_of(settled.original), lines_of(settled.patched), f"a/{name}", f"b/{name}"
    )
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)
