"""`proofhive serve`."""

import os
import signal
from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from lean_pool.project.sandbox import Sandbox
from messages.base import ProofhiveError
from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_address_flag, add_setting_flags, add_unsafe_flag, given_options
from proofhive.settings.resolve import without_models


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs LEAN_SERVER_API_KEY to be set")
    add("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    add("--first-error", action="store_true", help="stop each snippet at its first error")
    about = "answer 429 while so many snippets are waiting (default: 8192)"
    add("--queue", type=int, default=8192, metavar="N", help=about)
    add_address_flag(parser)
    add_unsafe_flag(parser)
    add_setting_flags(parser, "project", "jobs", "memory_mb", Group.POLICY)


def run(flags: Namespace) -> int:
    from proofhive.client.runner import JobRunner
    from proofhive.servers import http_server
    from proofhive.servers.snippets import SnippetChecker

    if flags.queue < 1 or not 0 <= flags.port < 2**16:
        raise ProofhiveError("--queue should be 1 or more, and --port from 0 to 65535.")
    settings, options = without_models(given_options(flags))
    key = os.environ.get(http_server.KEY_VARIABLE, "").strip()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        http_server.listen(flags.host, flags.port, key) as listener,
        JobRunner(flags.address) as runner,
    ):
        sandbox = Sandbox.required(unsafe=flags.unsafe_no_sandbox)
        checker = SnippetChecker(runner, settings, options, sandbox, first_error=flags.first_error)
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        announce(f"Checking snippets at http://{host}:{port}")
        http_server.serve(
            http_server.application(checker.rulings, key, flags.queue, host), listener
        )
    return 0


SUMMARY = "Check whole proofs over HTTP, as Kimina Lean Server does."
EXAMPLES = "proofhive serve --project ~/my-project --first-error"
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
