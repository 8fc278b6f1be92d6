"""Compiles some of a project's modules from other texts than their files have.

Lake cannot build what imports a broken module. With a `sorry` for each broken proof that module
compiles, so the files that import it can be checked, and no file of the user's is touched.
"""

import shutil
import tempfile
import threading
import weakref
from pathlib import Path

from lean_pool.backend.process import Kills
from lean_pool.portable.runner import LeanRunner
from lean_pool.portable.survey import OPEN_SECONDS
from lean_pool.project import import_cache, modules
from lean_pool.project.lake import Lake, LakeError, Setup
from lean_pool.project.sources import read_text
from lean_pool.text.header import imports_of
from messages.pool import LeanError


class Overlay:
    """Several threads may use it. What a setup needs of its work is kept in the import cache."""

    def __init__(self, lake: Lake) -> None:
        self._lake, self._scratch = lake, Path(tempfile.mkdtemp(prefix="proofhive-overlay-"))
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        self.texts: dict[str, str] = {}
        """By module."""
        self._compiled: dict[str, list[Path]] = {}
        self._lock = threading.RLock()

    def own_imports(self, file: str, text: str) -> dict[str, modules.Module]:
        """The project's modules that a text imports, directly or not."""
        return modules.closure(imports_of(text), self._lake.own_roots(file))

    def builds(self, file: str, text: str, module: str) -> bool:
        """Whether Lake builds the module as it is. That is quick if it has done so before."""
        if self.texts.keys() & self.own_imports(file, text):
            return False
        try:
            return module in self._lake.setup(file, f"import {module}", pin=False).imports
        except LakeError:
            return False

    def setup(self, file: str, path: Path, text: str) -> Setup:
        imported = self.own_imports(file, text)
        if not (changed := modules.dependents(imported, self.texts.keys() & imported)):
            return self._lake.setup_as(file, path, text, pin=True)
        compiled = {name: self._compile(file, name, imported[name].source) for name in changed}
        direct = (*imports_of(text), *(n for name in changed for n in imported[name].imports))
        others = [name for name in dict.fromkeys(direct) if name not in compiled]
        return self._lake.setup_with(file, path, text, compiled, others)

    def compiles(self, file: str, module: str, path: Path) -> bool:
        try:
            return bool(self._compile(file, module, path))
        except LakeError:
            return False

    def _compile(self, file: str, module: str, path: Path) -> list[Path]:
        with self._lock:
            if module not in self._compiled:
                text = self.texts[module] if module in self.texts else read_text(path)
                self._compiled[module] = self._run_lean(file, module, path, text)
        if not self._compiled[module]:
            raise LakeError(file, f"it imports {module}, which has an error to mend first.")
        return self._compiled[module]

    def _run_lean(self, file: str, module: str, path: Path, text: str) -> list[Path]:
        """The compiled files, its `.olean` first, or none."""
        copy = self._scratch / modules.relative_path(module, ".lean")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(text.encode())
        runner = LeanRunner(self.setup(file, path, text).source(str(copy), text), Kills())
        flags = (*runner.flags({"warningAsError": "false"}), f"--root={self._scratch}")
        process = runner.start("lean", *flags, "-o", str(copy.with_suffix(".olean")), str(copy))
        try:
            status = runner.output(process, "", OPEN_SECONDS)[0]
        except LeanError as error:
            raise LakeError(file, f"it imports {module}, on which {error}.") from error
        parts = (copy.with_name(copy.stem + suffix) for suffix in import_cache.SUFFIXES)
        return [] if status else [part for part in parts if part.exists()]
