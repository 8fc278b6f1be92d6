"""A resident worker, and the files that it holds."""

import contextlib
import os
import time
from collections import OrderedDict
from pathlib import Path

from filelock import FileLock

from lean_pool.backend.memory import OpenFile
from lean_pool.backend.process import Kills, WorkerLostError
from lean_pool.backend.residents import Stamps
from lean_pool.native import calls
from lean_pool.native.process import WorkerProcess, source_fields
from lean_pool.project.sandbox import Sandbox
from lean_pool.text.patcher import byte_offset
from messages.lean import Source
from messages.pool import Survey

OPEN_SECONDS = 1800
MAX_FILES = 64
INTERRUPT_S = 0.002


class Worker(WorkerProcess):
    """Serves one set of imports, since Lean keeps some of its indexes in process-wide caches."""

    def __init__(self, source: Source, kills: Kills) -> None:
        super().__init__(source.workspace, kills, "screen", Sandbox())
        self.files: OrderedDict[str, OpenFile] = OrderedDict()
        self.is_indexed = self.is_warm = False
        self._cache = Path(source.workspace.cache, "index")
        self._imports: Stamps | None = None

    def is_stale(self) -> bool:
        return self._imports is not None and self._imports.changed()

    def load_index(self, file: OpenFile) -> None:
        """One worker at a time, so that a module is indexed once and the others only map it."""
        with FileLock(self._cache.with_suffix(".lock")):
            self.call(calls.Index(file.key, str(self._cache)), OPEN_SECONDS)
        self.is_indexed = True

    def interrupt(self, seconds: float) -> None:
        """Stop what runs in the background. If that takes longer than this, Lean is ended."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(WorkerLostError):
            while self.running:
                # A request that has only just got its thread does not notice the first time.
                self.call(calls.Interrupt(), deadline - time.monotonic())
                time.sleep(INTERRUPT_S)

    def _earlier_version(self, source: Source) -> str | None:
        """The open file that starts with the most of the same text."""
        name = source.path, source.module, source.instance

        def shared(key: str) -> int:
            return len(os.path.commonprefix([self.files[key].source.text, source.text]))  # noqa: RUF071

        versions = (
            key
            for key, file in self.files.items()
            if (file.source.path, file.source.module, file.source.instance) == name
        )
        return max(versions, key=shared, default=None)

    def open(
        self,
        key: str,
        source: Source,
        base: str | None = None,
        last: int | None = None,
        seconds: float | None = None,
    ) -> OpenFile:
        if key not in self.files:
            started = time.monotonic()
            base = base or self._earlier_version(source)
            found = self.call(
                calls.Open(key, source_fields(source), base, last), seconds or OPEN_SECONDS
            )
            survey = Survey(**found, seconds=time.monotonic() - started)
            self.files[key] = OpenFile(key, source, survey)
            if self._imports is None:
                files = self.call(calls.Imports(key), OPEN_SECONDS)["files"]
                self._imports = Stamps(map(Path, files))
            if len(self.files) > MAX_FILES:
                self.call(calls.Close(self.files.popitem(last=False)[0]), OPEN_SECONDS)
        self.files.move_to_end(key)
        return self.files[key]

    def open_sketch(
        self, base: OpenFile, number: int, sketch: str, seconds: float | None = None
    ) -> OpenFile:
        """The file with a sketch written in one hole, elaborated as far as that hole's command."""
        source = base.with_sketch(number, sketch)
        last = byte_offset(base.source.text, base.survey.holes[number])
        return self.open(source.digest(), source, base.key, last, seconds)
