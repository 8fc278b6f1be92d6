"""How a job stands, on stderr: a live line in a terminal, plain lines in a pipe, or JSON."""

import contextlib
import io
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from messages.notices import Tick
from proofhive.cli.terminal import plain
from proofhive.render import results as words

SILENCE_S = 30.0


class _Lines(io.StringIO):
    """Stands in for stderr, and passes on each line that is written to it."""

    def __init__(self, take: Callable[[str], None]) -> None:
        super().__init__()
        self._take, self._rest = take, ""

    def write(self, text: str) -> int:
        *lines, self._rest = (self._rest + text).split("\n")
        for line in lines:
            self._take(line)
        return len(text)


class Progress:
    """Plain lines."""

    def __init__(self) -> None:
        self.job, self.targets, self.noun = "", 0, "hole"
        self._stream = sys.stderr
        self._tick: Tick | None = None
        self._first: tuple[float, int] | None = None
        self._said_at = time.monotonic()

    def _say(self, text: str) -> None:
        self._said_at = time.monotonic()
        print(plain(text), file=self._stream, flush=True)

    def _standing(self) -> str:
        if not self._tick or not self._first:
            return "getting ready"
        seconds, before = time.monotonic() - self._first[0], self._first[1]
        ended = self._tick.holes_ended - before
        return words.standing(self._tick, self.noun, self.targets, ended, seconds)

    def step(self, event: str, text: str, fields: dict[str, Any]) -> None:
        """Something has ended, in words and as fields."""
        self._say(text)

    def _pulse(self) -> None:
        if time.monotonic() - self._said_at > SILENCE_S:
            self._say(f"Still at work: {self._standing()}.")

    def take(self, tick: Tick) -> None:
        self._tick = tick
        self._first = self._first or (time.monotonic(), tick.holes_ended)

    def aside(self) -> contextlib.AbstractContextManager[Any]:
        """For printing on stdout."""
        return contextlib.nullcontext()

    def _close(self) -> None:
        pass

    @contextlib.contextmanager
    def shown(self) -> Iterator[None]:
        over = threading.Event()

        def beat() -> None:
            while not over.wait(1):
                self._pulse()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            with contextlib.redirect_stderr(_Lines(self._say)):
                yield
        finally:
            over.set()
            thread.join()
            self._close()


class Live(Progress):
    def __init__(self) -> None:
        from tqdm import tqdm

        super().__init__()
        self._lock = threading.RLock()
        tqdm.set_lock(self._lock)
        shape = "{elapsed} |{bar:16}| {desc}"
        self._bar = tqdm(
            total=1, file=sys.stderr, leave=False, bar_format=shape, dynamic_ncols=True
        )

    def _say(self, text: str) -> None:
        with self.aside():
            super()._say(text)

    def step(self, event: str, text: str, fields: dict[str, Any]) -> None:
        if event == "turn":  # The bar counts the others.
            self._say(text)

    def _pulse(self) -> None:
        if self._tick:
            self._bar.n = self._tick.holes_ended / words.expected_holes(self._tick, self.targets)
        self._bar.set_description_str(self._standing())

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        with self._lock:
            self._bar.clear(nolock=True)
            yield
            self._bar.refresh(nolock=True)

    def _close(self) -> None:
        self._bar.close()


class Structured(Progress):
    def __init__(self) -> None:
        import structlog

        super().__init__()
        steps: list[Any] = [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            structlog.processors.JSONRenderer(),
        ]
        self._logger = structlog.wrap_logger(structlog.WriteLogger(sys.stderr), steps)

    def _log(self, event: str, **fields: Any) -> None:
        self._said_at = time.monotonic()
        self._logger.info(event, job=self.job, **fields)

    def _say(self, text: str) -> None:
        self._log("message", text=text)

    def step(self, event: str, text: str, fields: dict[str, Any]) -> None:
        self._log(event, **fields)

    def _pulse(self) -> None:
        if time.monotonic() - self._said_at > SILENCE_S:
            self._log("tick", **self._tick.model_dump(exclude={"kind"}) if self._tick else {})


def progress_for(log_format: str) -> Progress:
    if log_format == "json":
        return Structured()
    return Live() if sys.stderr.isatty() else Progress()
