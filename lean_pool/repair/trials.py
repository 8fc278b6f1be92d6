"""Runs the versions of one broken proof, each once, and within the request's time."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lean_pool.repair import edits
from lean_pool.repair.progress import Progress, progress
from lean_pool.steps.runs import Run
from lean_pool.steps.stepper import Stepper
from lean_pool.text.lexer import may_cite, words

# In thousands. An edit may take this many more than some multiple of what the steps took.
SPARE_HEARTBEATS, HEARTBEAT_FACTOR = 5000, 3
# For the edits of one failure. Once one has got further, a better one is sought for less long.
EDIT_BEATS, PATIENCE_BEATS = 50_000, 8000
# What a try costs beyond Lean's own work.
TRY_BEATS = 60
# The steps that work are not charged to a request, for up to this many times its own seconds.
UNCHARGED = 3

Found = defaultdict[Progress, list[Run]]


def _limit(heartbeats: int) -> int:
    return SPARE_HEARTBEATS + HEARTBEAT_FACTOR * heartbeats


class Trials:
    def __init__(self, stepper: Stepper, *, is_recursive: bool) -> None:
        self._is_recursive = is_recursive
        self._stepper, self._screen = stepper, stepper.screen
        self._tried: set[str] = set()
        self._uncharged_s = UNCHARGED * self._screen.request.seconds

    @contextlib.contextmanager
    def uncharged(self) -> Iterator[None]:
        began, seconds = time.monotonic(), max(self._uncharged_s, self._screen.seconds_left)
        with self._screen.overtime(seconds) if self._uncharged_s > 0 else contextlib.nullcontext():
            yield
        self._uncharged_s -= time.monotonic() - began

    def is_new(self, proof: str) -> bool:
        return proof not in self._tried and bool(words(proof))

    def advanced(self, run: Run, proof: str) -> Run:
        """With the file's own limits, up to the next failure of each block."""
        self._tried.add(proof)
        with self.uncharged():
            return self._stepper.edit(run, proof, lambda _: None, goes_on=True)

    def taken(self, run: Run, found: Run) -> Run:
        """A trial stops at its first error, so the steps after that have yet to run."""
        is_cut_short = found.steps and progress(run.failures[0], found) < Progress.BLOCK
        return self.advanced(run, found.proof) if is_cut_short else found

    def each(self, run: Run, proofs: Iterable[str]) -> Iterator[Run]:
        for proof in proofs:
            if self._screen.seconds_left <= 0:
                return
            # The nearest name to one that is gone may be the theorem's own.
            is_circular = not self._is_recursive and may_cite(proof, self._screen.hole.declaration)
            if self.is_new(proof) and not is_circular:
                self._tried.add(proof)
                yield self._stepper.edit(run, proof, _limit if run.steps else lambda _: None)

    def _spent(self) -> int:
        return self._screen.heartbeats + TRY_BEATS * self._stepper.tries

    def best(self, run: Run, proofs: Iterable[str], found: Found) -> Run | None:
        """The first that mends the failing block, or else the first that fails furthest on.

        Each is added to `found` as soon as it has run.
        """
        old, patience = run.failures[0], self._spent() + EDIT_BEATS
        for trial in self.each(run, proofs):
            made = progress(old, trial)
            # What follows the failure has never run, so the limit did not allow for it.
            is_slow = made in (Progress.STEP, Progress.FURTHER) and not found[Progress.FURTHER]
            is_slow |= made is Progress.NONE and edits.is_idle(old) and not any(found.values())
            if is_slow and trial.failures[0].error.tag == "timeout":
                trial = self.advanced(run, trial.proof)
                made = progress(old, trial)
            if made is Progress.BLOCK:
                return trial
            found[made].append(trial)
            if made is Progress.FURTHER:
                patience = min(
                    patience, self._spent() + (0 if edits.is_idle(old) else PATIENCE_BEATS)
                )
            if self._spent() >= patience:
                break
        return min(
            found[Progress.FURTHER], key=lambda each: each.failures[0].distance, default=None
        )
