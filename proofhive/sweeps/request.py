"""A sweep as it was asked for, and the plan that follows from it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from lean_pool.project.sandbox import Sandbox
from messages.base import ProofhiveError
from messages.sweeps import Plan, SetAside, SweepTarget
from messages.targets import Target
from proofhive.jobs.folder import RECORD, JobFolder
from proofhive.settings.layers import read_layers
from proofhive.settings.options import RowOptions
from proofhive.sweeps import targets
from proofhive.sweeps.arms import ArmSettings, arm_settings
from proofhive.sweeps.growth import grown
from proofhive.sweeps.spec import Spec, parse_spec, read_spec
from proofhive.targets.data_files import confine
from proofhive.targets.files import source_files
from proofhive.targets.lean import TargetFinder
from proofhive.targets.selection import Complain, Selection
from supervisors.eventlog import read_notes

MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class SweepRequest:
    spec: Spec
    arms: ArmSettings
    unsafe: bool
    """Whether the analysts' code, and an evaluation's replies, run with no sandbox."""

    @classmethod
    def read(
        cls,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        options: Mapping[str, Any],
        overrides: Mapping[str, Any] | None = None,
        *,
        name: str = "The spec",
        unsafe: bool = False,
        keys_needed: bool = True,
    ) -> Self:
        """`spec` is a file, or the user's own values, which `name` stands for in errors."""
        layers = read_layers(options)
        about_rows = (*RowOptions.model_fields, "attempts")
        changes = {key: value for key, value in layers[0].options.items() if key in about_rows}
        changes |= overrides or {}
        if changes.get("project"):
            changes["project"] = str(Path(changes["project"]).absolute())
        if isinstance(spec, Mapping):
            parsed = parse_spec({**spec, **changes}, name)
        else:
            parsed = read_spec(Path(spec), changes)
        is_users = isinstance(spec, Mapping)
        arms = arm_settings(
            parsed, layers, is_users=is_users, keys_needed=keys_needed, unsafe=unsafe
        )
        return cls(parsed, arms, unsafe)

    def selection(self) -> Selection:
        spec = self.spec
        return Selection.of((spec.questions,) if spec.questions else spec.targets, spec)

    def plan(self, complain: Complain, folder: JobFolder | None) -> tuple[Plan, list[Target]]:
        """With the Lean files that its targets are in. It goes on from the sweep in `folder`."""
        spec = self.spec
        found: list[SweepTarget | SetAside]
        sources: list[Target] = []
        if spec.questions:
            found = list(targets.questions(Path(spec.questions), complain))
        else:
            finder = TargetFinder(self.selection(), self.arms.config.settings.backend, complain)
            sources = list(finder.targets(source_files(spec.targets, complain)))
            if evaluates := any(arm.evaluate for arm in spec.arms):
                Sandbox.required(unsafe=self.unsafe)
                for file in (source.file for source in sources if not source.row):
                    raise ProofhiveError(f"{file} is no data set, which an evaluation needs.")
            settings = self.arms.config.settings
            found = list(targets.holes(sources, settings, complain, whole_rows=evaluates))
        plan = Plan(
            arms=self.arms.arms,
            aims=tuple(each for each in found if isinstance(each, SweepTarget)),
            aside=tuple(each for each in found if isinstance(each, SetAside)),
            search=self.arms.search,
            confinement=confine(unsafe=self.unsafe) if spec.questions else None,
            **spec.model_dump(include={"seeds", "domain", "api_tier", "parallel"}),
        )
        if not plan.aims:
            why = "".join(f" {each.target} is set aside: {each.reason}." for each in plan.aside[:5])
            raise ProofhiveError(f"The sweep has no target.{why}")
        if len(plan.aims) * len(plan.arms) * len(plan.seeds) > MAX_CELLS:
            raise ProofhiveError(f"The sweep is over the limit of {MAX_CELLS:,} cells; split it.")
        if not (folder and folder.log.exists()):
            return plan, sources
        stored = list(folder.targets()) if folder.has_lean_targets else []
        return grown(list(read_notes(folder.log, Plan)), stored, plan, sources)

    def earlier(self, out: str | None) -> JobFolder | None:
        """The folder, if it holds a sweep of the same team."""
        if not (out and Path(out, RECORD).is_file()):
            return None
        record = (folder := JobFolder.find(out)).record()
        return folder if record.is_sweep and record.team == self.arms.config.team else None
