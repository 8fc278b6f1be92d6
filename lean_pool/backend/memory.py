"""What a back end keeps of a file between requests."""

from dataclasses import dataclass, field
from typing import Any

from lean_pool.backend.goals import Outcome
from lean_pool.text.patcher import patch
from messages.lean import Source, Verdict
from messages.pool import Survey

MAX_REMEMBERED_HOLES = 32

Failures = dict[tuple[int, str, int], Outcome]
"""By goal key, tactic and limit."""


@dataclass
class Memory:
    """What one search of a hole leaves for the next."""

    failures: Failures = field(default_factory=dict)
    verdicts: dict[tuple[str, str], Verdict] = field(default_factory=dict)
    """By job and candidate, those that describing the hole has found, until they are asked for."""
    answers: dict[tuple[int, object], tuple[Any, int]] = field(default_factory=dict)
    """By goal key and question, with the heartbeats that it took."""


@dataclass(frozen=True)
class OpenFile:
    key: str
    source: Source
    survey: Survey
    _memories: dict[int, Memory] = field(default_factory=dict)

    def memory(self, hole: int) -> Memory:
        """It is kept for the holes that were searched last."""
        self._memories[hole] = self._memories.pop(hole, Memory())
        if len(self._memories) > MAX_REMEMBERED_HOLES:
            del self._memories[next(iter(self._memories))]
        return self._memories[hole]

    def with_sketch(self, number: int, sketch: str) -> Source:
        text = patch(self.source.text, [(self.survey.holes[number], sketch)], reflow=False).text
        return self.source.model_copy(update={"text": text})
