"""Prints text that may come from a file or a model, so that it stays text."""

import logging
import os
import re
import sys
from collections.abc import Callable

from actors.system.announce import LOG

CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def plain(text: str) -> str:
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def show(text: str) -> None:
    """For results, on stdout. Everything else goes through `announce`."""
    print(plain(text), flush=True)


def discard_stdout() -> None:
    """Once its reader has gone."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_to_stderr(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def send_announcements_to(write: Callable[[str], None]) -> None:
    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            write(record.getMessage())

    LOG.handlers, LOG.propagate = [Handler()], False
