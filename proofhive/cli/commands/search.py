"""`proofhive search`."""

from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from messages.notices import Lemmas
from messages.settings import Group
from messages.tactics import indent
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.flags import add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.client.queries import search_order
from proofhive.client.runner import JobRunner
from proofhive.settings.resolve import without_models


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="*", metavar="QUERY", help="words or a pattern; by default the hole's goal")
    add("--at", default=".", metavar="PATH[:LINE]", help="a hole or a file; by default the project")
    add("--count", type=int, default=15, metavar="N", help="the most to list (default: 15)")
    add_json_flag(parser)
    add_setting_flags(parser, Group.LEAN)


def run(flags: Namespace) -> int:
    query, settings = " ".join(flags.query).strip(), without_models(given_options(flags))[0]
    with JobRunner() as runner:
        host = runner.host("prover", 1)
        lemmas = host.ask(search_order(query, flags.at, flags.count, settings), Lemmas).lemmas
    for lemma in lemmas:
        if flags.json:
            show(lemma.model_dump_json(include={"name", "type", "doc", "score", "rests_on_sorry"}))
        else:
            warning = "  -- rests on a `sorry`" if lemma.rests_on_sorry else ""
            show(f"{lemma.name}{warning}\n{indent(lemma.type, '    ')}")
    if not lemmas:
        announce("No lemma matches.")
    return 0 if lemmas else 1


SUMMARY = "Find lemmas by a goal, by words or by a pattern."
EXAMPLES = """\
proofhive search --at Main.lean:12
proofhive search reverse append --at Main.lean
proofhive search '_ ++ [] = _'
proofhive search 'List.map, List.reverse'\
"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
