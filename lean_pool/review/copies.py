"""A private copy of one version of a project, in which Lake and Lean run confined.

The user's own folders are only ever read. Each file of the copy is at the same path below its
root as it has on disk, so the relative paths in a lakefile hold.
"""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from actors.runtime.cluster import cores
from actors.system.hashes import hash_of
from lean_pool.backend.process import Kills, Process
from lean_pool.project import lake_output, manifest, modules
from lean_pool.project.sandbox import HIDDEN, Sandbox
from lean_pool.project.sources import MAX_FILE_BYTES, lean_files
from lean_pool.project.toolchain import confined_environment
from lean_pool.review.readings import copy_files, has_files, store_files, stored_files
from lean_pool.review.trees import PROGRAM, is_below
from lean_pool.review.versions import Unit, Version
from lean_pool.summary.process import SILENCE_S
from lean_pool.text.header import imports_of
from messages.base import ProofhiveError
from messages.lean import Toolchain
from messages.pool import LeanError

BUILD_FOLDERS = (".lake/build/lib/lean", ".lake/build/lib", ".lake/build/ir")
PATHS = "paths.json"


def _is_built(package: Path, module: str) -> bool:
    return bool(modules.locate(module, ".olean", [str(package / f) for f in BUILD_FOLDERS]))


class Copy:
    """Its files are written when they are first needed."""

    def __init__(
        self, version: Version, toolchain: Toolchain, sandbox: Sandbox, root: Path, memory_mb: int
    ) -> None:
        self.version, self.toolchain = version, toolchain
        self.root, self.memory_mb = root, memory_mb
        self.folder = self.place(version.folder)
        self.sandbox = sandbox.with_lean(toolchain)
        for folder in sorted(version.outside.values()):
            self.sandbox = self.sandbox.with_folder(folder)
        self._listings: dict[Path, list[str]] = {}

    def place(self, path: str) -> Path:
        return Path(f"{self.root}{path}")

    @cached_property
    def key(self) -> str:
        """Of all that decides how it is built. A path dependency has no revision to go by."""
        clones = [p.folder for p in manifest.packages(self.version.manifest) if p.revision]
        stamps = [
            (str(file), file.stat().st_mtime_ns)
            for named, folder in self.version.outside.items()
            if not any(is_below(named, f"{self.version.folder}/{clone}") for clone in clones)
            for file in lean_files(folder)
        ]
        inherited = os.environ.get("LEAN_PATH")
        return hash_of(
            self.version.folder, self.version.configuration, self.toolchain, stamps, inherited
        )

    def write(self, path: str, data: bytes) -> None:
        """Code that has run here may have left a link in any place, to have us write elsewhere."""
        place = self.place(path)
        if place.parent.resolve() != place.parent:
            raise LeanError(f"its build has put a link in the way of {path}")
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        place.write_bytes(data)

    @cached_property
    def _imports(self) -> set[str]:
        texts = (self.version.text(path) for path in self.version.files if path.endswith(".lean"))
        return {name for text in texts for name in imports_of(text)}

    def _needs_building(self, package: Path) -> bool:
        """Whether the project imports a module of this dependency that has not been built."""
        own = (name for name in self._imports if modules.locate(name, ".lean", [str(package)]))
        missing = [name for name in own if not _is_built(package, name)]
        if any(name.partition(".")[0] == "Mathlib" for name in missing):
            raise ProofhiveError(
                f"it imports parts of Mathlib that are not built ({min(missing)}), which could "
                f"take hours to build; run `lake exe cache get` in {self.version.folder}"
            )
        return bool(missing) or not (package / ".lake/build").is_dir()

    def _place_dependencies(self) -> None:
        """One that Lake will have to build is copied, and the others are read where they are."""
        version, moved = self.version, {}
        for named, real in version.outside.items():
            (place := self.place(named)).parent.mkdir(parents=True, exist_ok=True)
            if os.path.lexists(place):
                continue
            if self._needs_building(real):
                shutil.copytree(real, place, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            else:
                place.symlink_to(real)
        for package in manifest.packages(version.manifest):
            place = self.place(f"{version.folder}/{package.folder}")
            if package.revision and not (place / package.subfolder).is_dir():
                raise ProofhiveError(
                    f"its dependency {package.name} has not been fetched; run `lake build` in "
                    f"{version.folder} first"
                )
            moved[package.name] = str(place.resolve())
        if version.manifest:
            text = manifest.without_git(version.manifest, moved)
            self.write(f"{version.folder}/{manifest.MANIFEST}", text.encode())

    def make(self) -> None:
        version, folder = self.version, self.folder
        if folder.exists():
            return
        folder.mkdir(parents=True)
        version.contents.fetch(version.files.values())
        for parent in {self.place(path).parent for path in version.files}:
            parent.mkdir(parents=True, exist_ok=True)
        for path, file in version.files.items():
            is_large = file.on_disk and Path(file.on_disk).stat().st_size > MAX_FILE_BYTES
            if not is_large and not HIDDEN.fullmatch(Path(path).name):
                self.place(path).write_bytes(version.contents.read(file))
                if file.mode == PROGRAM:
                    self.place(path).chmod(0o755)
        self._place_dependencies()
        compiled = stored_files(self.key)
        copy_files({name: path for name, path in compiled.items() if name != PATHS}, folder)

    def run(
        self, tool: str, *arguments: str, given: str = "", folder: Path | None = None
    ) -> tuple[int, str]:
        """Its exit status, and all that it printed. Raises LeanError."""
        self.make()
        folder = folder or self.folder
        prefix = self.sandbox.writing(self.root).prefix(folder)
        command = (*prefix, f"{self.toolchain.root}/bin/{tool}", *arguments)
        environment = confined_environment(self.toolchain)
        process = Process(command, str(folder), environment, Kills(), is_build=True)
        process.memory_mb = self.memory_mb * cores()
        with contextlib.closing(process):
            process.write(given.encode(errors="replace"), last=True)
            chunks = []
            while chunk := process.read(time.monotonic() + SILENCE_S, SILENCE_S):
                chunks.append(chunk)
            return process.status(), b"".join(chunks).decode(errors="replace")

    def _compiled_lakefiles(self) -> Iterator[Path]:
        """They take seconds to make, and can be moved unless they know their own folder."""
        texts = (self.version.text(self.version.lakefile(p)) for p in self.version.packages)
        if not any("__dir__" in text for text in texts):
            found = (self.folder.glob(p) for p in (".lake/config/*/*", ".lake/lakefile.olean*"))
            yield from (path for paths in found for path in paths if path.resolve() == path)

    def search_paths(self, *, is_trusted: bool) -> tuple[list[str], list[str]]:
        """The folders of the compiled modules, within the copy; and of the sources, on disk.

        Only the answer for a trusted version goes into the cache.
        """
        if not self.version.packages:
            return os.environ.get("LEAN_PATH", "").split(os.pathsep), []
        if has_files(self.key):
            text = stored_files(self.key)[PATHS].read_text("utf-8")
        else:
            status, output = self.run("lake", "env")
            if status:
                raise ProofhiveError(f"Lake cannot read it ({lake_output.first_errors(output)})")
            found = lake_output.search_paths(output).items()
            paths = {name: lake_output.absolute(path, str(self.folder)) for name, path in found}
            text = json.dumps({name: p.replace(str(self.root), "~") for name, p in paths.items()})
            if is_trusted:
                self.write(f"{self.version.folder}/.lake/{PATHS}", text.encode())
                files = {str(p.relative_to(self.folder)): p for p in self._compiled_lakefiles()}
                store_files(self.key, files | {PATHS: self.folder / ".lake" / PATHS})
        libraries, roots = (
            json.loads(text).get(name, "").split(os.pathsep)
            for name in lake_output.SEARCH_PATHS[:2]
        )
        return (
            [f"{self.root}{each[1:]}" if each.startswith("~") else each for each in libraries],
            [each[1:] for each in roots if each.startswith("~")],
        )

    def _package_of(self, unit: Unit) -> str:
        holding = (each for each in self.version.packages if is_below(unit.path, each))
        return max(holding, key=len, default=self.version.folder)

    def _listing(self, folder: Path) -> Sequence[str]:
        if folder not in self._listings:
            is_there = folder.is_dir()
            self._listings[folder] = [each.name for each in folder.iterdir()] if is_there else []
        return self._listings[folder]

    def built_files(self, unit: Unit, *, on_disk: bool) -> dict[str, Path]:
        """What Lake made of a module, here or for the user, by the paths within its package."""
        package = Path(self._package_of(unit)) if on_disk else self.place(self._package_of(unit))
        stem = Path(modules.relative_path(unit.label, ""))
        return {
            str(folder / name): package / folder / name
            for folder in (each / stem.parent for each in BUILD_FOLDERS)
            for name in self._listing(package / folder)
            if name.startswith(f"{stem.name}.") and (package / folder / name).is_file()
            if on_disk or (package / folder / name).resolve() == package / folder / name
        }

    def start_from(self, unit: Unit, files: dict[str, Path]) -> None:
        """Before anything is built here. Lake builds the module again if these do not fit it."""
        self.make()
        copy_files(files, self.place(self._package_of(unit)))
