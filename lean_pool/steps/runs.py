"""What Lean makes of a proof, step by step, and which steps an edit makes it run again. Pure."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from lean_pool.backend.goals import Goal
from lean_pool.backend.traces import StepError, StepRun, Trace
from lean_pool.text.blocks import Block, Span, blocks, links, steps_around
from lean_pool.text.commands import column_of
from lean_pool.text.lexer import count_tokens, tokens

Place = tuple[Block, int]
"""Before one of a block's steps, or after its last."""


def places(proof: str) -> list[Place]:
    """Before each step, in the order of the text."""
    found = ((block, index) for block in blocks(proof) for index in range(len(block)))
    return sorted(found, key=lambda place: place[0][place[1]].start)


@dataclass(frozen=True)
class Failure:
    """An error, and where it is in its proof."""

    proof: str
    error: StepError

    @cached_property
    def places(self) -> list[Place]:
        """The failing step and those around it. A block that leaves goals fails after its last."""
        found, offset = blocks(self.proof), self.error.offset
        around = steps_around(found, offset)
        for at, (block, _) in enumerate(around if self.error.leaves_goals else ()):
            if block[0].start == offset:
                return [(block, len(block)), *around[at + 1 :]]
        return around or [(found[0], max(0, sum(step.start <= offset for step in found[0]) - 1))]

    @property
    def step(self) -> Span | None:
        block, index = self.places[0]
        return block[index] if index < len(block) else None

    @cached_property
    def link(self) -> Span | None:
        """The failing operand of the step's `<;>`s, or else the whole step."""
        found = links(self.proof, self.step) if self.step else []
        return next((each for each in found[::-1] if each.start <= self.error.offset), self.step)

    def tokens_after(self, offset: int) -> int:
        return count_tokens(self.proof[offset:])

    @cached_property
    def distance(self) -> int:
        """In tokens from the end of the proof, which an edit before it does not change."""
        return self.tokens_after(self.error.offset if self.step else self.places[0][0][-1].stop)

    @property
    def order(self) -> tuple[int, bool, int]:
        """In which Lean meets failures. Of the blocks that end together, the innermost is first."""
        return -self.distance, bool(self.step), -len(self.places)


class Stretch(NamedTuple):
    """The steps from one of a block's to its end, before and after an edit, and their goal."""

    goal: Goal
    old: Span
    new: Span
    heartbeats: int
    """What the old ones took."""


@dataclass(frozen=True)
class Run:
    proof: str
    steps: Mapping[Span, StepRun] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    rests_on: frozenset[str] = frozenset()
    is_whole: bool = False
    """It ran from its start to its end in one go, rather than being pieced together."""
    knows_unused: bool = False
    """Then too, its `have`s were looked for in the finished proof."""

    @cached_property
    def _starting(self) -> dict[int, StepRun]:
        """A chain starts where its first link does."""
        return {span.start: self.steps[span] for span in sorted(self.steps)}

    def goal_at(self, block: Block, index: int) -> Goal | None:
        step = self._starting.get(block[min(index, len(block) - 1)].start)
        return (step.before if index < len(block) else step.after) if step else None

    def cost(self, block: Block, index: int = 0) -> int:
        """The heartbeats of a block's steps from this one on."""
        found = (self._starting.get(step.start) for step in block[index:])
        return sum(step.heartbeats for step in found if step)

    @property
    def heartbeats(self) -> int:
        return self.cost(blocks(self.proof)[0])

    def is_idle(self, part: Span) -> bool:
        """Whether a step or a link did nothing, or never ran, or gave a fact that is not used."""
        if step := self.steps.get(part):
            return step.unused or not step.acted
        return not any(
            step.acted for at, step in self.steps.items() if part.start <= at.start < part.stop
        )

    def stretches(self, edited: str) -> Iterator[Stretch]:
        """Those that hold all of an edit, and whose goal is known, the shortest first."""
        old_blocks = {block[0].start: block for block in blocks(self.proof)}
        same = len(os.path.commonprefix([self.proof, edited]))  # noqa: RUF071 - it is no path
        for new in reversed(blocks(edited)):
            old = old_blocks.get(new[0].start) if new[0].start <= same else None
            if not old or _rest(self.proof, old) != _rest(edited, new):
                continue
            kept = sum(a == b and a.stop <= same for a, b in zip(old, new[:-1], strict=False))
            margin = column_of(edited, new[0].start)
            for index in range(kept, -1, -1):
                span = Span(new[index].start, new[-1].stop)
                is_aligned = column_of(edited, span.start) == margin or "\n" not in span.of(edited)
                if is_aligned and (goal := self.goal_at(old, index)):
                    start = old[index].start if index < len(old) else old[-1].stop
                    yield Stretch(goal, Span(start, old[-1].stop), span, self.cost(old, index))

    def after(self, edited: str, stretch: Stretch, trace: Trace) -> "Run":
        """`trace` is that of the stretch's new steps, with offsets in the edited proof."""
        old, new, shift = stretch.old, stretch.new, len(edited) - len(self.proof)
        own = next(b for b in reversed(blocks(edited)) if new.start in (s.start for s in b))
        gain = Run(edited, trace.steps).cost(own) - stretch.heartbeats
        steps = dict(trace.steps)
        for span, step in self.steps.items():
            if span.stop <= old.start:
                steps[span] = step
            elif span.start >= old.stop:
                steps[Span(span.start + shift, span.stop + shift)] = step
            elif span.start < old.start:
                stop = new.stop if span.stop == old.stop else span.stop + shift
                steps[Span(span.start, stop)] = replace(step, heartbeats=step.heartbeats + gain)
        errors = list(trace.errors)
        for error in (failure.error for failure in self.failures):
            if error.offset > old.stop:
                errors.append(replace(error, offset=error.offset + shift))
            elif error.offset < old.start and not (
                error.leaves_goals and error.offset == own[0].start
            ):
                errors.append(error)
        failures = sorted((Failure(edited, error) for error in errors), key=lambda f: f.order)
        return Run(edited, steps, tuple(failures), self.rests_on.union(trace.rests_on))


def _rest(proof: str, block: Block) -> str:
    """From the first token after a block."""
    rest = proof[block[-1].stop :]
    return next((rest[token.start :] for token in tokens(rest)), "")
