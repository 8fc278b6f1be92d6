"""`proofhive holes`: one checker in this process, with no Ray."""

import argparse
import contextlib
import json

from lean_pool.checker import Checker
from lean_pool.project import cannot_check
from messages import pool
from messages.jobs import Target, chosen_holes
from messages.lean import Hole, Place
from messages.tactics import indent
from proofhive.commands.prove import selected
from proofhive.targets import Finder, wanted_files
from proofhive.terminal import say, show
from proofhive.words import count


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

    finder = Finder(selected(flags, flags.paths), complain)
    with contextlib.closing(Checker()) as checker:
        for target in finder.targets(wanted_files(flags.paths, complain)):
            request = pool.Open(job="", place=Place(source=target.source.digest(), hole=0))
            try:
                survey, _ = checker.handle(target.source, request)
            except pool.LeanError as error:
                complain(cannot_check(target.label, error))
                continue
            holes, missing = chosen_holes(target, survey.holes)
            for message in missing:
                complain(message)
            for hole in holes.values():
                _show(target, hole, flags.json)
            found += len(holes)
    say(f"{count(found, 'hole')}.")
    return 2 if complaints else 0
