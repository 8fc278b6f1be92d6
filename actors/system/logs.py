"""The actors' log: JSON lines, in one file per job.

The job, the run and the agent are bound to the task that works for them, and travel with each call
to another actor. So an actor only says what happened, and need not know whose work it was.
"""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import structlog
from structlog.contextvars import bind_contextvars as bind
from structlog.contextvars import bound_contextvars as bound
from structlog.contextvars import get_contextvars as bindings
from structlog.typing import EventDict, FilteringBoundLogger

from messages.settings import LogLevel

__all__ = ["LOG_NAME", "bind", "bindings", "bound", "job_bindings", "logger_for"]

LOG_NAME = "actors.log"
LEVELS = get_args(LogLevel)
_as_json = structlog.processors.JSONRenderer()


def job_bindings(job: str, folder: Path, level: LogLevel) -> Mapping[str, str]:
    return {"job": job, "log_file": str(folder / LOG_NAME), "log_level": level}


def _filter(_: object, level: str, event: EventDict) -> EventDict:
    """Work that is for no job, such as a search for lemmas, has no file."""
    least = event.pop("log_level", None)
    if not least or LEVELS.index(level) < LEVELS.index(least):
        raise structlog.DropEvent
    return event


def _render(logger: object, level: str, event: EventDict) -> dict[str, Any]:
    return {"path": event.pop("log_file"), "line": _as_json(logger, level, event)}


class _JobFile:
    def _append(self, path: str, line: str) -> None:
        """One write, so that the lines of several processes do not mix."""
        with contextlib.suppress(OSError), Path(path).open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())

    debug = info = warning = error = _append


def logger_for(actor: str) -> FilteringBoundLogger:
    processors: list[Any] = [
        structlog.contextvars.merge_contextvars,
        _filter,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        _render,
    ]
    wrapper = structlog.make_filtering_bound_logger(0)
    logger: FilteringBoundLogger = structlog.wrap_logger(_JobFile(), processors, wrapper)
    return logger.bind(actor=actor)
