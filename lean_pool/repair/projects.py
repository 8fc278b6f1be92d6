"""Sets up a file whose imports have broken proofs, as if each of those were a `sorry`."""

import threading
from pathlib import Path
from typing import NamedTuple

from actors.runtime.cluster import cores
from actors.system.announce import announce
from lean_pool.backend.process import Kills
from lean_pool.portable.runner import Answer, LeanRunner
from lean_pool.portable.survey import OPEN_SECONDS
from lean_pool.project.lake import BuildError, Lake, LakeError, Setup
from lean_pool.project.overlay import Overlay
from lean_pool.project.sources import Projects, cannot_check, read_text
from lean_pool.repair import stubs
from lean_pool.text.patcher import as_lean_reads
from lean_pool.text.written import with_stubs
from messages.base import ProofhiveError
from messages.lean import BrokenProof, Position, Source
from messages.pool import LeanError
from messages.settings import MEMORY_MB, BackendChoice


class Breakage(NamedTuple):
    broken: tuple[BrokenProof, ...]
    other_commands: tuple[Position, ...]


def elaborated(file: str, source: Source, memory_mb: int, *arguments: str) -> Answer:
    runner = LeanRunner(source, Kills())
    runner.memory_mb = memory_mb
    try:
        return runner.elaborate(as_lean_reads(source.text), OPEN_SECONDS, *arguments)
    except LeanError as error:
        raise ProofhiveError(cannot_check(file, error)) from error


def breakage(file: str, source: Source, memory_mb: int) -> Breakage | None:
    """None if it has no error. A file that tests Lean's messages would notice the trace."""
    is_traced = "#guard_msgs" not in source.text
    # Most files have none, so this run should be as quick as a plain one, on all the cores.
    is_parallel = "Elab.async" not in source.workspace.lacks
    arguments = [f"-j{cores()}", "-DElab.async=true"] if is_parallel else []
    arguments += [stubs.TRACE_COMMANDS] if is_traced else []
    answer = elaborated(file, source, memory_mb, *arguments)
    if not answer.errors:
        return None
    traced = answer if is_traced else elaborated(file, source, memory_mb, stubs.TRACE_COMMANDS)
    others = stubs.other_commands(source.text, traced.messages)
    return Breakage(tuple(stubs.broken_proofs(source.text, answer.messages, others)), others)


class StubbingProjects(Projects):
    def __init__(self, backend: BackendChoice, *, pin: bool, memory_mb: int = MEMORY_MB) -> None:
        super().__init__(backend, pin=pin)
        self._memory_mb = memory_mb
        self._overlays: dict[Lake, Overlay] = {}
        self._examined: set[Path] = set()
        self._stubbing = threading.RLock()

    def overlay(self, path: Path) -> Overlay | None:
        """That of the file's Lake project."""
        lake = self.lake(path.resolve().parent)
        with self._stubbing:
            if lake and lake not in self._overlays:
                self._overlays[lake] = Overlay(lake)
        return self._overlays[lake] if lake else None

    def _stub_imports(self, overlay: Overlay, file: str, text: str) -> None:
        """Each after those that it imports."""
        imported = overlay.own_imports(file, text)
        texts = {name: read_text(module.source) for name, module in imported.items()}
        for name in sorted(texts, key=lambda name: len(overlay.own_imports(file, texts[name]))):
            path, own = imported[name].source, texts[name]
            if name in overlay.texts or path in self._examined or overlay.builds(file, own, name):
                continue
            self._examined.add(path)
            source = overlay.setup(file, path, own).source(str(path), own)
            if (found := breakage(name, source, self._memory_mb)) and found.broken:
                overlay.texts[name] = with_stubs(own, found.broken)
                announce(f"{name} has broken proofs, which count as holes until they are repaired.")

    def setup_of(self, path: Path, text: str) -> Setup:
        if not (overlay := self.overlay(path)):
            return super().setup_of(path, text)
        try:
            if overlay.texts:
                return overlay.setup(str(path), path.resolve(), text)
            return super().setup_of(path, text)
        except BuildError as failure:
            with self._stubbing:
                try:
                    self._stub_imports(overlay, str(path), text)
                    return overlay.setup(str(path), path.resolve(), text)
                except LakeError:
                    raise failure from None
