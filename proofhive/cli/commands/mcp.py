"""`proofhive mcp`."""

from argparse import ArgumentParser, Namespace

from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import MODEL_GROUPS, add_setting_flags, add_unsafe_flag, given_options


def add_flags(parser: ArgumentParser) -> None:
    add_unsafe_flag(parser)
    add_setting_flags(parser, Group.SEARCH, Group.POLICY, Group.LEAN, *MODEL_GROUPS)


def run(flags: Namespace) -> int:
    from proofhive.servers.mcp_tools import server_for
    from proofhive.servers.team import SharedTeam

    team = SharedTeam(given_options(flags))
    with team.serving():
        server_for(team, unsafe=flags.unsafe_no_sandbox).run()
    return 0


SUMMARY = "Serve a coding agent, over the Model Context Protocol on stdio."
EXAMPLES = "claude mcp add proofhive -- proofhive mcp"
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
