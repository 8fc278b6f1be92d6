"""Has the search prove a part of a broken proof that no edit mends, the smallest part first."""

import contextlib
from functools import partial

from lean_pool.repair import edits
from lean_pool.repair.hints import hints_from
from lean_pool.repair.progress import Progress, progress
from lean_pool.repair.trials import Trials
from lean_pool.steps.runs import Place, Run
from lean_pool.steps.stepper import GAP, Stepper
from lean_pool.text.editing import spliced, wrapped
from messages import pool
from messages.tactics import indent

# The shares of the search's budget for the failing step, each branch around it, and the step again.
STEP_SHARE, BRANCH_SHARE, LAST_SHARE = 0.2, 0.12, 1.0
MAX_BRANCHES = 3


class Searches:
    def __init__(self, stepper: Stepper, trials: Trials, request: pool.Mend) -> None:
        self._stepper, self._trials, self._request = stepper, trials, request
        self._screen = stepper.screen
        self.unknown: set[str] = set()
        """The names in the proof that do not exist."""

    def _with_steps(self, run: Run, place: Place, steps: str, *, is_crowded: bool) -> Run | None:
        """With steps that close the first goal at a place."""
        proof, (block, index) = run.proof, place
        steps = wrapped(proof, block, steps, self._request.broken.column)
        # With other goals open, the steps after it are for those.
        stop = min(index + 1, len(block)) if is_crowded else len(block)
        is_among_bullets = block[max(index - 1, 0)].of(proof).startswith("·")
        is_bullet = index < len(block) and block[index].of(proof).startswith("·")
        if (
            is_bullet
            or (is_among_bullets and index == len(block))
            or (is_crowded and "\n" in steps)
        ):
            steps = indent(steps, "· ")
        edited = spliced(proof, block, index, stop, steps)
        return self._trials.advanced(run, edited) if self._trials.is_new(edited) else None

    def closed(self, run: Run, place: Place) -> Run | None:
        """By one plain tactic. The search may find a longer proof first."""
        if not self._request.tries_closers:
            return None
        if not (at := self._stepper.screen_at(run, place, self._screen.seconds_left)):
            return None
        inner, is_crowded = at
        if is_crowded and place[1] == len(place[0]):
            ends = self._trials.each(run, edits.chain_ends(run.failures[0]))
            if found := next(
                (each for each in ends if progress(run.failures[0], each) is Progress.BLOCK), None
            ):
                return found
        closer = self._stepper.closer(inner)
        return self._with_steps(run, place, closer, is_crowded=is_crowded) if closer else None

    def _search(self, run: Run, place: Place, share: float) -> Run | None:
        seconds, beats = share * self._request.seconds, int(share * self._request.heartbeats)
        hints = hints_from(run.proof, *place, self.unknown)
        if not (at := self._stepper.screen_at(run, place, seconds, beats, hints=hints)):
            return None
        found = self._stepper.search(at[0])
        return self._with_steps(run, place, found, is_crowded=at[1]) if found else None

    def _search_for_term(self, run: Run, share: float) -> Run | None:
        """The failing step stays, and one of its arguments gets a new proof."""
        for proof in edits.with_gap_for_term(run.failures[0]):
            gapped = self._trials.advanced(run, proof) if self._trials.is_new(proof) else run
            gap = gapped.failures[0] if gapped.failures else None
            if (
                gap
                and gap.step
                and gap.step.of(proof) == GAP
                and len(gapped.failures) <= len(run.failures)
            ):
                place = gap.places[0]
                return self.closed(gapped, place) or self._search(gapped, place, share)
        return None

    def _without_fact(self, run: Run) -> Run | None:
        old = run.failures[0]
        for proof in edits.dropped_facts(old):
            found = self._trials.advanced(run, proof) if self._trials.is_new(proof) else run
            if len(found.failures) < len(run.failures):
                return found
        return None

    def searched(self, run: Run) -> Run | None:
        here, *around = run.failures[0].places
        branches = [(here[0], max(here[1] - 1, 0)), (here[0], 0)]
        branches += [(outer, at) for outer, step in around for at in (step, 0)]
        # A new proof of the whole is left to the methods for any hole.
        branches = [b for b in dict.fromkeys(branches) if b != here and b[0][b[1]].start]
        plan = [
            partial(self._search_for_term, run, BRANCH_SHARE),
            partial(self._search, run, here, STEP_SHARE),
            *(partial(self.closed, run, branch) for branch in branches),
            partial(self._without_fact, run),
            *(partial(self._search, run, b, BRANCH_SHARE) for b in branches[:MAX_BRANCHES]),
            partial(self._search, run, here, LAST_SHARE),
        ]
        for way in plan:
            with contextlib.suppress(pool.LeanError):
                if self._screen.seconds_left > 0 and (found := way()):
                    return found
        return None
