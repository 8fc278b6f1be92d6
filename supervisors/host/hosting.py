"""What the host needs in order to run a team."""

from collections.abc import Callable
from dataclasses import dataclass

from actors.llm.templates import Templates
from messages.sweeps import Plan
from supervisors.host.actors import ActorSpec
from supervisors.host.job import HostJob, Work
from supervisors.host.sweep import Cells
from supervisors.teams import module_of


@dataclass(frozen=True, kw_only=True)
class Hosting(ActorSpec):
    work: Work
    """Starts the runs of one of its jobs, and waits for them."""
    templates: Templates | None = None
    cells: Callable[[HostJob, Plan], Cells] | None = None
    """For a team that can be swept."""


def hosting_of(team: str) -> Hosting:
    hosting: Hosting = module_of(team, "hosting").HOSTING
    return hosting
