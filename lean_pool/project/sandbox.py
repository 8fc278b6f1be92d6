"""Confines Lean and Lake: no network, no other process in view, and only the files listed."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from actors.system.bubblewrap import APART, DEVICES, PROGRAMS, READ_ONLY, bubblewrap
from actors.system.folders import cache_folder
from actors.system.hashes import hash_of
from lean_pool.project import import_cache, manifest
from lean_pool.project.folders import lakefile_in, project_of
from messages.base import ProofhiveError
from messages.lean import Source, Toolchain

TEMPORARY_BYTES = 2**30
# They hold keys and tokens, and git's hooks.
HIDDEN = re.compile(r"\.git|\.env(\..*|rc)?")
INCLUDED = re.compile(r'\binclude_(?:str|bytes)\s+"([^"\0]+)"')


def _text(path: Path | None) -> str:
    return path.read_text("utf-8", "replace") if path and path.is_file() else ""


def _dependencies(project: Path) -> list[Path]:
    """The folders of the other Lake projects that it names, directly or not."""
    found = [project]
    for folder in found:
        named = manifest.quoted_paths(_text(lakefile_in(folder)))
        if folder == project:
            listed = manifest.packages(_text(folder / manifest.MANIFEST))
            named += (f"{each.folder}/{each.subfolder}" for each in listed)
        for path in (Path(os.path.realpath(folder / name)) for name in named):
            with contextlib.suppress(OSError):
                if path not in found and lakefile_in(path):
                    found.append(path)
    return found[1:]


def _outer_sources(project: Path) -> Iterator[Path]:
    """Each `srcDir` beyond the project's folder, if it is still in its repository."""
    top = next((each for each in project.parents if (each / ".git").exists()), None)
    for name in re.findall(r'srcDir\s*:?=\s*"(\.\.[^"\0]*)"', _text(lakefile_in(project))):
        if top and top != Path.home() and (project / name).resolve().is_relative_to(top):
            yield (project / name).resolve()


@dataclass(frozen=True)
class Sandbox:
    """With no `program`, nothing is confined."""

    program: str = ""
    mounts: tuple[str, ...] = ()
    """Later ones lie on top of earlier ones."""

    @classmethod
    def required(cls, *, unsafe: bool) -> Self:
        """It shows only the system's programs. Raises ProofhiveError if none can be had."""
        if unsafe:
            return cls()
        empty = cls(bubblewrap())._empty(Path("/tmp"))
        return empty._with("--setenv", "TMPDIR", "/tmp").reading(*map(Path, PROGRAMS))

    @classmethod
    def read_only(cls, temporary: Path) -> Self:
        """It shows every file, and confines nothing unless bubblewrap is at hand."""
        try:
            whole = cls(bubblewrap(may_install=False)).reading(Path("/"))
        except ProofhiveError:
            return cls()
        return whole.writing(temporary)._with("--setenv", "TMPDIR", str(temporary))

    def _with(self, *words: str) -> Self:
        return replace(self, mounts=(*self.mounts, *words))

    def _bound(self, how: str, paths: tuple[Path, ...]) -> Self:
        return self._with(*(word for path in paths for word in (how, str(path), str(path))))

    def _empty(self, folder: Path) -> Self:
        return self._with("--size", str(TEMPORARY_BYTES), "--tmpfs", str(folder))

    def reading(self, *paths: Path) -> Self:
        return self._bound("--ro-bind-try", paths)

    def writing(self, *paths: Path) -> Self:
        return self._bound("--bind", paths)

    def with_lean(self, toolchain: Toolchain) -> Self:
        """A toolchain may be made of links to another. Outside Lake, LEAN_PATH has the imports."""
        root = Path(toolchain.root)
        given = (Path(each) for each in os.environ.get("LEAN_PATH", "").split(os.pathsep))
        imports = (folder for folder in given if folder.is_absolute())
        return self.reading(cache_folder(), (root / "lib").resolve().parent, root, *imports)

    def with_folder(self, folder: Path) -> Self:
        """What is written beside its files is dropped, and a link in it leads nowhere new."""
        shown = self._empty(folder)
        for entry in (e for e in sorted(folder.iterdir()) if not HIDDEN.fullmatch(e.name)):
            if entry.is_symlink():
                shown = shown._with("--symlink", str(entry.readlink()), str(entry))
            else:
                shown = shown.reading(entry)
        return shown

    def with_project(self, project: Path, *, builds: bool) -> Self:
        """With its dependencies. If it `builds`, it can write in their `.lake` folders."""
        if not self.program:
            return self
        shown, dependencies = self, _dependencies(project)
        for folder in sorted({project, *_outer_sources(project), *dependencies}):
            shown = shown.with_folder(folder)
        for folder in sorted({project, *dependencies}):
            with contextlib.suppress(OSError):
                if builds and not (folder / ".lake").is_symlink():
                    (folder / ".lake").mkdir(exist_ok=True)
                    shown = shown.writing(folder / ".lake").reading(folder / manifest.PACKAGES)
        listed = _text(project / manifest.MANIFEST)
        clones = {p.name: str((project / p.folder).resolve()) for p in manifest.packages(listed)}
        if clones and not (project / manifest.MANIFEST).is_symlink():
            text = manifest.without_git(listed, clones)
            import_cache.write_whole(copy := cache_folder() / "lake" / hash_of(text), text)
            shown = shown._with("--ro-bind", str(copy), str(project / manifest.MANIFEST))
        return shown

    def with_source(self, source: Source) -> Self:
        """All that it takes to elaborate it, and no more. Nothing can be written."""
        if not self.program:
            return self
        shown, path = self.with_lean(source.workspace.toolchain), Path(source.path)
        if project := project_of(Path(source.workspace.folder)):
            shown = shown.with_project(project, builds=False)
        if path.is_absolute() and not (project and path.is_relative_to(project)):
            named = ((path.parent / name).resolve() for name in INCLUDED.findall(source.text))
            beside = (each for each in named if each.is_relative_to(path.parent) and each.is_file())
            shown = shown.reading(path, *(e for e in beside if not HIDDEN.fullmatch(e.name)))
        return shown

    def prefix(self, folder: Path) -> tuple[str, ...]:
        """For a command that is to run in this folder."""
        if not self.program:
            return ()
        place = ("--dir", str(folder), *READ_ONLY, "--chdir", str(folder))
        return self.program, *APART, *self.mounts, *DEVICES, *place
