"""How a job stands, on stderr: a live line in a terminal, plain lines in a pipe, or JSON."""

import contextlib
import sys
import time
from typing import Any

from messages.notices import Tick
from proofhive.cli.terminal import print_to_stderr, send_announcements_to
from proofhive.render.github import defused
from proofhive.render.results import count, spending

SILENCE_S, NEWS_S = 30.0, 3.0


class Progress:
    """Plain lines."""

    def __init__(self) -> None:
        self.job, self.targets, self.noun = "", 0, "hole"
        self._first: tuple[float, int] | None = None
        self._written_at = time.monotonic()
        self._activities: tuple[str, ...] = ()
        send_announcements_to(self._write)

    def _write(self, text: str) -> None:
        self._written_at = time.monotonic()
        print_to_stderr(text)

    def _expected(self, tick: Tick) -> float:
        """Targets that are not open yet are taken to have as many holes as those that are."""
        return max(1, tick.holes_found * max(1, self.targets / max(1, tick.targets_opened)))

    def _standing(self, tick: Tick) -> str:
        """The time left goes by the pace since the first tick."""
        assert self._first
        parts = [
            f"{count(tick.holes_ended, self.noun)} done",
            f"{tick.holes_found - tick.holes_ended} in hand",
            spending(tick.usage)
            if tick.usage.tokens
            else "no reply yet"
            if tick.has_model
            else "$0",
        ]
        if ended := tick.holes_ended - self._first[1]:
            pace = (time.monotonic() - self._first[0]) / ended
            left = (self._expected(tick) - tick.holes_ended) * pace
            time_left = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} min"
            parts.append(f"about {time_left} left")
        return "; ".join([", ".join(parts), *tick.activities])

    def step(self, event: str, text: str, fields: dict[str, Any]) -> None:
        """Something has ended, in words and as fields."""
        self._write(text)

    def _break_silence(self, tick: Tick) -> None:
        self._write(f"Still at work: {self._standing(tick)}.")

    def tick(self, tick: Tick) -> None:
        self._first = self._first or (time.monotonic(), tick.holes_ended)
        has_news = tick.activities and tick.activities != self._activities
        if time.monotonic() - self._written_at > (NEWS_S if has_news else SILENCE_S):
            self._activities = tick.activities
            self._break_silence(tick)

    def shown(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()


class LiveProgress(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console
        from rich.table import Column

        super().__init__()
        rest = Column(ratio=1, no_wrap=True)  # A long text is cut, and the clock and the bar stay.
        self._bar = progress.Progress(
            progress.TimeElapsedColumn(),
            progress.BarColumn(16),
            progress.TextColumn("{task.description}", markup=False, table_column=rest),
            expand=True,
            console=Console(stderr=True, soft_wrap=True, force_interactive=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._task = self._bar.add_task("getting ready", total=None)

    def step(self, event: str, text: str, fields: dict[str, Any]) -> None:
        if event == "turn":  # The bar counts the others.
            self._write(text)

    def tick(self, tick: Tick) -> None:
        self._first = self._first or (time.monotonic(), tick.holes_ended)
        text, total = self._standing(tick), self._expected(tick)
        self._bar.update(self._task, description=text, completed=tick.holes_ended, total=total)
        self._bar.refresh()

    def shown(self) -> contextlib.AbstractContextManager[object]:
        return self._bar


class JsonProgress(Progress):
    def __init__(self) -> None:
        import structlog

        super().__init__()
        steps: list[Any] = [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            structlog.processors.JSONRenderer(),
        ]
        self._logger = structlog.wrap_logger(structlog.WriteLogger(sys.stderr), steps)

    def step(self, event: str, text: str, fields: dict[str, Any]) -> None:
        self._written_at = time.monotonic()
        self._logger.info(event, job=self.job, **fields)

    def _write(self, text: str) -> None:
        self.step("message", text, {"text": text})

    def _break_silence(self, tick: Tick) -> None:
        self.step("tick", "", tick.model_dump(exclude={"kind"}))


class GithubProgress(Progress):
    def _write(self, text: str) -> None:
        super()._write(defused(text))


def progress_for(log_format: str) -> Progress:
    if log_format == "json":
        return JsonProgress()
    if log_format == "github":
        return GithubProgress()
    return LiveProgress() if sys.stderr.isatty() else Progress()
