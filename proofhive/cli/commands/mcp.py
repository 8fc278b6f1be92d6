"""`proofhive mcp`."""

import contextlib
from argparse import ArgumentParser, Namespace

from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import MODEL_GROUPS, add_setting_flags, given_options


def add_flags(parser: ArgumentParser) -> None:
    add_setting_flags(parser, Group.SEARCH, Group.POLICY, Group.LEAN, *MODEL_GROUPS)


def run(flags: Namespace) -> int:
    from proofhive.servers.mcp_tools import server_for
    from proofhive.servers.team import SharedTeam

    with contextlib.closing(SharedTeam(given_options(flags))) as team:
        server_for(team).run()
    return 0


SUMMARY = "Serve a coding agent, over the Model Context Protocol on stdio."
EXAMPLES = "claude mcp add proofhive -- proofhive mcp"
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
