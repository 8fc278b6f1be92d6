"""The command line. Each module in `commands` is one command, and is loaded only when needed."""

import argparse
import gc
import io
import pkgutil
import sys
import textwrap
from collections.abc import Sequence
from typing import NoReturn

from actors.system.announce import announce
from actors.system.faults import failure_message
from actors.system.folders import state_folder
from messages.base import VERSION, ProofhiveError
from proofhive.cli import commands
from proofhive.cli.command import Topic, command_named
from proofhive.cli.terminal import discard_stdout, print_to_stderr, send_announcements_to

EXAMPLES = """\
proofhive prove Main.lean            # show proofs for the file's holes
proofhive prove . --write            # put them into every file below this folder
proofhive prove --help               # one command's examples and flags"""


def _parser(name: str, summary: str, examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"proofhive {name}".strip(),
        usage=argparse.SUPPRESS,
        description=f"{summary}\n\nexamples:\n{textwrap.indent(examples, '  ')}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def _without_command(names: Sequence[str], arguments: Sequence[str]) -> int:
    parser = _parser("", "Closes the sorrys in Lean 4 projects.", EXAMPLES)
    parser.add_argument("--version", action="version", version=f"proofhive {VERSION}")
    parser.add_argument("command", nargs="?", choices=names, help=argparse.SUPPRESS)
    if "--version" not in arguments:
        known = {name: command_named(name) for name in names}
        for topic in Topic:
            lines = (f"{name:10}{c.summary}" for name, c in known.items() if c.topic == topic)
            parser.add_argument_group(topic, "\n".join(lines))
    parser.parse_args(arguments[:1])
    parser.print_help(sys.stderr)
    return 2


def _run(arguments: Sequence[str]) -> int:
    if sys.platform == "win32":
        raise ProofhiveError(
            "proofhive does not run on Windows itself; run it in WSL (`wsl --install`)."
        )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if not arguments or arguments[0] not in names:
        return _without_command(names, arguments)
    command = command_named(arguments[0])
    parser = _parser(arguments[0], command.summary, command.examples)
    command.add_flags(parser)
    return command.run(parser.parse_args(arguments[1:]))


def run(arguments: Sequence[str]) -> int:
    send_announcements_to(print_to_stderr)
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except ProofhiveError as error:
        announce(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        discard_stdout()
        return 141
    except OSError as error:
        announce(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
        return 2
    except Exception as error:
        announce(failure_message(state_folder(), error))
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
