"""What each module in `commands` offers, under the name `COMMAND`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from proofhive.cli.follow import JobView


class Topic(StrEnum):
    """A heading in `proofhive --help`."""

    LEAN = "Lean"
    JOBS = "past jobs"
    MODELS = "models and sweeps"
    DATA = "data and notebooks"
    SETUP = "set-up"


@dataclass(frozen=True)
class Command:
    topic: Topic
    summary: str
    examples: str
    add_flags: Callable[[ArgumentParser], object]
    run: Callable[[Namespace], int]
    """Returns the exit status."""
    view: "type[JobView[Any]] | None" = None
    """For a command that starts jobs. `resume` shows them in the same way."""


def command_named(name: str) -> Command:
    command: Command = import_module(f"proofhive.cli.commands.{name}").COMMAND
    return command


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print each result as a JSON object")
