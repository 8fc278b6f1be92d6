"""A sweep as it was asked for, and the plan that follows from it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from messages.base import ProofhiveError
from messages.sweeps import Plan, SetAside, SweepTarget
from messages.targets import Target
from proofhive.settings.layers import read_layers
from proofhive.settings.options import RowOptions
from proofhive.sweeps import targets
from proofhive.sweeps.arms import ArmSettings, arm_settings
from proofhive.sweeps.spec import Spec, parse_spec, read_spec
from proofhive.targets.data_files import confine
from proofhive.targets.files import source_files
from proofhive.targets.lean import TargetFinder
from proofhive.targets.selection import Complain, Selection

MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class SweepRequest:
    spec: Spec
    arms: ArmSettings
    unsafe: bool
    """Whether the analysts' code runs with no sandbox."""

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
        arms = arm_settings(parsed, layers, is_users=is_users, keys_needed=keys_needed)
        return cls(parsed, arms, unsafe)

    def selection(self) -> Selection:
        spec = self.spec
        return Selection.of((spec.questions,) if spec.questions else spec.targets, spec)

    def plan(self, complain: Complain) -> tuple[Plan, list[Target]]:
        """With the Lean files that its targets are in."""
        spec = self.spec
        found: list[SweepTarget | SetAside]
        sources: list[Target] = []
        if spec.questions:
            found = list(targets.questions(Path(spec.questions), complain))
        else:
            finder = TargetFinder(self.selection(), self.arms.config.settings.backend, complain)
            sources = list(finder.targets(source_files(spec.targets, complain)))
            found = list(targets.holes(sources, self.arms.config.settings, complain))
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
        return plan, sources
