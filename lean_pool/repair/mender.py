"""Mends a broken proof from its first failure to its last, keeping all that still works."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lean_pool.backend.screen import Screen
from lean_pool.repair import declarations, edits, uses
from lean_pool.repair.candidates import Candidates
from lean_pool.repair.progress import Progress, progress
from lean_pool.repair.searches import Searches
from lean_pool.repair.trials import Found, Trials
from lean_pool.steps.runs import Failure, Run
from lean_pool.steps.stepper import ScreenFor, Stepper
from lean_pool.text.layout import as_tactics
from lean_pool.text.lexer import may_cite, words
from messages import pool
from messages.lean import Fix

MAX_FAILURES = 60
# So many of the edits that get only part of the way are followed by a second.
SECOND_USES, SECOND_STEPS = 4, 2


def _fix(failure: Failure, edited: Run) -> Fix | None:
    return uses.fix_between(failure.proof, edited.proof, failure.link or failure.places[0][0][-1])


def _keeps_tactic(failure: Failure, edited: Run) -> bool:
    """It changes a lemma or its arguments. Another tactic would more likely leave another goal."""
    fix = _fix(failure, edited)
    return bool(fix and failure.link and fix.old != words(failure.link.of(failure.proof))[0])


def _small(candidates: Candidates, found: Found) -> Iterator[str]:
    """A name that exists, but does not fit as the old one did, is then used in other ways."""
    yield from candidates.small()
    for each in found[Progress.READ][:SECOND_USES]:
        yield from candidates.other_uses(each.failures[0])


class Mender:
    def __init__(self, screen: Screen, request: pool.Mend, screen_for: ScreenFor) -> None:
        self._screen, self._request = screen, request
        self._stepper = Stepper(screen, request.steering, screen_for)
        name, broken = screen.hole.declaration, request.broken
        is_recursive = may_cite(broken.text, name) or any(x.new == name for x in broken.changes)
        self._trials = Trials(self._stepper, is_recursive=is_recursive)
        self._searches = Searches(self._stepper, self._trials, request)
        deprecated = (Fix(old=old, new=new) for old, new in broken.deprecated)
        self._known = [*deprecated, *broken.changes, *request.fixes]
        self._learnt: list[Fix] = []
        self._passed_over: list[tuple[Run, Run]] = []
        """The other edits that got past the last failure, each with the run that it edits."""

    def run(self) -> pool.Mended:
        written = edits.with_gaps(as_tactics(self._request.broken))
        run = self._mended(self._trials.advanced(Run(""), self._request.proof or written))
        proof = run.proof if run.is_whole and not run.failures else None
        # Only a back end that watches the steps can measure the declaration.
        if proof and run.steps and (proof == written or declarations.has_attributes(self._screen)):
            with contextlib.suppress(pool.LeanError):
                proof = declarations.declared(self._stepper, self._trials, run)
        return pool.Mended(
            text=proof or run.proof,
            is_whole=bool(proof),
            steps=self._stepper.tries,
            fixes=tuple(self._learnt) if proof else (),
        )

    def _mended(self, run: Run) -> Run:
        for _ in range(MAX_FAILURES):
            if not run.failures and not run.is_whole:
                run = self._trials.advanced(Run(""), run.proof)
            if not run.failures or self._screen.seconds_left <= 0:
                break
            self._searches.unknown.update(filter(None, [edits.missing_name(run.failures[0])]))
            further = None
            with contextlib.suppress(pool.LeanError):
                further = self._edited(run)
            if not further and self._request.heartbeats:
                further = self._searches.searched(run)
            if not further:
                break
            run = further
        return run

    def _taken(self, run: Run, edited: Run | None) -> Run | None:
        if edited and (fix := _fix(run.failures[0], edited)) and fix not in self._learnt:
            self._learnt.append(fix)
        return edited and self._trials.taken(run, edited)

    def _updated(self, run: Run, proofs: Iterable[str]) -> Run | None:
        """The first that mends the block, or else the first that Lean can read."""
        old, readable = run.failures[0], None
        for found in self._trials.each(run, proofs):
            if progress(old, found) is Progress.BLOCK:
                return found
            new = found.failures[0]
            if new.error.tag != "syntax" or new.distance < old.distance - 1:
                readable = readable or found
        return readable and self._trials.taken(run, readable)

    def _edited(self, run: Run) -> Run | None:
        """By one edit, by one plain tactic at the block's end, or else by two edits."""
        failure, found = run.failures[0], defaultdict[Progress, list[Run]](list)
        block, index = failure.places[0]
        candidates = self._candidates(run)
        # The request before this one has tried the rest on the proof that it handed on.
        if run.proof == self._request.proof:
            return self._taken(run, self._trials.best(run, candidates.known(), found))
        passed_over, self._passed_over = self._passed_over[:SECOND_STEPS], []
        if updated := self._updated(run, candidates.updates()):
            return updated
        if known := self._trials.best(run, candidates.known(), found):
            return self._taken(run, known)
        if not failure.step and (closed := self._searches.closed(run, (block, index))):
            return closed
        best = self._trials.best(run, _small(candidates, found), found)
        is_mended = best and progress(failure, best) is Progress.BLOCK
        # A plain tactic in place of a last line is no larger a change than two edits of it.
        may_go = not is_mended and not (best and "\n" in block[-1].of(run.proof))
        if (
            index + 1 == len(block)
            and may_go
            and (closed := self._searches.closed(run, (block, index)))
        ):
            return closed
        if best:
            self._passed_over = [
                (run, each) for each in found[Progress.FURTHER] if each is not best
            ]
            return self._taken(run, best)
        firsts = sorted(found[Progress.STEP], key=lambda each: not _keeps_tactic(failure, each))
        pairs = [*((run, each) for each in firsts[:SECOND_STEPS]), *passed_over]
        return next(filter(None, itertools.starmap(self._with_second_edit, pairs)), None)

    def _candidates(self, run: Run) -> Candidates:
        return Candidates(self._stepper, run, [*self._learnt, *self._known])

    def _with_second_edit(self, run: Run, first: Run) -> Run | None:
        """For an edit that got less far than it should, since a later step may be broken too."""
        taken, found = self._trials.taken(run, first), defaultdict[Progress, list[Run]](list)
        if not taken.failures:
            return taken
        candidates = self._candidates(taken)
        second = self._trials.best(
            taken, itertools.chain(candidates.known(), _small(candidates, found)), found
        )
        is_mended = second and progress(taken.failures[0], second) is Progress.BLOCK
        return (
            self._taken(taken, second)
            if is_mended or _keeps_tactic(run.failures[0], first)
            else None
        )
