"""`proofhive sweep`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.chat import Usage
from messages.notices import Notice
from messages.settings import Calls, Group
from messages.sweeps import Plan, SweepCell
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import (
    PROVER_GROUPS,
    add_job_flags,
    add_setting_flags,
    add_unsafe_flag,
    given_options,
)
from proofhive.cli.follow import JobPrinter, JobView
from proofhive.cli.terminal import show
from proofhive.jobs.folder import JobFolder
from proofhive.render.results import count, spending
from proofhive.sweeps.arms import most_per_cell
from proofhive.sweeps.data import of_plan
from proofhive.sweeps.job import SweepJob
from proofhive.sweeps.request import SweepRequest
from proofhive.sweeps.spec import ArmSpec
from supervisors.eventlog import read_notes


class SweepView(JobView[SweepJob]):
    job_type, noun = SweepJob, "cell"

    def take(self, notice: Notice) -> None:
        if isinstance(notice, SweepCell):
            text = f"{notice.arm}: {notice.target}, seed {notice.seed}: {notice.outcome}"
            self.printer.progress.step("cell_ended", text, notice.model_dump(exclude={"kind"}))

    def conclude(self) -> bool:
        folder = self.job.folder
        if comparison := self.job.comparison():
            show(comparison.model_dump_json() if self.printer.json else str(comparison))
            announce(
                f"The cells are in {folder.path}; `proofhive report {folder.id}` makes a page."
            )
        return True


def _request(flags: Namespace) -> SweepRequest:
    spec: Path | dict[str, object]
    if any(path.lower().endswith(".toml") for path in flags.paths):
        if len(flags.paths) > 1:
            raise ProofhiveError("Give one spec, or the paths of targets, but not both.")
        spec = Path(flags.paths[0])
        if flags.arm:
            raise ProofhiveError(f"{spec} has its own arms; --arm is for a sweep without a spec.")
    else:
        arms = [ArmSpec.short(text).options for text in flags.arm or ()]
        spec = {"targets": flags.paths, "questions": flags.questions, "arms": arms}
        if not arms:
            del spec["arms"]
    names = ("seeds", "parallel", "domain", "api_tier", "evaluate")
    own = {name: getattr(flags, name) for name in names}
    return SweepRequest.read(
        spec,
        given_options(flags),
        {name: value for name, value in own.items() if value is not None},
        name="The command",
        unsafe=flags.unsafe_no_sandbox or flags.dry_run,
        keys_needed=not flags.dry_run,
    )


def _dry_run(plan: Plan, earlier: JobFolder | None, cap: Calls, as_json: bool) -> None:
    logged = read_notes(earlier.log, SweepCell) if earlier and earlier.log.exists() else ()
    left = {cell.key for cell in of_plan(plan, logged).cells if cell.is_missing}
    keys = ((plan.arms[arm].name, plan.aims[target].id, seed) for arm, target, seed in plan.order())
    cells = [dict(zip(("arm", "target", "seed"), key, strict=True)) for key in keys if key in left]
    bounds = {arm.name: most_per_cell(arm) for arm in plan.arms}
    whole = sum((bounds[arm] for arm, _, _ in left), Usage())
    costs = [cost for cost in (whole.cost, cap.max_cost) if cost is not None]
    tokens = min(whole.tokens, cap.max_tokens or whole.tokens)
    most = Usage(output_tokens=tokens, cost=min(costs, default=None))
    if as_json:
        aside = [entry.model_dump() for entry in plan.aside]
        limits = {"max_tokens": most.tokens, "max_cost_usd": most.cost}
        return show(json.dumps({"cells": cells, "aside": aside} | limits))
    lines = ["{arm}: {target}, seed {seed}".format_map(cell) for cell in cells]
    lines += [f"Set aside: {entry.target} ({entry.reason})." for entry in plan.aside]
    lines += [f"A cell of {arm} uses at most {spending(bound)}." for arm, bound in bounds.items()]
    sizes = (
        count(len(plan.arms), "arm"),
        count(len(plan.aims), "target"),
        count(len(plan.seeds), "seed"),
    )
    size = f"{'new, of ' if earlier else ''}{' × '.join(sizes)}"
    lines.append(f"{count(len(cells), 'cell')} ({size}): at most {spending(most)}.")
    return show("\n".join(lines))


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="SPEC.toml | PATH", help="a spec, or what `prove` takes")
    add("--arm", action="append", metavar="PROVIDER[:MODEL]", help="the first is the baseline")
    add("--questions", metavar="FILE.jsonl", help="compare analysts, in place of provers")
    add("--evaluate", action="store_true", default=None, help="measure each arm's model alone")
    add("--seeds", type=int, metavar="N", help="tries of each arm at each target (default: 1)")
    add("--parallel", type=int, metavar="N", help="cells at a time")
    add("--domain", metavar="TEXT", help="what kind of targets these are")
    add("--api-tier", metavar="TEXT", help="your plan at the provider")
    add("--dry-run", action="store_true", help="show the cells, and the most that they can cost")
    add_job_flags(parser)
    add_unsafe_flag(parser)
    add_setting_flags(parser, *PROVER_GROUPS, Group.SANDBOX)


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    request = _request(flags)
    if flags.dry_run:
        plan, _ = request.plan(printer.complain, earlier := request.earlier(flags.out))
        _dry_run(plan, earlier, request.arms.config.settings.calls, flags.json)
        return 2 if printer.complained else 0
    return printer.follow(SweepJob.create(request, printer.complain, out=flags.out), SweepView)


SUMMARY = "Compare models or settings on the same targets."
EXAMPLES = """\
proofhive sweep Problems/ --arm none --arm openai:ID --seeds 3 --dry-run
proofhive sweep spec.toml --out results"""
COMMAND = Command(Topic.MODELS, SUMMARY, EXAMPLES, add_flags, run, SweepView)
