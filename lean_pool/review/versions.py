"""One version of a project: the files that its build needs, and its modules."""

import contextlib
import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from actors.system.hashes import hash_of
from lean_pool.project import manifest, modules
from lean_pool.project.folders import LAKEFILES, lakefile_in
from lean_pool.project.manifest import MANIFEST
from lean_pool.review.trees import Contents, File, Tree, folders_above, is_below
from lean_pool.text.header import imports_of, reads_files

TOOLCHAIN = "lean-toolchain"


@dataclass(frozen=True)
class Unit:
    """A Lean file."""

    label: str
    """The module that it would be or, where it can be none, its path."""
    path: str
    id: str
    """Equal if its text is, and all else that it may read."""
    text: str
    imports: tuple[str, ...]
    is_own: bool
    """It belongs to the project, and not to a dependency."""

    @property
    def may_be_module(self) -> bool:
        return self.label != self.path


Units = dict[str, Unit]
"""By label, each after those that it imports."""


def imported(units: Units, labels: Iterable[str]) -> Units:
    """These, and all that they import."""
    found = set(labels)
    for unit in reversed(units.values()):
        found.update(unit.imports if unit.label in found else ())
    return {label: unit for label, unit in units.items() if label in found}


def _in_import_order(units: Units) -> Units:
    """Lake will object to a circle of imports."""
    ordered, seen = Units(), set[str]()
    todo = [(label, False) for label in reversed(units)]
    while todo:
        label, is_ready = todo.pop()
        if is_ready:
            ordered[label] = units[label]
        elif label in units and label not in seen:
            seen.add(label)
            todo += [(label, True), *((name, False) for name in units[label].imports)]
    return ordered


class Version:
    """A file belongs to the nearest of `projects`. Without a lakefile, its files stand alone."""

    def __init__(
        self, tree: Tree, contents: Contents, folder: str, projects: Collection[str]
    ) -> None:
        self.tree, self.contents, self.folder, self._projects = tree, contents, folder, projects
        self.packages = [folder] if self.lakefile(folder) else []
        """The Lake projects in the tree that it is built from."""
        self.folders = [folder]
        self.outside: dict[str, Path] = {}
        """Its other dependencies: where each is named to be, and where it really is."""
        for package in self.packages:
            for name in self._named_by(package):
                self._meet(posixpath.normpath(posixpath.join(package, name)))

    def with_tree(self, tree: Tree) -> "Version":
        return Version(tree, self.contents, self.folder, self._projects)

    def _named_by(self, package: str) -> list[str]:
        listed = manifest.packages(self.manifest) if package == self.folder else []
        named = manifest.quoted_paths(self.text(self.lakefile(package)))
        return [*named, *(f"{each.folder}/{each.subfolder}" for each in listed)]

    def _meet(self, folder: str) -> None:
        if folder in self.tree.folders:
            self.folders.append(folder)
            if self.lakefile(folder) and folder not in self.packages:
                self.packages.append(folder)
        else:
            with contextlib.suppress(OSError):
                if lakefile_in(Path(folder)):
                    self.outside[folder] = Path(folder).resolve()

    def text(self, path: str | None) -> str:
        return self.contents.text(self.tree.files.get(path or ""))

    def lakefile(self, folder: str) -> str | None:
        paths = (f"{folder}/{name}" for name in LAKEFILES[::-1])
        return next((path for path in paths if path in self.tree.files), None)

    @cached_property
    def manifest(self) -> str:
        """Many projects have git ignore it, and then both versions use the one on disk."""
        path = Path(self.folder, MANIFEST)
        if str(path) in self.tree.files or path.is_symlink() or not path.is_file():
            return self.text(str(path))
        return path.read_text("utf-8", "replace")

    @cached_property
    def toolchain_file(self) -> str | None:
        paths = (f"{each}/{TOOLCHAIN}" for each in (self.folder, *folders_above(self.folder)))
        return next((path for path in paths if path in self.tree.files), None)

    @cached_property
    def configuration(self) -> tuple[object, ...]:
        """If this differs, any module may mean something else."""
        lakefiles = [(package, self.text(self.lakefile(package))) for package in self.packages]
        return lakefiles, manifest.packages(self.manifest), self.text(self.toolchain_file).split()

    def _is_own(self, path: str) -> bool:
        return next((f for f in folders_above(path) if f in self._projects), None) == self.folder

    def _is_hidden(self, path: str) -> bool:
        return "/." in path[len(self.folder) :]

    @cached_property
    def files(self) -> dict[str, File]:
        """All that its build may read."""
        starts = tuple({f"{folder}/" for folder in self.folders})
        found = {path: file for path, file in self.tree.files.items() if path.startswith(starts)}
        own = {p: f for p, f in found.items() if p.endswith(".lean") and self._is_own(p)}
        self.contents.fetch(own.values())
        is_plain = not self.packages and not any(reads_files(self.text(path)) for path in own)
        return own if is_plain else found

    def _label(self, path: str, roots: Sequence[str]) -> str:
        root = max((each for each in roots if is_below(path, each)), key=len, default=None)
        if root is None or "/." in path[len(root) :]:
            return path
        return modules.name_from(path[len(root) + 1 :].removesuffix(".lean").split("/"))

    def units(self, roots: Sequence[str]) -> Units:
        """`roots` are the folders in which Lake looks for the sources of modules."""
        sources = {
            path: file
            for path, file in self.files.items()
            if path.endswith(".lean") and os.path.basename(path) not in LAKEFILES  # noqa: PTH119
        }
        self.contents.fetch(sources.values())
        data = hash_of([(p, f.id) for p, f in sorted(self.files.items()) if p not in sources])
        found = Units()
        for path, file in sorted(sources.items()):
            label, text = self._label(path, roots), self.contents.text(file)
            label = path if label in found else label
            is_own = self._is_own(path) and "/.lake/" not in path[len(self.folder) :]
            if label != path or (is_own and not self._is_hidden(path)):
                version = file.id + (data if reads_files(text) else "")
                found[label] = Unit(label, path, version, text, tuple(imports_of(text)), is_own)
        units = _in_import_order(found)
        return imported(units, (label for label, unit in units.items() if unit.is_own))
