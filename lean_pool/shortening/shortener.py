"""Shortens a right proof: drops what it does not need, and replaces steps by fewer."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from lean_pool.backend.screen import Screen
from lean_pool.shortening import cuts
from lean_pool.shortening.limits import OWN_S, Limits, is_clearly_shorter
from lean_pool.steps.runs import Place, Run, places
from lean_pool.steps.stepper import ScreenFor, Stepper
from lean_pool.text.editing import spliced, wrapped
from lean_pool.text.layout import as_tactics
from lean_pool.text.lexer import count_tokens, words
from messages import pool
from messages.tactics import gist, indent

# Beside the plain tactics that the rules offer. One that the file lacks fails at once.
CLOSERS = ("simp", "simp_all", "norm_num")
# These come after the others, which are quicker, and tell a reader more.
SLOW = ("grind", "aesop", "nlinarith", "tauto")
# In thousands of heartbeats: the most for a closer, and for a proof that is measured at each edit.
CLOSER_BEATS, CHEAP_BEATS = 4000, 3000
# Steps are counted in whole thousands, so the cheapest get this many, and are measured afterwards.
FEWEST_BEATS = 20
# For each token that a search may save. It never gets more than its share of the time left.
SEARCH_BEATS = 1500
SHORT_SEARCH, LONG_SEARCH, BLOCK_SEARCH = 0.15, 0.5, 0.3
# A search seldom does better than a stretch of fewer tokens.
FEWEST_FOR_CLOSER, FEWEST_FOR_SEARCH = 3, 12
# Going back through a block, closers are given up after they have failed at so many steps.
MAX_MISSES = 2
MAX_WARNINGS = 12
LAST_CHECK_S = 30.0

Edits = Callable[[Place], Iterable[str]]


def _tokens(proof: str, place: Place) -> int:
    return count_tokens(cuts.rest_of(place).of(proof))


class Shortener:
    """`_run` is the proof so far, and `_kept` the latest that is known to be within the limits."""

    def __init__(
        self, screen: Screen, request: pool.Shorten, limits: Limits, screen_for: ScreenFor
    ) -> None:
        self._screen, self._request, self._limits = screen, request, limits
        self._stepper = Stepper(screen, request.steering, screen_for)
        with screen.overtime(OWN_S):
            self._first = self._whole(as_tactics(request.long), None)
        self._run = self._kept = self._first
        self._is_careful = False
        """Each edit is held to the limits at once, since one has been found to break them."""
        self._tried: set[object] = set()

    def _whole(self, proof: str, limit: int | None) -> Run:
        return self._stepper.edit(Run(""), proof, lambda _: limit, goes_on=True)

    def run(self) -> pool.Shortened:
        if self._first.failures:
            why = gist(self._first.failures[0].error.message)
            return pool.Shortened(reason=f"its steps do not run by themselves: {why}")
        before = self._limits.before
        for phase in self._phases():
            while self._screen.seconds_left > 0 and count_tokens(self._run.proof) > 1:
                with contextlib.suppress(pool.LeanError):
                    phase()
                with self._screen.overtime(LAST_CHECK_S):
                    if self._keep():
                        break
                self._is_careful, self._tried = True, set()
        after = (
            before if self._kept.proof == self._first.proof else self._limits.size(self._kept.proof)
        )
        if not is_clearly_shorter(before.tokens, after.tokens):
            why = "no clearly shorter proof was found within the limits"
            return pool.Shortened(reason=why, before=before, steps=self._stepper.tries)
        sizes = {"before": before, "after": after}
        return pool.Shortened(proof=self._kept.proof, steps=self._stepper.tries, **sizes)

    def _phases(self) -> Iterator[Callable[[], None]]:
        """What saves the most for the least comes first, since the time may end at any point."""
        drops: list[Callable[[], None]] = [
            self._drop_idle,
            partial(self._backwards, self._closings, gives_up=True),
            partial(self._backwards, lambda place: cuts.fewer_steps(self._run.proof, place)),
            partial(self._backwards, lambda place: cuts.plainer_steps(self._run.proof, place)),
        ]
        yield partial(self._forwards, self._closings, only_first=True)
        yield self._drop_idle
        yield partial(self._forwards, lambda place: cuts.unwrapped(self._run.proof, place))
        yield partial(self._forwards, partial(self._searched, SHORT_SEARCH), only_first=True)
        yield partial(self._forwards, lambda p: () if p[1] else self._closings(p))
        yield from drops
        yield partial(self._forwards, partial(self._searched, LONG_SEARCH), only_first=True)
        yield partial(self._forwards, lambda p: () if p[1] else self._searched(BLOCK_SEARCH, p))
        yield partial(self._forwards, lambda place: cuts.unwrapped(self._run.proof, place))
        yield from drops

    def _trial(self, run: Run, proof: str, most: int | None = None) -> Run | None:
        """If it is right, takes few enough heartbeats, and rests on no more than the first."""
        spare = self._first.heartbeats + self._limits.spare_heartbeats - run.heartbeats

        def limit(replaced: int) -> int:
            return max(FEWEST_BEATS, min(replaced + spare, most or replaced + spare))

        found = self._stepper.edit(run, proof, limit)
        is_right = not found.failures and found.rests_on <= self._first.rests_on
        return found if is_right else None

    def _without_warnings(self, run: Run) -> Run | None:
        for _ in range(MAX_WARNINGS):
            spans = self._limits.new_warnings(run.proof)
            if not spans:
                return run
            own = (span for span in spans if span)
            texts = (text for span in own for text in cuts.without_warning(run.proof, span))
            trials = (self._trial(run, text) for text in texts if text != run.proof and words(text))
            if not (found := next(filter(None, trials), None)):
                break
            run = found
        return None

    def _keep(self) -> bool:
        """Holds the proof so far to the limits. If it breaks one, the last that did not returns."""
        run, self._run = self._run, self._kept
        with contextlib.suppress(pool.LeanError):
            if run is self._kept:
                return True
            found = self._without_warnings(run)
            if found and self._limits.allows(found.proof):
                self._run = self._kept = found
                return True
        return False

    def _improve(self, proofs: Iterable[str]) -> bool:
        """By the first of these that is shorter and right."""
        run, size = self._run, count_tokens(self._run.proof)
        for proof in proofs:
            if self._screen.seconds_left <= 0:
                break
            if proof == run.proof or not 0 < count_tokens(proof) < size:
                continue
            if (trial := self._stepper.trial_key(run, proof)) in self._tried:
                continue
            self._tried.add(trial)
            if found := self._trial(run, proof, CLOSER_BEATS if trial[1].isidentifier() else None):
                self._run = found
                is_measured = self._is_careful or found.heartbeats < CHEAP_BEATS
                if not is_measured or self._keep():
                    return True
                if self._run is not run:
                    self._is_careful, self._tried = True, {trial}
                    return True
        return False

    def _forwards(self, edits: Edits, *, only_first: bool = False) -> None:
        """From the whole proof to the blocks within it. A place is done when no edit helps."""
        at = 0
        while self._screen.seconds_left > 0:
            ahead = (p for p in places(self._run.proof) if p[0][p[1]].start >= at)
            if not (place := next(ahead, None)):
                break
            if not self._improve(edits(place)):
                at = place[0][place[1]].start + 1
                if only_first:
                    break

    def _backwards(self, edits: Edits, *, gives_up: bool = False) -> None:
        """From the last step to the first, since later steps may be all that needs an earlier."""
        at, misses = len(self._run.proof), Counter[int]()
        while self._screen.seconds_left > 0:
            behind = [p for p in places(self._run.proof) if p[0][p[1]].start <= at]
            if not behind:
                break
            block, index = behind[-1]
            is_hopeless = gives_up and misses[block[0].start] > MAX_MISSES
            if is_hopeless or not self._improve(edits((block, index))):
                at = block[index].start - 1
                misses[block[0].start] += 1

    def _drop_idle(self) -> None:
        """A fact that only an unused one used shows at the next run."""
        while self._screen.seconds_left > 0:
            if not self._run.knows_unused:
                found = self._whole(self._run.proof, None)
                if found.failures:
                    break
                is_kept, self._run = self._run is self._kept, found
                self._kept = found if is_kept else self._kept
            if not self._improve([cuts.without_idle(self._run)]):
                break

    def _with_ending(self, place: Place, steps: str) -> str:
        proof, (block, index) = self._run.proof, place
        steps = wrapped(proof, block, steps, self._request.long.column)
        # The last of several cases keeps its bullet.
        is_case = index and all(step.of(proof).startswith("·") for step in block[index - 1 :][:2])
        return spliced(proof, block, index, len(block), indent(steps, "· " if is_case else ""))

    def _closings(self, place: Place) -> Iterator[str]:
        """With one tactic for all of a block's steps from a place on."""
        proof, goal = self._run.proof, self._run.goal_at(*place)
        if not goal or goal.others or _tokens(proof, place) < FEWEST_FOR_CLOSER:
            return
        at = self._stepper.screen_at(self._run, place, self._screen.seconds_left)
        offered = (
            (*self._stepper.closers(at[0]), *CLOSERS) if at and self._request.heartbeats else ()
        )
        tactics = dict.fromkeys((*cuts.endings(proof, place), *offered))
        for tactic in sorted(tactics, key=lambda text: (count_tokens(text), text in SLOW)):
            yield self._with_ending(place, tactic)

    def _searched(self, share: float, place: Place) -> Iterator[str]:
        goal, size = self._run.goal_at(*place), _tokens(self._run.proof, place)
        if not goal or goal.others or size < FEWEST_FOR_SEARCH or not self._request.heartbeats:
            return
        if (search := (self._screen.key(goal), share == SHORT_SEARCH)) in self._tried:
            return
        self._tried.add(search)
        beats = min(SEARCH_BEATS * size, int(share * self._request.heartbeats))
        at = self._stepper.screen_at(self._run, place, share * self._screen.seconds_left, beats)
        if at and (found := self._stepper.search(at[0])):
            yield self._with_ending(place, found)
