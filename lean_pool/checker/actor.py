"""A checker as an actor hosts it: one request at a time, in a thread, while it listens."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from lean_pool.checker.checker import Checker
from lean_pool.pool.mirror import FileServer, Mirror
from lean_pool.search.lookahead import Report, SharedTrial
from messages import pool
from messages.lean import Source


@dataclass(frozen=True)
class Served:
    answer: Any
    """Or the LeanError in its place."""
    seconds: float
    held: frozenset[str]


class CheckerActor:
    """On another node than the job's own, it needs a `file_server` to get files from."""

    def __init__(self, file_server: FileServer | None = None) -> None:
        self._mirror = Mirror(file_server) if file_server else None
        self._checker = Checker()
        self._thread = ThreadPoolExecutor(1)
        self._sources: dict[str, Source] = {}

    async def serve(self, request: pool.Request, source: Source | None) -> Served | None:
        """None asks for the request again, with its source. ProofhiveError: what the node lacks."""
        source = source or self._sources.get(request.place.source)
        if not source:
            return None
        cancelled = threading.Event()
        try:
            return await asyncio.wrap_future(
                self._thread.submit(self._serve, request, source, cancelled)
            )
        finally:
            cancelled.set()

    async def exchange(
        self, search: pool.Explore, report: Report | None, wants_more: bool
    ) -> SharedTrial | None:
        return self._checker.exchange(search, report, wants_more=wants_more)

    def _serve(self, request: pool.Request, source: Source, cancelled: threading.Event) -> Served:
        here = self._mirror.localise(request.job, source) if self._mirror else source
        try:
            if isinstance(request, pool.Open):
                self._checker.expect_gate(here, request)
            answer, seconds = self._checker.handle(here, request, cancelled.is_set)
        except pool.LeanError as error:
            answer, seconds = pool.LeanError(str(error)), 0.0
        held = self._checker.held()
        known = self._sources | {request.place.source: source}
        self._sources = {key: source for key, source in known.items() if key in held}
        return Served(answer, seconds, frozenset(self._sources))
