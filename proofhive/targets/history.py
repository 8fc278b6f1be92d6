"""Asks git what has changed since the versions of a project in which a broken file still built."""

import contextlib
import functools
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from actors.system.git import git
from lean_pool.repair.changes import changes
from messages.base import ProofhiveError
from messages.lean import Fix

# Git does not know which commit built. The file most likely did at the latest, or else when it
# was last changed, so these few are compared, and Lean judges what comes of each.
COMMITS = 4
# Of more files than this, those nearest to the broken one are compared.
MAX_FILES = 60


@functools.lru_cache(maxsize=256)
def _old_text(root: Path, commit: str, name: str) -> str:
    with contextlib.suppress(ProofhiveError):
        return git(root, "cat-file", "blob", f"{commit}:{name}")
    return ""


def _new_text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace")
    return ""


def _names(root: Path, *arguments: str) -> list[str]:
    return git(root, *arguments, "-z", "--", "*.lean").split("\0")[:-1]


def _changes(path: Path, text: str, wanted: Collection[str]) -> Iterator[Fix]:
    root = Path(git(path.parent, "rev-parse", "--show-toplevel").rstrip("\n")).resolve()
    own = str(path.relative_to(root))
    commits = git(root, "rev-parse", "HEAD").split()
    commits += git(root, "rev-list", f"-{COMMITS}", "HEAD", "--", f":(literal){own}").split()
    untracked = _names(root, "ls-files", "--others", "--exclude-standard")
    for commit in dict.fromkeys(commits):
        differing = _names(root, "diff", "--name-only", "--no-renames", commit)
        names = sorted(
            {own, *differing, *untracked},
            key=lambda name: (-len(os.path.commonprefix([name, own])), name),  # noqa: RUF071
        )[:MAX_FILES]
        old = [_old_text(root, commit, name) for name in names if name not in untracked]
        new = [text if name == own else _new_text(root / name) for name in names]
        yield from changes(old, new, wanted)


def changes_behind(path: Path, text: str, wanted: Collection[str]) -> tuple[Fix, ...]:
    """To names with these last parts, the latest first. None, if the file is in no repository."""
    with contextlib.suppress(ProofhiveError, ValueError):
        return tuple(dict.fromkeys(_changes(path.resolve(), text, wanted)))
    return ()
