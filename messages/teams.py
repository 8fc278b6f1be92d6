"""Who is in each team."""

from dataclasses import dataclass
from typing import Literal

from messages.settings import ROLES

TeamName = Literal["prover", "analyst", "notebook"]


@dataclass(frozen=True)
class Roster:
    roles: tuple[str, ...]
    model_roles: tuple[str, ...]
    iterations: int


TEAMS: dict[str, Roster] = {
    "prover": Roster(ROLES, ("coordinator", "search", "tactic", "critic"), 20),
    "analyst": Roster(
        ("analyzer", "planner", "coder", "executor", "debugger", "verifier", "router", "finalizer"),
        ("planner", "coder", "verifier", "router", "finalizer"),
        10,
    ),
    "notebook": Roster(("admin", "coder", "reviewer"), ("admin", "coder", "reviewer"), 24),
}
