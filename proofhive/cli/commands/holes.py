"""`proofhive holes`: one checker in this process, with no Ray."""

import argparse
import json

from messages.lean import Hole
from messages.tactics import indent
from messages.targets import Target
from proofhive.cli.commands.prove import selected
from proofhive.cli.terminal import say, show
from proofhive.render.results import count
from proofhive.settings.resolve import without_models
from proofhive.targets.holes import surveyed
from proofhive.targets.lean import TargetFinder, wanted_files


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


def run(flags: argparse.Namespace) -> int:
    complaints, found = [], 0

    def complain(message: str) -> None:
        complaints.append(message)
        say(message)

    settings = without_models(vars(flags))
    finder = TargetFinder(selected(flags, flags.paths), settings.backend, complain)
    for target, _, holes, said in surveyed(finder.targets(wanted_files(flags.paths, complain))):
        for message in said:
            complain(message)
        for hole in holes.values():
            _show(target, hole, flags.json)
        found += len(holes)
    say(f"{count(found, 'hole')}.")
    return 2 if complaints else 0
