"""`proofhive search`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.notices import Lemmas
from messages.orders import Lookup
from messages.settings import Group
from messages.tactics import indent
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_json_flag, add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.client.arguments import single_target
from proofhive.client.client import Client
from proofhive.settings.resolve import without_models


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="without one, it goes by the hole's goal")
    add("--at", required=True, metavar="FILE[:LINE]", help="the hole")
    add("--count", type=int, default=15, metavar="N", help="the most to list (default: 15)")
    add_json_flag(parser)
    add_setting_flags(parser, Group.LEAN)


def run(flags: Namespace) -> int:
    if not 1 <= flags.count <= 1000:
        raise ProofhiveError("--count should be from 1 to 1000.")
    settings, options = without_models(given_options(flags))
    with Client() as client:
        host = client.host("prover", 1)
        target = single_target(Path(flags.at), options, pin=False)
        query = " ".join(flags.query)
        order = Lookup(target=target, query=query, count=flags.count, settings=settings)
        lemmas = host.ask(order, Lemmas).lemmas
    for lemma in lemmas:
        if flags.json:
            show(lemma.model_dump_json(include={"name", "type", "doc", "score", "rests_on_sorry"}))
        else:
            warning = "  -- rests on a `sorry`" if lemma.rests_on_sorry else ""
            show(f"{lemma.name}{warning}\n{indent(lemma.type, '    ')}")
    if not lemmas:
        announce("No lemma matches.")
    return 0 if lemmas else 1


SUMMARY = "Find lemmas that are visible at a hole."
EXAMPLES = """\
proofhive search --at Main.lean:12
proofhive search reverse append --at Main.lean"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
