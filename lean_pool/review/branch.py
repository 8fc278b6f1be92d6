"""Reviews a branch: each project of its repository in which it may have changed something."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from actors.system.cache import trim_cache_if_due
from actors.system.git import fork_point
from lean_pool.project.folders import LAKEFILES
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.toolchain import kernel_warning
from lean_pool.review import trees
from lean_pool.review.code import SETTINGS, new_settings
from lean_pool.review.environments import environments
from lean_pool.review.findings import Finding, Findings, Remark
from lean_pool.review.project import review_project
from lean_pool.review.trees import Contents, Tree, folders_above, is_below
from lean_pool.review.versions import TOOLCHAIN, Version
from messages.base import ProofhiveError
from messages.pool import LeanError
from messages.settings import Settings


@dataclass(frozen=True)
class Review:
    findings: list[Finding]
    files: int
    """The number of the branch's Lean files that were read."""
    warning: str


def _projects(top: str, paths: set[str]) -> set[str]:
    """Each Lake project, and each folder whose other files share a Lean."""

    def folders_with(*names: str) -> set[str]:
        found = (posixpath.split(path) for path in paths if path.endswith(names))
        return {
            folder for folder, name in found if name in names and "/." not in folder[len(top) :]
        }

    lakes = folders_with(*LAKEFILES)
    pinned = (each for each in folders_with(TOOLCHAIN) if lakes.isdisjoint(folders_above(each)))
    return {top, *lakes, *pinned}


def _places(within: Sequence[Path], top: Path, paths: set[str]) -> list[str]:
    """A path that the branch has deleted is still a place to look."""
    places = [
        str(each.resolve() if each.is_dir() else each.parent.resolve() / each.name)
        for each in within
    ]
    for given, place in zip(within, places, strict=True):
        if not any(path.endswith(".lean") and is_below(path, place) for path in paths):
            if not os.path.lexists(place):
                raise ProofhiveError(f"{given} does not exist, and did not in the base.")
            raise ProofhiveError(f"{given} holds no Lean file of the repository in {top}.")
    return places


class _Branch:
    def __init__(self, top: Path, base: Tree, branch: Tree, contents: Contents) -> None:
        self._top, self._base, self._branch, self._contents = top, base, branch, contents
        self.paths = base.files.keys() | branch.files.keys()
        self._changed = {p for p in self.paths if self._id(base, p) != self._id(branch, p)}
        self._unknown = {
            path: why
            for path, (_, why) in (base.unknown | branch.unknown).items()
            if base.unknown.get(path) != branch.unknown.get(path)
        }
        self.files, self.warning = 0, ""

    @staticmethod
    def _id(tree: Tree, path: str) -> str | None:
        return tree.files[path].id if path in tree.files else None

    def _settings(self, base: Version, branch: Version) -> Iterator[Remark]:
        folders = {*branch.packages, branch.folder, *folders_above(branch.folder)}
        for path in self._changed:
            folder, name = posixpath.split(path)
            if folder in (folders if name in SETTINGS else branch.packages):
                for line, why in new_settings(path, base.text(path), branch.text(path)):
                    yield Remark(file=path, line=line, message=why)

    def review(
        self, folder: str, projects: set[str], sandbox: Sandbox, settings: Settings
    ) -> tuple[list[Finding], list[Finding]]:
        """The findings on the project as a whole, and those on its files."""
        base, branch = (
            Version(t, self._contents, folder, projects) for t in (self._base, self._branch)
        )
        general, findings, needed = Findings(), Findings(), base.files.keys() | branch.files.keys()
        if not any(path.endswith(".lean") for path in needed):
            return [], []
        for remark in self._settings(base, branch):
            general.add(remark)
        folders = {*base.folders, *branch.folders, *base.outside, *branch.outside}
        for path, why in self._unknown.items():
            if any(is_below(path, each) or is_below(each, path) for each in folders):
                general.note(path, f"it has changed, and could not be checked: {why}")
        if self._changed.isdisjoint(needed) and base.configuration == branch.configuration:
            return list(general), []
        try:
            for path in (*self._changed, *self._unknown):
                if "/.lake/" in f"{path[len(str(self._top)) :]}/" and is_below(path, folder):
                    raise ProofhiveError(f"the branch changes {path}, which is Lake's own")
            versions = environments(
                base, branch, self._top, general, is_confined=bool(sandbox.program)
            )
            self.warning = self.warning or kernel_warning(versions.branch[1])
            self.files += review_project(versions, sandbox, settings, findings)
        except (ProofhiveError, LeanError) as error:
            place = branch.lakefile(folder) or base.lakefile(folder) or folder
            general.note(place, f"the project could not be checked: {str(error).rstrip('.')}")
        return list(general), list(findings)


def _from_here(remark: Remark) -> Remark:
    return remark.model_copy(update={"file": os.path.relpath(remark.file)})


def review(reference: str, within: Sequence[Path], sandbox: Sandbox, settings: Settings) -> Review:
    """Gives what concerns these files and folders, though its cause may be elsewhere."""
    (top, commit), contents = fork_point(reference, within[0]), Contents()
    on_disk = trees.on_disk(top, contents)
    branch = _Branch(
        top, trees.at_commit(top, commit, contents).reusing(on_disk), on_disk, contents
    )
    places, projects = _places(within, top, branch.paths), _projects(str(top), branch.paths)
    homes = {next(f for f in (place, *folders_above(place)) if f in projects) for place in places}
    findings = Findings()
    for folder in sorted(projects):
        if folder in homes or any(is_below(folder, place) for place in places):
            general, found = branch.review(folder, projects, sandbox, settings)
            for each in (*general, *found):
                files = (remark.file for remark in (each, *each.consequences))
                if each in general or any(is_below(file, p) for file in files for p in places):
                    cause = Remark(file=each.file, line=each.line, message=each.message)
                    findings.add(*map(_from_here, (cause, *each.consequences)))
    trim_cache_if_due()
    return Review(list(findings), branch.files, branch.warning)
