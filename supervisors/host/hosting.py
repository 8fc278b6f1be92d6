"""What the host needs in order to run a team."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from actors.llm.templates import Templates
from actors.runtime.turn import Agent
from messages.sweeps import Plan
from supervisors.host.job import HostJob, Work
from supervisors.host.pool import Pool
from supervisors.host.sweep import Cells


@dataclass(frozen=True)
class Hosting:
    agent: Agent[Any]
    pool: type[Pool]
    """What checks its work. Teams with the same kind of pool share it."""
    work: Work
    """Starts the runs of one of its jobs, and waits for them."""
    title: str
    """Goes before a role's name in the title of that role's process."""
    templates: Templates | None = None
    cells: Callable[[HostJob, Plan], Cells] | None = None
    """For a team that can be swept."""
