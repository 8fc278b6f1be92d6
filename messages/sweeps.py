"""A sweep's plan, and what came of each of its cells. Both are logged."""

import random
from collections.abc import Iterator
from typing import Literal

from pydantic import JsonValue

from messages.base import Message
from messages.chat import Usage
from messages.kernel import Confinement, Input
from messages.lean import Hole
from messages.results import Author
from messages.settings import Settings

SEARCH = "(search)"
"""Stands for the arm in the pass of the search that all arms share."""
MISSING = ("crashed", "provider_outage", "not_run")


class Arm(Message):
    name: str
    settings: Settings
    searches: bool = True
    """Its own search goes further than the shared one, if there is one."""
    index: int | None = None
    """In the names of its runs. It is its place in the plan, unless the sweep has grown."""

    @property
    def provider(self) -> str:
        return self.settings.main_model.provider if self.settings.main_model else "none"


class SweepTarget(Message):
    """One target: a hole, or a question."""

    id: str
    """By declaration and goal, so that it outlives an edit that moves lines."""
    name: str
    goal: str
    snapshot: str
    source: int = 0
    """The line of the job's targets.jsonl, from 0."""
    number: int = 0
    hole: Hole | None = None
    sorries: int = 1
    """In the whole file."""
    inputs: tuple[Input, ...] = ()
    expected: JsonValue = None
    tolerance: float | None = None
    problem: str = ""
    """The name of its row, its declaration or its question."""
    index: int | None = None
    """As an arm's."""


class SetAside(Message):
    target: str
    reason: str


class Plan(Message):
    kind: Literal["plan"] = "plan"
    arms: tuple[Arm, ...]
    """The first is the baseline."""
    aims: tuple[SweepTarget, ...]
    seeds: tuple[int, ...]
    aside: tuple[SetAside, ...] = ()
    search: Settings | None = None
    domain: str = ""
    api_tier: str = ""
    parallel: int | None = None
    confinement: Confinement | None = None

    def arm_index(self, place: int) -> int:
        return place if (index := self.arms[place].index) is None else index

    def target_index(self, place: int) -> int:
        return place if (index := self.aims[place].index) is None else index

    def run(self, arm: int, target: int, seed: int) -> str:
        """The name of a cell's run, which stays as the sweep grows."""
        return f"{self.arm_index(arm)}.{self.target_index(target)}.{seed}"

    def search_run(self, target: int) -> str:
        return f"search.{self.target_index(target)}"

    def order(self) -> Iterator[tuple[int, int, int]]:
        """Arm, target and seed. All arms meet a target together, so load falls on them alike."""
        for seed in self.seeds:
            shuffle = random.Random(seed).sample
            for target in shuffle(range(len(self.aims)), len(self.aims)):
                for arm in shuffle(range(len(self.arms)), len(self.arms)):
                    yield arm, target, seed


class SweepCell(Message):
    kind: Literal["cell"] = "cell"
    arm: str
    target: str
    seed: int
    outcome: str
    """A status, or one of MISSING."""
    reason: str = ""
    proof: str | None = None
    """Or the answer to a question."""
    run: str = ""
    snapshot: str = ""
    """The hash of what it worked on, taken when it ended."""
    original_sorry: int | None = None
    elapsed_s: float = 0.0
    iterations: int = 0
    accepted: int = 0
    """The attempts and steps that Lean took without an error."""
    goals_left: int | None = None
    """Those that its best sketch leaves."""
    proved_by: Author | None = None
    usage: Usage = Usage()

    @property
    def key(self) -> tuple[str, str, int]:
        return self.arm, self.target, self.seed

    @property
    def is_missing(self) -> bool:
        return self.outcome in MISSING

    @property
    def settles(self) -> bool:
        """Whether the shared search left the arms nothing to do."""
        return self.arm == SEARCH and self.outcome in ("solved", "sorry_decreased", "disproved")
