"""The resident workers of one checker, and the files that each of them holds."""

import hashlib
import re
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from lean_pool.native.process import Kills, Process, wire
from lean_pool.project.import_cache import content_hash
from lean_pool.text.patcher import byte_offset, patch
from messages.lean import Hole, Problem, Source
from messages.pool import Survey

OPEN_SECONDS = 1800
MAX_WORKERS = 12
MAX_FILES = 64
MAX_NOTES = 32
SPARE_MEMORY = 2 * 2**30

HEADER = re.compile(
    r"(?:\s+|--.*|/-(?![-!])[\s\S]*?-/|(?:module|prelude)\b"
    r"|(?:(?:public|meta)\s+)*import\s+(?:all\s+)?(?:«[^»]*»|\S)+)*"
)


def header_of(text: str) -> str:
    """The imports that a file opens with. Only a key for sharing workers: Lean parses them."""
    found = HEADER.match(text)
    bare = re.sub(r"--.*|/-[\s\S]*?-/", "", found[0] if found else "")
    return "\n".join(line.strip() for line in bare.split("\n") if line.strip())


def imports_key(source: Source) -> tuple[str, str]:
    """Files with the same key can share a process, and the imports that it has loaded."""
    return source.workspace.model_dump_json(), header_of(source.text)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class OpenFile:
    key: str
    source: Source
    survey: Survey
    _notes: dict[int, dict[Any, Any]] = field(default_factory=dict)

    def notes(self, hole: int) -> dict[Any, Any]:
        """What one search of a hole leaves for the next, for the holes searched last."""
        self._notes[hole] = self._notes.pop(hole, {})
        if len(self._notes) > MAX_NOTES:
            del self._notes[next(iter(self._notes))]
        return self._notes[hole]


class Worker:
    """Serves one set of imports, since Lean keeps some of its indexes in process-wide caches."""

    def __init__(self, source: Source, kills: Kills) -> None:
        self.process = Process(source.workspace, kills)
        self.files: OrderedDict[str, OpenFile] = OrderedDict()
        self.job = ""
        self._header = header_of(source.text)
        self._workspace = source.workspace
        self._imports: dict[Path, object] | None = None
        self._index = ""

    def is_stale(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in (self._imports or {}).items())

    def index_path(self) -> str:
        """Where the lemma index of these imports is cached, by their content."""
        if not self._index:
            digest = hashlib.sha256(self._header.encode())
            for path in self._imports or ():
                digest.update(content_hash(path).encode())
            folder = Path(self._workspace.cache)
            self._index = str(folder / f"index-{digest.hexdigest()[:24]}")
        return self._index

    def open(
        self, key: str, source: Source, base: str | None = None, last: int | None = None
    ) -> OpenFile:
        if key not in self.files:
            started = time.monotonic()
            found = self.process.call(
                "open", OPEN_SECONDS, key=key, source=wire(source), base=base, last=last
            )
            survey = Survey(
                holes=tuple(Hole(**hole) for hole in found["holes"]),
                errors=tuple(Problem(**error) for error in found["errors"]),
                seconds=time.monotonic() - started,
            )
            self.files[key] = OpenFile(key, source, survey)
            if self._imports is None:
                files = self.process.call("imports", OPEN_SECONDS, key=key)["files"]
                self._imports = {Path(name): _stamp(Path(name)) for name in files}
            if len(self.files) > MAX_FILES:
                self.process.call("close", OPEN_SECONDS, key=self.files.popitem(last=False)[0])
        self.files.move_to_end(key)
        return self.files[key]

    def open_sketch(self, base: OpenFile, number: int, sketch: str) -> OpenFile:
        """The file with a sketch written in one hole, elaborated as far as that hole's command."""
        hole = base.survey.holes[number]
        text = patch(base.source.text, [(hole, sketch)], reflow=False).text
        source = base.source.model_copy(update={"text": text})
        return self.open(source.digest(), source, base.key, byte_offset(base.source.text, hole))


class Workers:
    def __init__(self, kills: Kills | None = None) -> None:
        self._kills = kills or Kills()
        self._workers: OrderedDict[tuple[str, str], Worker] = OrderedDict()

    def serving(self, source: Source, job: str) -> Worker:
        """A live worker whose imports are those on disk when the job began."""
        key = imports_key(source)
        worker = self._workers.pop(key, None)
        if worker and (not worker.process.alive or (worker.job != job and worker.is_stale())):
            worker.process.close()
            worker = None
        if not worker:
            while self._workers and (
                len(self._workers) >= MAX_WORKERS
                or psutil.virtual_memory().available < SPARE_MEMORY
            ):
                self._workers.popitem(last=False)[1].process.close()
            worker = Worker(source, self._kills)
        worker.job = job
        self._workers[key] = worker
        return worker

    def held(self) -> frozenset[str]:
        alive = (worker for worker in self._workers.values() if worker.process.alive)
        return frozenset(key for worker in alive for key in worker.files)

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].process.close()
