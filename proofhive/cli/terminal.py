"""Prints text that may come from a file or a model, so that it stays text."""

import re
import sys

CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def plain(text: str) -> str:
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def show(text: str) -> None:
    """For results, on stdout."""
    print(plain(text), flush=True)


def say(text: str) -> None:
    """For progress and errors, on stderr."""
    print(plain(text), file=sys.stderr, flush=True)
