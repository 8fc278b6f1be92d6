"""Runs a proof once, and then each edit of it from the first step that the edit changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from lean_pool.backend.goals import Goal
from lean_pool.backend.screen import Screen
from lean_pool.backend.traces import StepError, Trace
from lean_pool.checker.sketches import sketch_steps
from lean_pool.search import explore
from lean_pool.steps.runs import Place, Run, Stretch
from lean_pool.text.blocks import Span, blocks, steps_around
from lean_pool.text.commands import column_of
from lean_pool.text.editing import spliced
from lean_pool.text.lexer import may_cite
from messages import pool

# It fails where it stands, as a broken step does.
GAP = "fail"
MAX_UNPARSED = 12

ScreenFor = Callable[[pool.Request], Screen]


class Stepper:
    """`screen_for` opens a hole of a sketch."""

    def __init__(self, screen: Screen, steering: pool.Steering, screen_for: ScreenFor) -> None:
        self.screen, self._steering, self._screen_for = screen, steering, screen_for
        self.tries = 0

    def _traced(
        self, goal: Goal, proof: str, span: Span, limit: int | None, *, goes_on: bool
    ) -> Trace:
        """With offsets in the proof. A step that does not parse fails, and the others still run."""
        margin, text = " " * column_of(proof, span.start), proof
        shift, unparsed = span.start - len(margin), dict[int, StepError]()
        while True:
            trace = self.screen.trace(goal, margin + span.of(text), limit, goes_on=goes_on)
            errors = [replace(e, offset=max(e.offset + shift, span.start)) for e in trace.errors]
            is_syntax = errors and errors[0].tag == "syntax" and len(unparsed) < MAX_UNPARSED
            around = steps_around(blocks(text), errors[0].offset) if is_syntax else []
            step = around[0][0][around[0][1]] if around else None
            if not step or step.start in unparsed or len(step.of(text)) < len(GAP):
                break
            unparsed[step.start] = errors[0]
            text = step.replaced(text, GAP.ljust(step.stop - step.start))
        steps = {Span(at.start + shift, at.stop + shift): run for at, run in trace.steps.items()}
        errors = [e if e.leaves_goals else unparsed.get(e.offset, e) for e in errors]
        return Trace(errors or list(unparsed.values()), steps, trace.rests_on)

    def _stretch(self, run: Run, proof: str) -> Stretch:
        whole = Span(0, len(run.proof)), Span(blocks(proof)[0][0].start, blocks(proof)[0][-1].stop)
        cost = run.heartbeats if run.steps else 0
        return next(run.stretches(proof), None) or Stretch(self.screen.roots()[0], *whole, cost)

    def edit(
        self, run: Run, proof: str, limit: Callable[[int], int | None], *, goes_on: bool = False
    ) -> Run:
        """`limit` gives the heartbeats for the steps that run again, from what the old ones took.

        Unless it `goes_on`, they stop at their first error, which is not worded. From `Run("")`,
        the whole proof runs.
        """
        self.tries += 1
        stretch = self._stretch(run, proof)
        beats = limit(stretch.heartbeats)
        trace = self._traced(stretch.goal, proof, stretch.new, beats, goes_on=goes_on)
        if stretch.new != Span(blocks(proof)[0][0].start, blocks(proof)[0][-1].stop):
            return run.after(proof, stretch, trace)
        return replace(Run("").after(proof, stretch, trace), is_whole=True, knows_unused=goes_on)

    def trial_key(self, run: Run, proof: str) -> tuple[int, str]:
        """Equal for edits that would run the same steps at the same goal."""
        stretch = self._stretch(run, proof)
        stretch.goal.key = stretch.goal.key or self.screen.key(stretch.goal)
        return stretch.goal.key, stretch.new.of(proof)

    def screen_at(
        self, run: Run, place: Place, seconds: float, heartbeats: int = 0, **hints: pool.Hints
    ) -> tuple[Screen, bool] | None:
        """One for a search of the first goal at a place, and whether other goals are open there."""
        screen, (block, index) = self.screen, place
        request = pool.Explore(
            **screen.request.model_dump(include={"job", "place", "stage", "policy", "memory_mb"}),
            seconds=min(screen.seconds_left, seconds),
            heartbeats=heartbeats,
            steering=self._steering.model_copy(update=hints),
            may_recurse=may_cite(run.proof, screen.hole.declaration),
        )
        if goal := run.goal_at(block, index):
            return screen.at(goal, request), bool(goal.others)
        sketch = spliced(run.proof, block, index, len(block), "sorry\nall_goals sorry")
        steps = sketch_steps(screen, sketch)
        if not steps or not steps[0].hole.goals or steps[0].hole.obstacle:
            return None
        inner = self._screen_for(request.model_copy(update={"place": steps[0].place}))
        return inner, inner.hole.crowded

    def closers(self, inner: Screen) -> Iterator[str]:
        """The plain tactics that suit its goal."""
        rules = explore.rulebook(inner, self._steering, is_before_search=True)
        return (tactic.text for tactic in explore.closers(rules, inner.facts(inner.roots()[0])))

    def closer(self, inner: Screen) -> str | None:
        """The first of them that closes it, and cites no open hole."""
        tactics = list(self.closers(inner))
        verdicts = inner.verdicts(tactics, pool.CLOSER_BEATS, first=True, detailed=False)
        self.tries += len(verdicts)
        return next((verdict.candidate for verdict in verdicts if verdict.is_complete), None)

    def search(self, inner: Screen) -> str | None:
        assert isinstance(inner.request, pool.Explore)
        found = explore.Explorer(inner, inner.request).run()
        self.tries += found.steps
        return found.proof
