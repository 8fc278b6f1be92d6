"""The registry of teams. docs/adding-a-team.md shows how to add one.

A team called NAME has `SPEC` in supervisors/NAME/team.py, and `HOSTING` in hosting.py beside it.
Each is imported on first use, since a command needs one team and must start quickly.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from messages.base import ProofhiveError
from supervisors.team import Team

NAMES = (
    "prover",
    "analyst",
    "notebook",
)


@dataclass(frozen=True)
class TeamSpec:
    """What both the host and its clients know of a team."""

    team: Team[Any]
    command: str
    """The one that starts its jobs, in proofhive/cli/commands."""
    roles: tuple[str, ...]
    model_roles: tuple[str, ...] = ()
    """The roles that can ask a model."""
    needs_model: bool = True
    """Whether each of those must have one."""
    optional_roles: tuple[str, ...] = ()
    """Those that have one only if the user names it for them."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Its own, for settings where the usual one does not suit it."""
    can_resume_from_elsewhere: bool = False
    """A job from another machine could name any file or program, unless the team checks them."""


def module_of(name: str, module: str) -> Any:
    if name not in NAMES:
        raise ProofhiveError(f"There is no {name!r} team here; that needs a newer proofhive.")
    return import_module(f"supervisors.{name}.{module}")


def spec_of(name: str) -> TeamSpec:
    spec: TeamSpec = module_of(name, "team").SPEC
    return spec
