"""A checker as an actor hosts it: one request at a time, in a thread, while it listens."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from lean_pool.checker import Checker
from messages import pool
from messages.lean import Source


@dataclass(frozen=True)
class Served:
    answer: Any
    """Or the LeanError in its place."""
    seconds: float
    held: frozenset[str]


class Station:
    def __init__(self) -> None:
        self._checker = Checker()
        self._thread = ThreadPoolExecutor(1)
        self._sources: dict[str, Source] = {}

    async def serve(self, request: pool.Request, source: Source | None) -> Served | None:
        """None asks for the request again, with its source."""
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

    def _serve(self, request: pool.Request, source: Source, cancelled: threading.Event) -> Served:
        try:
            answer, seconds = self._checker.handle(source, request, cancelled.is_set)
            if isinstance(request, pool.Open):
                self._checker.prepare_gate(source)
        except pool.LeanError as error:
            answer, seconds = pool.LeanError(str(error)), 0.0
        held = self._checker.held()
        known = self._sources | {request.place.source: source}
        self._sources = {key: source for key, source in known.items() if key in held}
        return Served(answer, seconds, frozenset(self._sources))
