"""What the files of one job have in common."""

import asyncio
from dataclasses import dataclass, field

from lean_pool.text.header import is_module
from messages.lean import UNNAMED, Position
from messages.notices import FileSettled
from messages.results import Result
from supervisors.host.job import HostJob


@dataclass
class Batch:
    job: HostJob
    runs: asyncio.Semaphore
    digests: dict[str, str]
    """By the number of a target that has runs in the log, what those call it."""
    reported: int = 0
    known: dict[str, tuple[Result, ...]] = field(default_factory=dict)
    unsettled: dict[str, asyncio.Event] = field(default_factory=dict)
    finished: set[str] = field(default_factory=set)
    in_part: set[str] = field(default_factory=set)
    """The modules of which only some lines are targets."""
    texts: dict[str, str] = field(default_factory=dict)
    """Those of the `module` files that have got a proof."""
    earlier: dict[int, dict[Position, str]] = field(default_factory=dict)
    """By target, the proofs that it had when the job was last stopped."""
    flaws: dict[str, asyncio.Future[str | None]] = field(default_factory=dict)
    """In an evaluation: by a row's digest, why it cannot be used."""

    def learn(self, settled: FileSettled, text: str | None = None) -> None:
        """`text` has the proofs in, and a stub for each one that is still broken."""
        if settled.module != UNNAMED:
            self.known[settled.module] = settled.results
            if not settled.is_unfinished:
                self.finished.add(settled.module)
            if settled.patched and is_module(settled.patched):
                self.texts[settled.module] = text or settled.patched
