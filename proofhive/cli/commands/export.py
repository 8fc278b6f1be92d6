"""`proofhive export`: what a job tried, and what Lean said, from its log alone."""

import contextlib
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from messages.base import ProofhiveError
from messages.chat import Reply
from messages.events import ModelAsked
from messages.prover import events as e
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_job_argument
from proofhive.jobs.folder import JobFolder
from supervisors.eventlog import read_header, read_turns
from supervisors.prover.settled_files import latest_settlements
from supervisors.prover.team import TEAM
from supervisors.teams import spec_of


def _records(event: e.Event, methods: dict[str, str]) -> Iterator[dict[str, Any]]:
    match event:
        case e.Opened():
            yield {"kind": "goal", "line": event.hole.line, "column": event.hole.column}
        case ModelAsked():
            fields = event.model_dump(include={"role", "model", "prompt"})
            said = event.outcome.model_dump(exclude={"kind", "native"})
            yield {
                "kind": "prompt",
                **fields,
                "reply" if isinstance(event.outcome, Reply) else "refusal": said,
            }
        case e.Proposed():
            for attempt in event.attempts:
                methods[attempt.text] = attempt.method
                if attempt.text:
                    fields = attempt.model_dump(exclude={"text"})
                    yield {"kind": "candidate", "candidate": attempt.text, **fields}
        case e.Checked():
            for verdict in event.verdicts:
                method = methods.get(verdict.candidate) or methods.get("")
                fields = verdict.model_dump(exclude={"goals"}) | {"goals_left": verdict.goals}
                yield {"kind": "verdict", "method": method, "closed": not verdict.tag, **fields}
        case e.Gated() if event.ruling:
            fault = event.ruling.fault
            yield {"kind": "gate", "candidate": event.proof, "accepted": not fault, "reason": fault}


def records(log: Path) -> Iterator[dict[str, Any]]:
    """Each stands alone: it names its run, declaration and goal."""
    runs: dict[str, tuple[dict[str, Any], dict[str, str]]] = {}
    for turn in read_turns(log, TEAM.read):
        for event in turn.events:
            if isinstance(event, e.Opened):
                about = {"job": event.job, "run": turn.run, "parent": turn.parent}
                about |= {"file": event.file, "declaration": event.hole.declaration}
                runs[turn.run] = about | {"goal": "\n\n".join(event.hole.goals)}, {}
            about, methods = runs[turn.run]
            yield from ({"kind": "", **about, **each} for each in _records(event, methods))
        if turn.ended:
            runs[turn.run][1].clear()
    for settled in latest_settlements(log):
        yield from ({"kind": "result", **result.model_dump()} for result in settled.results)


def add_flags(parser: ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("--out", "-o", metavar="FILE", help="a new file, in place of stdout")


def run(flags: Namespace) -> int:
    log = JobFolder.find(flags.job).log
    if spec_of(read_header(log).team).team is not TEAM:
        raise ProofhiveError(f"{flags.job} holds no proofs to export; `proofhive report` shows it.")
    with contextlib.ExitStack() as files:
        out = (
            files.enter_context(Path(flags.out).open("x", encoding="utf-8"))
            if flags.out
            else sys.stdout
        )
        for record in records(log):
            out.write(json.dumps(record, ensure_ascii=False) + "\n")
    return 0


SUMMARY = "Write a job's goals, prompts, candidates and verdicts as JSONL."
EXAMPLES = "proofhive export JOB --out attempts.jsonl"
COMMAND = Command(Topic.JOBS, SUMMARY, EXAMPLES, add_flags, run)
