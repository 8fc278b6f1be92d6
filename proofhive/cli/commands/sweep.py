"""`proofhive sweep`."""

import argparse
import json
from pathlib import Path

from messages.base import ProofhiveError
from messages.chat import Usage
from messages.notices import Notice
from messages.settings import Calls
from messages.sweeps import Plan, SweepCell
from proofhive.cli.commands.prove import given_options, lasting, selected
from proofhive.cli.follow import Printer, printed
from proofhive.cli.terminal import say
from proofhive.render.results import count, spending
from proofhive.sweeps.arms import line_up, most_per_cell
from proofhive.sweeps.job import SweepJob, make_plan, selection_of
from proofhive.sweeps.spec import ArmSpec, Spec, parse_spec, read_spec

WORK = SweepJob


class Shown:
    def __init__(self, printer: Printer, work: SweepJob) -> None:
        self._printer, self.work = printer, work
        printer.progress.noun = "cell"

    def take(self, notice: Notice) -> None:
        if isinstance(notice, SweepCell):
            text = f"{notice.arm}: {notice.target}, seed {notice.seed}: {notice.outcome}"
            self._printer.progress.step("cell_ended", text, notice.model_dump(exclude={"kind"}))

    def conclude(self) -> bool:
        folder = self.work.folder
        if comparison := self.work.comparison():
            self._printer.show(
                comparison.model_dump_json() if self._printer.json else str(comparison)
            )
            say(f"The cells are in {folder.path}; `proofhive report {folder.id}` makes a page.")
        return True


def _spec(flags: argparse.Namespace) -> tuple[Spec, bool]:
    """The spec, and whether it is the user's own command rather than a file."""
    about = selected(flags, []).model_dump(include={"project", "header", "split"})
    given = about | {
        name: getattr(flags, name) for name in ("seeds", "parallel", "domain", "api_tier")
    }
    given = {name: value for name, value in given.items() if value not in (None, "")}
    if flags.project:
        given["project"] = str(Path(flags.project).absolute())
    if any(path.lower().endswith(".toml") for path in flags.paths):
        if len(flags.paths) > 1:
            raise ProofhiveError("Give one spec, or the paths of targets, but not both.")
        return read_spec(Path(flags.paths[0]), given, flags.arm or ()), False
    arms = [ArmSpec.short(text).options for text in flags.arm or ()]
    subject = {"targets": flags.paths, "questions": flags.questions}
    return parse_spec(given | subject | {"arms": arms}, "The command"), True


def _dry_run(plan: Plan, cap: Calls, printer: Printer) -> None:
    cells = [
        {"arm": plan.arms[arm].name, "target": plan.aims[aim].id, "seed": seed}
        for arm, aim, seed in plan.order()
    ]
    each = len(plan.aims) * len(plan.seeds)
    bounds = {arm.name: most_per_cell(arm) for arm in plan.arms}
    whole = sum([*bounds.values()] * each, Usage())
    costs = [cost for cost in (whole.cost, cap.max_cost) if cost is not None]
    tokens = min(whole.tokens, cap.max_tokens or whole.tokens)
    most = Usage(output_tokens=tokens, cost=min(costs, default=None))
    if printer.json:
        aside = [entry.model_dump() for entry in plan.aside]
        limits = {"max_tokens": most.tokens, "max_cost_usd": most.cost}
        return printer.show(json.dumps({"cells": cells, "aside": aside} | limits))
    lines = ["{arm}: {target}, seed {seed}".format_map(cell) for cell in cells]
    lines += [f"Set aside: {entry.target} ({entry.reason})." for entry in plan.aside]
    lines += [f"A cell of {arm} uses at most {spending(bound)}." for arm, bound in bounds.items()]
    sizes = (
        count(len(plan.arms), "arm"),
        count(len(plan.aims), "target"),
        count(len(plan.seeds), "seed"),
    )
    lines.append(f"{count(len(cells), 'cell')} ({' × '.join(sizes)}): at most {spending(most)}.")
    return printer.show("\n".join(lines))


def run(flags: argparse.Namespace) -> int:
    def job(printer: Printer) -> int:
        (spec, is_users), options = _spec(flags), given_options(flags)
        trust, unsafe = flags.trust_base_url, flags.unsafe_no_sandbox
        lineup = line_up(
            spec, options, trust=trust, is_users=is_users, keys_needed=not flags.dry_run
        )
        if flags.dry_run:
            plan, _ = make_plan(spec, lineup, printer.complain, unsafe=True)
            _dry_run(plan, lineup.config.settings.calls, printer)
            return 2 if printer.complained else 0
        work = SweepJob.begin(
            selection_of(spec), options, lineup.config, out=lasting(flags.out), team=lineup.team,
            is_sweep=True,
        )  # fmt: skip
        return printer.follow(
            Shown(printer, work),
            lambda: work.prepare(spec, lineup, printer.complain, unsafe=unsafe),
        )

    return printed(flags, job)
