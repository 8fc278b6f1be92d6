"""`proofhive lsp`."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import MODEL_GROUPS, add_setting_flags, given_options


def add_flags(parser: ArgumentParser) -> None:
    about = "work on every `sorry` in the background whenever a file is saved"
    parser.add_argument("--on-save", action="store_true", help=about)
    parser.add_argument("--stdio", action="store_true", help=SUPPRESS)  # Editors add it.
    add_setting_flags(parser, Group.SEARCH, Group.POLICY, Group.LEAN, *MODEL_GROUPS)


def run(flags: Namespace) -> int:
    from proofhive.servers.lsp_server import server_for
    from proofhive.servers.team import SharedTeam

    team = SharedTeam(given_options(flags))
    # The server closes the stream that it is given.
    with team.serving(), os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output:
        server_for(team, on_save=flags.on_save).start_io(stdout=output)
    return 0


SUMMARY = "Serve an editor, beside Lean's own language server."
EXAMPLES = "proofhive lsp --on-save"
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
