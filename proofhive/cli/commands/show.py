"""`proofhive show`: the story of a job's runs, from its log alone."""

import re
from argparse import ArgumentParser, Namespace
from collections import defaultdict

from messages.base import ProofhiveError
from messages.tactics import indent
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.flags import add_job_argument
from proofhive.cli.terminal import show
from proofhive.jobs.folder import JobFolder
from proofhive.render.teams import rendering_of
from supervisors.eventlog import read_header, read_turns
from supervisors.ledger import Ledger
from supervisors.teams import spec_of


def add_flags(parser: ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("--run", help="one run, with all that Lean said")
    parser.add_argument("--turn", type=int, metavar="N", help="as it was after this turn")
    add_json_flag(parser)


def run(flags: Namespace) -> int:
    if flags.turn is not None and flags.turn < 0:
        raise ProofhiveError("--turn counts from 0.")
    log = JobFolder.find(flags.job).log
    team_name = read_header(log).team
    team, rendering = spec_of(team_name).team, rendering_of(team_name)
    ledger, stories = Ledger(team), defaultdict[str, list[str]](list)
    for turn in read_turns(log, team.read):
        if flags.run in (None, turn.run) and (flags.turn is None or turn.number <= flags.turn):
            ledger.record(turn)
            if flags.run and not flags.json:
                show(rendering.turn(turn))
            elif not flags.json and (told := rendering.told(turn)):
                story, line = stories[turn.run], indent(told, f"    {turn.agent}: ")
                story += [] if story[-1:] == [line] else [line]
    if flags.run and not ledger.runs:
        raise ProofhiveError(f"{flags.job} has no run {flags.run}; without --run they are listed.")
    for name in sorted(ledger.runs, key=lambda name: [*map(int, re.findall(r"\d+", name))]):
        state = ledger.runs[name].state
        title, *ending = rendering.state(state).split("\n")
        show(state.model_dump_json() if flags.json else "\n".join([title, *stories[name], *ending]))
    return 0


SUMMARY = "Tell what the agents did in each run of a job."
EXAMPLES = """\
proofhive show JOB
proofhive show JOB --run 0.0"""
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_flags, run)
