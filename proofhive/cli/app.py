"""The command line. Each command's code is in `proofhive.cli.commands`, and is loaded on use."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from proofhive.cli.flags import make_parser


def run(arguments: Sequence[str]) -> int:
    if sys.platform == "win32":
        print(
            "proofhive does not run on Windows itself; run it in WSL (`wsl --install`).",
            file=sys.stderr,
        )
        return 2
    parser = make_parser()
    flags = parser.parse_args(arguments)
    if flags.version:
        from messages.base import VERSION

        print(f"proofhive {VERSION}")
        return 0
    if not flags.command:
        parser.print_help(sys.stderr)
        return 2
    from messages.base import ProofhiveError
    from proofhive.cli.terminal import say

    try:
        status: int = importlib.import_module(f"proofhive.cli.commands.{flags.command}").run(flags)
        sys.stdout.flush()
    except ProofhiveError as error:
        say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
        return 2
    return status


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(100_000)  # Collecting while modules load takes a tenth of a warm command.
    status = run(sys.argv[1:] if arguments is None else arguments)
    gc.freeze()
    sys.exit(status)
