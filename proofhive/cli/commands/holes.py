"""`proofhive holes`: one checker in this process, with no Ray."""

import json
from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from messages.lean import Hole
from messages.settings import Group
from messages.tactics import indent
from messages.targets import Target
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.flags import add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.render.results import count
from proofhive.settings.resolve import without_models
from proofhive.targets.files import source_files
from proofhive.targets.holes import surveyed
from proofhive.targets.lean import TargetFinder
from proofhive.targets.selection import Selection


def _show(target: Target, hole: Hole, as_json: bool) -> None:
    if as_json:
        fields = hole.model_dump(include={"line", "column", "declaration", "goals", "obstacle"})
        row = {"row": target.row.number, "name": target.row.name} if target.row else {}
        show(json.dumps({"file": target.file, **row, **fields}, ensure_ascii=False))
    else:
        obstacle = f" ({hole.obstacle})" if hole.obstacle else ""
        place = target.label if target.row else f"{target.file}:{hole.line}:{hole.column}"
        goals = (indent(goal, "    ") for goal in hole.goals)
        show("\n".join([f"{place}: {hole.declaration}{obstacle}", *goals]))


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH[:LINE]")
    add_json_flag(parser)
    add_setting_flags(parser, Group.LEAN, Group.ROWS)


def run(flags: Namespace) -> int:
    complaints, found = [], 0

    def complain(message: str) -> None:
        complaints.append(message)
        announce(message)

    settings, options = without_models(given_options(flags))
    finder = TargetFinder(Selection.of(flags.paths, options), settings.backend, complain)
    targets = finder.targets(source_files(flags.paths, complain))
    for target, _, holes, said in surveyed(targets, settings):
        for message in said:
            complain(message)
        for hole in holes.values():
            _show(target, hole, flags.json)
        found += len(holes)
    announce(f"{count(found, 'hole')}.")
    return 2 if complaints else 0


SUMMARY = "List the holes of files and folders, with their goals."
EXAMPLES = """\
proofhive holes
proofhive holes Main.lean --json"""
COMMAND = Command(Topic.LEAN, SUMMARY, EXAMPLES, add_flags, run)
