"""What a branch has changed, by git: its commits, and what is not committed yet."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from actors.system.git import fork_point, git
from lean_pool.project import modules
from lean_pool.project.folders import LAKEFILES, project_of
from lean_pool.project.manifest import MANIFEST
from lean_pool.text.header import imports_of
from lean_pool.text.patcher import as_lean_reads
from messages.targets import Choice
from proofhive.targets.files import SourceFile
from proofhive.targets.spots import declaration_spans

BUILD_FILES = (*LAKEFILES, MANIFEST, "lean-toolchain")


@dataclass(frozen=True)
class Branch:
    root: Path
    base: str
    """The commit at which it left the reference."""
    origins: dict[Path, str | None]
    """For each file that it changed, added or deleted: the name that it had, if any."""

    def old_text(self, path: Path) -> str:
        origin = self.origins[path.resolve()]
        return git(self.root, "cat-file", "blob", f"{self.base}:{origin}") if origin else ""


def branch_since(reference: str, near: Path) -> Branch:
    """`near` is a file or a folder in the repository."""
    root, base = fork_point(reference, near)
    listed = git(root, "diff", "--name-status", "--find-renames", "-z", base)
    origins: dict[Path, str | None] = {}
    fields = iter(listed.split("\0")[:-1])
    for status in fields:
        name = next(fields)
        origins[root / (next(fields) if status[0] in "RC" else name)] = (
            None if status == "A" else name
        )
    untracked = git(root, "ls-files", "--others", "--exclude-standard", "-z", "--", "*.lean")
    return Branch(root, base, {root / name: None for name in untracked.split("\0")[:-1]} | origins)


def _touched(old: str, new: str) -> Iterator[tuple[int, int]]:
    """The declarations in which a line was changed, added or removed."""
    before, after = (as_lean_reads(text).split("\n") for text in (old, new))
    changes = [
        c
        for c in difflib.SequenceMatcher(None, before, after, False).get_opcodes()
        if c[0] != "equal"
    ]
    for _, (first, last), _ in declaration_spans(new):
        # Lines that were removed stood between `start` and the next.
        if any(start < last and first <= stop for _, _, _, start, stop in changes):
            yield first, last


def changed_holes(files: Sequence[SourceFile], branch: Branch) -> Iterator[SourceFile]:
    for file in (file for file in files if file.path.resolve() in branch.origins):
        if spans := tuple(_touched(branch.old_text(file.path), file.text)):
            yield file if file.choice.is_partial else replace(file, choice=Choice(spans=spans))


def with_importers(files: Sequence[SourceFile], branch: Branch) -> list[SourceFile]:
    """The changed files, and those that import one of them: a change may break those too.

    A new Lean, lakefile, dependency or submodule may break any file of its project.
    """
    changed = {path for path in branch.origins if path.suffix == ".lean"}
    rebuilt = [path.parent for path in branch.origins if path.name in BUILD_FILES]
    rebuilt += [project_of(path.parent) or branch.root for path in branch.origins if path.is_dir()]
    paths = (file.path.resolve() for file in files)
    changed.update(path for path in paths if any(map(path.is_relative_to, rebuilt)))

    def imports_changed(file: SourceFile) -> bool:
        endings = tuple(f"/{modules.relative_path(m, '.lean')}" for m in imports_of(file.text))
        return any(str(path).endswith(endings) for path in changed)

    while more := {f.path.resolve() for f in files if imports_changed(f)} - changed:
        changed |= more
    return [file for file in files if file.path.resolve() in changed]
