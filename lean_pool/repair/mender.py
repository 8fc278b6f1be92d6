"""Mends a broken proof from its first failure to its last, keeping all that still works."""

import contextlib
import itertools
import time
from collections.abc import Iterable, Iterator
from functools import partial

from lean_pool.backend.screen import Screen
from lean_pool.repair import edits, uses
from lean_pool.repair.candidates import Candidates
from lean_pool.repair.hints import hints_from
from lean_pool.repair.stubs import DEPRECATION
from lean_pool.steps.runs import Failure, Place, Run
from lean_pool.steps.stepper import GAP, ScreenFor, Stepper
from lean_pool.text.blocks import links
from lean_pool.text.editing import spliced, wrapped
from lean_pool.text.layout import as_tactics
from lean_pool.text.lexer import count_tokens, words
from lean_pool.text.patcher import as_lean_reads, lines_of, patch
from messages import pool
from messages.lean import Fix
from messages.tactics import indent

MAX_FAILURES = 60
# In thousands. An edit may take this many more than some multiple of what the steps took.
SPARE_HEARTBEATS, HEARTBEAT_FACTOR = 5000, 3
# For the edits of one failure. Once one has got further, a better one is sought for less long.
EDIT_BEATS, PATIENCE_BEATS = 50_000, 8000
# What a try costs beyond Lean's own work.
TRY_BEATS = 60
# So many of the names that exist, but do not fit as the old one did, are tried in other ways.
NEAR_MISSES = 4
# The steps that work are not charged to a request, for up to this many times its own seconds.
UNCHARGED = 3
# The shares of the search's budget for the failing step, each branch around it, and the step again.
STEP_SHARE, BRANCH_SHARE, LAST_SHARE = 0.2, 0.12, 1.0
MAX_BRANCHES = 3


def _limit(heartbeats: int) -> int:
    return SPARE_HEARTBEATS + HEARTBEAT_FACTOR * heartbeats


def _is_textual(failure: Failure) -> bool:
    """It would fail at any goal."""
    return failure.error.tag in ("syntax", "unknown_identifier") or bool(
        edits.missing_name(failure)
    )


def _mends_block(run: Run, old: Failure) -> bool:
    end = old.tokens_after(old.places[0][0][-1].stop)
    if not run.failures:
        return True
    new = run.failures[0]
    return new.distance < end or (new.distance == end and len(new.places) < len(old.places))


def _is_after(new: Failure, old: Failure) -> bool:
    return old.link is not None and new.distance <= old.tokens_after(old.link.stop)


def _is_past(new: Failure, old: Failure) -> bool:
    """Whether an edit has mended the old failure, and not just put it off to the next step."""
    if not old.link:
        return False
    lost = count_tokens(old.proof) - count_tokens(new.proof) - count_tokens(old.link.of(old.proof))
    # Steps that were dropped after the failing one bring the end nearer, and mend nothing.
    distance, is_dropped = new.distance + max(0, lost - 1), lost >= 0
    if _is_textual(old) and _is_textual(new) and not is_dropped:
        return distance < old.distance - 1
    if edits.is_idle(old) or (_is_textual(old) and not is_dropped):
        return distance <= old.tokens_after(old.link.stop)
    block, index = old.places[0]
    parts = (link for step in block[index:] for link in links(old.proof, step))
    following = next((link for link in parts if link.start > old.link.start), None)
    return following is not None and distance <= old.tokens_after(following.stop)


class Mender:
    def __init__(self, screen: Screen, request: pool.Mend, screen_for: ScreenFor) -> None:
        self._screen, self._request = screen, request
        self._stepper = Stepper(screen, request.steering, screen_for)
        broken = request.broken
        deprecated = (Fix(old=old, new=new) for old, new in broken.deprecated)
        self._known = [*deprecated, *broken.changes, *request.fixes]
        self._learnt: list[Fix] = []
        self._tried: set[str] = set()
        self._unknown: set[str] = set()
        self._uncharged_s = UNCHARGED * request.seconds

    def run(self) -> pool.Mended:
        written = edits.with_gaps(as_tactics(self._request.broken))
        run = self._advanced(Run(""), self._request.proof or written)
        for _ in range(MAX_FAILURES):
            if not run.failures and not run.is_whole:
                run = self._advanced(Run(""), run.proof)
            if not run.failures or self._screen.seconds_left <= 0:
                break
            self._unknown.update(filter(None, [edits.missing_name(run.failures[0])]))
            further = None
            with contextlib.suppress(pool.LeanError):
                further = self._edited(run)
            if not further and self._request.heartbeats:
                further = self._searched(run)
            if not further:
                break
            run = further
        is_whole = run.is_whole and not run.failures
        if is_whole:
            with self._screen.overtime(max(self._uncharged_s, self._request.seconds)):
                declared = self._declared(run.proof, is_changed=run.proof != written)
            is_whole, run = declared is not None, Run(declared or run.proof)
        fixes = tuple(self._learnt) if is_whole else ()
        return pool.Mended(
            text=run.proof, is_whole=is_whole, steps=self._stepper.tries, fixes=fixes
        )

    def _declared(self, proof: str, *, is_changed: bool) -> str | None:
        """Steps that run may yet fail their declaration, as when `to_additive` meets an alias."""
        screen, hole = self._screen, self._screen.hole
        text = as_lean_reads(screen.file.source.text)
        if is_changed and "@[" not in "".join(lines_of(text)[hole.first_line - 1 : hole.line]):
            return proof
        for _ in range(2):
            try:
                found = screen.measure(patch(text, [(hole, proof)], reflow=False).text, lint=False)
            except pool.LeanError:
                return proof
            if not found.errors:
                return proof
            for old, new in DEPRECATION.findall("\n".join(said for _, said in found.warnings)):
                trials = self._trials(Run(""), uses.renamed(proof, old, new))
                proof = next((each.proof for each in trials if not each.failures), proof)
        return None

    def _advanced(self, run: Run, proof: str) -> Run:
        """With the file's own limits, up to the next failure of each block."""
        began, screen = time.monotonic(), self._screen
        self._tried.add(proof)
        is_free = self._uncharged_s > 0
        with screen.overtime(self._uncharged_s) if is_free else contextlib.nullcontext():
            found = self._stepper.edit(run, proof, lambda _: None, goes_on=True)
        self._uncharged_s -= time.monotonic() - began
        return found

    def _taken(self, run: Run, found: Run) -> Run:
        """A trial stops at its first error, so the steps after that have yet to run."""
        is_cut_short = found.steps and found.failures and not _mends_block(found, run.failures[0])
        return self._advanced(run, found.proof) if is_cut_short else found

    def _trials(self, run: Run, proofs: Iterable[str]) -> Iterator[Run]:
        is_measured = bool(run.steps)
        for proof in proofs:
            if self._screen.seconds_left <= 0:
                return
            if proof not in self._tried and proof != run.proof and words(proof):
                self._tried.add(proof)
                yield self._stepper.edit(run, proof, _limit if is_measured else lambda _: None)

    def _spent(self) -> int:
        return self._screen.heartbeats + TRY_BEATS * self._stepper.tries

    def _best(self, run: Run, proofs: Iterable[str], misses: list[Failure]) -> Run | None:
        """The first that mends the failing block, or else the first that fails furthest on."""
        old, best, patience = run.failures[0], None, self._spent() + EDIT_BEATS
        for found in self._trials(run, proofs):
            new = found.failures[0] if found.failures else old
            # The steps after the failure have never run, so the limit did not allow for them.
            if new.error.tag == "timeout" and not best and _is_after(new, old):
                found = self._advanced(run, found.proof)
            if _mends_block(found, old):
                return found
            new = found.failures[0]
            if not _is_past(new, old):
                misses += [] if _is_textual(new) or not _is_textual(old) else [new]
            elif not best or new.distance < best.failures[0].distance:
                best, patience = found, min(patience, self._spent() + PATIENCE_BEATS)
            if self._spent() > patience or (best and edits.is_idle(old)):
                break
        return best

    def _updated(self, run: Run, proofs: Iterable[str]) -> Run | None:
        """The first that mends the block, or else the first that Lean can read."""
        readable = None
        for found in self._trials(run, proofs):
            if _mends_block(found, run.failures[0]):
                return found
            new = found.failures[0]
            if new.error.tag != "syntax" or new.distance < run.failures[0].distance - 1:
                readable = readable or found
        return readable

    def _edited(self, run: Run) -> Run | None:
        failure, misses = run.failures[0], list[Failure]()
        candidates = Candidates(self._stepper, run, [*self._learnt, *self._known])
        # The request before this one has tried the rest on the proof that it handed on.
        if run.proof == self._request.proof:
            found = self._best(run, candidates.known(), misses)
            return found and self._taken(run, found)
        if found := self._updated(run, candidates.updates()):
            return self._taken(run, found)
        found = self._best(run, candidates.known(), misses)
        if not found and not failure.step and (closed := self._closed(run, failure.places[0])):
            return closed

        def second_edits() -> Iterator[str]:
            for miss in misses[:NEAR_MISSES]:
                yield from candidates.other_uses(miss)

        found = found or self._best(
            run, itertools.chain(candidates.small(), second_edits()), misses
        )
        block, index = failure.places[0]
        is_mended = found and _mends_block(found, failure)
        if (
            not is_mended
            and index == len(block) - 1
            and (closed := self._closed(run, (block, index)))
        ):
            return closed
        if found:
            fix = uses.fix_between(run.proof, found.proof, failure.link or block[-1])
            self._learnt += [fix] if fix and fix not in self._learnt else []
        return found and self._taken(run, found)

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
        return None if edited in self._tried else self._advanced(run, edited)

    def _closed(self, run: Run, place: Place) -> Run | None:
        """By one plain tactic. The search may find a longer proof first."""
        if not self._request.tries_closers:
            return None
        if not (at := self._stepper.screen_at(run, place, self._screen.seconds_left)):
            return None
        inner, is_crowded = at
        if is_crowded and place[1] == len(place[0]):
            ends = self._trials(run, edits.chain_ends(run.failures[0]))
            if found := next((each for each in ends if _mends_block(each, run.failures[0])), None):
                return found
        closer = self._stepper.closer(inner)
        return self._with_steps(run, place, closer, is_crowded=is_crowded) if closer else None

    def _search(self, run: Run, place: Place, share: float) -> Run | None:
        seconds, beats = share * self._request.seconds, int(share * self._request.heartbeats)
        hints = hints_from(run.proof, *place, self._unknown)
        if not (at := self._stepper.screen_at(run, place, seconds, beats, hints=hints)):
            return None
        found = self._stepper.search(at[0])
        return self._with_steps(run, place, found, is_crowded=at[1]) if found else None

    def _search_for_term(self, run: Run, share: float) -> Run | None:
        """The failing step stays, and one of its arguments gets a new proof."""
        for proof in edits.with_gap_for_term(run.failures[0]):
            gapped = self._advanced(run, proof) if proof not in self._tried else run
            gap = gapped.failures[0] if gapped.failures else None
            if (
                gap
                and gap.step
                and gap.step.of(proof) == GAP
                and len(gapped.failures) <= len(run.failures)
            ):
                place = gap.places[0]
                return self._closed(gapped, place) or self._search(gapped, place, share)
        return None

    def _without_fact(self, run: Run) -> Run | None:
        old = run.failures[0]
        for proof in edits.dropped_facts(old):
            found = self._advanced(run, proof) if proof not in self._tried else run
            if len(found.failures) < len(run.failures):
                return found
        return None

    def _searched(self, run: Run) -> Run | None:
        here, *around = run.failures[0].places
        branches = [(here[0], max(here[1] - 1, 0)), (here[0], 0)]
        branches += [(outer, at) for outer, step in around for at in (step, 0)]
        # A new proof of the whole is left to the methods for any hole.
        branches = [b for b in dict.fromkeys(branches) if b != here and b[0][b[1]].start]
        plan = [
            partial(self._search_for_term, run, BRANCH_SHARE),
            partial(self._search, run, here, STEP_SHARE),
            *(partial(self._closed, run, branch) for branch in branches),
            partial(self._without_fact, run),
            *(partial(self._search, run, b, BRANCH_SHARE) for b in branches[:MAX_BRANCHES]),
            partial(self._search, run, here, LAST_SHARE),
        ]
        for way in plan:
            with contextlib.suppress(pool.LeanError):
                if self._screen.seconds_left > 0 and (found := way()):
                    return found
        return None
