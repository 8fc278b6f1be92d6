"""A checker as an actor hosts it: one request at a time, in a thread, while it listens."""

import asyncio
import math
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actors.runtime.calls import Node
from actors.system import logs
from actors.system.folders import cache_folder
from lean_pool.backend.process import RequestCancelledError
from lean_pool.checker.checker import Checker
from lean_pool.pool.mirror import FileServer, Mirror
from messages import pool
from messages.lean import Source

# Ending Lean loses its loaded imports, so a cancelled request first has this long to stop.
CANCEL_GRACE_S = 1.0
SPARE_IDLE_S = 60.0

_logger = logs.logger_for("checker")


@dataclass(frozen=True)
class Served:
    answer: Any
    """Or the LeanError in its place."""
    seconds: float
    held: frozenset[str]
    busy_s: float = 0.0
    """With opening the file."""


class Lane:
    """A checker with its thread, and the sources of the files that it holds."""

    def __init__(self, mirror: Mirror | None) -> None:
        self.checker, self._mirror = Checker(), mirror
        self._thread = ThreadPoolExecutor(1)
        self._sources: dict[str, Source] = {}
        self._lock = threading.Lock()
        self._current: threading.Event | None = None

    async def serve(self, request: pool.Request, source: Source | None) -> Served | None:
        source = source or self._sources.get(request.place.source)
        if not source:
            return None
        if self._mirror:
            self._mirror.loop = asyncio.get_running_loop()
        cancelled = threading.Event()
        try:
            work = self._thread.submit(self._serve, request, source, cancelled)
            served = await asyncio.wrap_future(work)
        except asyncio.CancelledError:
            with self._lock:
                cancelled.set()
                if self._current is cancelled:
                    self.checker.abandon(CANCEL_GRACE_S)
            raise
        is_search = isinstance(served.answer, pool.Exploration)
        found = served.answer.model_dump(include={"steps", "states", "used"}) if is_search else {}
        where = {"file": source.path, "hole": request.place.hole}
        _logger.debug(type(request).__name__.lower(), **where, **found)
        return served

    def _serve(self, request: pool.Request, source: Source, cancelled: threading.Event) -> Served:
        with self._lock:
            self._current = cancelled
            self.checker.abandon(0 if cancelled.is_set() else math.inf)
        began = time.monotonic()
        here = self._mirror.localise(request.job, source) if self._mirror else source
        try:
            if isinstance(request, pool.Open):
                self.checker.expect_gate(here, request)
            answer, seconds = self.checker.handle(here, request, cancelled.is_set)
        except (pool.LeanError, OSError, RequestCancelledError) as error:
            answer, seconds = _explained(error, here), 0.0
        held = self.checker.held()
        known = self._sources | {request.place.source: source}
        self._sources = {key: source for key, source in known.items() if key in held}
        return Served(answer, seconds, frozenset(self._sources), time.monotonic() - began)

    def close(self) -> None:
        self._thread.submit(self.checker.close)
        self._thread.shutdown(wait=False)


def _explained(error: Exception, source: Source) -> pool.LeanError:
    needed = filter(None, (source.workspace.cache, source.workspace.imports))
    if all(Path(path).exists() for path in needed):
        return pool.LeanError(str(error))
    return pool.LeanError(f"{cache_folder()} was emptied during the job; resuming it mends that")


class CheckerActor:
    """On another node than the job's own, it needs a `file_server` to get files from.

    Its spare lane serves a job that would otherwise wait behind another's long request.
    """

    def __init__(self, node: Node | None = None, file_server: FileServer | None = None) -> None:
        self._node, self._mirror = node, Mirror(file_server) if file_server else None
        self.lane = Lane(self._mirror)
        self._spare: Lane | None = None
        self._closing: asyncio.TimerHandle | None = None

    async def node(self) -> Node:
        assert self._node
        return self._node

    async def serve(self, request: pool.Request, source: Source | None) -> Served | None:
        """None asks for the request again, with its source. ProofhiveError: what the node lacks."""
        return await self.lane.serve(request, source)

    async def serve_spare(self, request: pool.Request, source: Source | None) -> Served | None:
        if self._closing:
            self._closing.cancel()
        self._spare = self._spare or Lane(self._mirror)
        try:
            return await self._spare.serve(request, source)
        finally:
            self._closing = asyncio.get_running_loop().call_later(SPARE_IDLE_S, self._close_spare)

    def _close_spare(self) -> None:
        if self._spare:
            self._spare.close()
        self._spare = None

    async def borrow_cores(self, count: int) -> None:
        """A user may ask for more checkers than the machine has cores."""
        self.lane.checker.spare_cores = min(count, (os.cpu_count() or 1) - 1)
