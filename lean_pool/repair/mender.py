"""Mends a broken proof from its first failure to its last, keeping all that still works."""

import contextlib
import difflib
from collections.abc import Callable, Iterable, Iterator

from lean_pool.backend.screen import Screen
from lean_pool.checker.sketches import sketch_steps
from lean_pool.repair import edits
from lean_pool.repair.edits import Failure
from lean_pool.repair.hints import hints_from
from lean_pool.search import explore
from lean_pool.search.sources.ranker import ranked
from lean_pool.text.blocks import Block
from lean_pool.text.layout import as_tactics
from lean_pool.text.lexer import last_part, words
from lean_pool.text.patcher import WIDTH
from lean_pool.text.wrapping import wrap
from messages import pool
from messages.tactics import indent, unknown_name

MAX_FAILURES = 40
FOUND_NAMES, NEAR_NAMES, PREMISES = 60, 10, 12
# A name less alike than this is tried only after dropping the old one has failed.
ALIKE = 0.65
# In thousands. An edit may take this many more than some multiple of what the proof took.
SPARE_HEARTBEATS, HEARTBEAT_FACTOR = 20_000, 3
# The shares of the search's budget for the failing step, each branch around it, and the step again.
STEP_SHARE, BRANCH_SHARE, LAST_SHARE = 0.3, 0.12, 1.0
MAX_BRANCHES = 3


class Mender:
    """`screen_for` opens a hole of a sketch."""

    def __init__(
        self, screen: Screen, request: pool.Mend, screen_for: Callable[[pool.Request], Screen]
    ) -> None:
        self._screen, self._request, self._screen_for = screen, request, screen_for
        self._tried: set[str] = set()
        self._unknown: set[str] = set()
        self._limit: int | None = None
        self._steps = 0

    def run(self) -> pool.Mended:
        start = self._request.proof or edits.with_gaps(as_tactics(self._request.broken))
        latest = self._try(start) or Failure(start, 0)
        for _ in range(MAX_FAILURES):
            if isinstance(latest, str) or self._screen.seconds_left <= 0:
                break
            # The request before this one has tried the edits on the proof that it handed on.
            further = None if latest.proof == self._request.proof else self._edited(latest)
            if not further and self._request.heartbeats:
                further = self._searched(latest)
            if not further:
                break
            latest = further
        if isinstance(latest, str):
            return pool.Mended(text=latest, is_whole=True, steps=self._steps)
        return pool.Mended(text=latest.proof, is_whole=False, steps=self._steps)

    def _try(self, proof: str) -> Failure | str | None:
        """The proof if it closes the hole, or how it fails. None if that is not known."""
        if proof in self._tried or not words(proof):
            return None
        self._tried.add(proof)
        self._steps += 1
        root = self._screen.roots()[0]
        for outcome in self._screen.run(root, [proof], self._limit, detailed=True):
            if outcome.closed:
                return outcome.text
            if len(self._tried) == 1 and self._screen.batch_size == 1:
                self._limit = SPARE_HEARTBEATS + HEARTBEAT_FACTOR * outcome.heartbeats
            self._unknown.update(filter(None, [unknown_name(outcome.message)]))
            if outcome.goals:
                return Failure(proof, None)
            above = proof.split("\n")[: outcome.line - 1]
            offset = sum(len(line) + 1 for line in above) + outcome.column
            if outcome.tag != "syntax" or len(self._tried) == 1:
                return Failure(proof, offset, outcome.message, outcome.tag == "unsolved_goals")
        return None

    def _best(self, failure: Failure, proofs: Iterable[str]) -> Failure | str | None:
        """The first that closes the hole, or else the first that fails furthest on."""
        best = None
        for proof in proofs:
            found = self._try(proof)
            if isinstance(found, str):
                return found
            if found and _is_past(found, failure) and (not best or found.distance < best.distance):
                best = found
            if self._screen.seconds_left <= 0:
                break
        return best

    def _edits(self, failure: Failure) -> Iterator[str]:
        proof, name = failure.proof, edits.suspect_name(failure)
        yield from edits.undeprecated(proof, self._request.broken.deprecated)
        near = self._near_names(name) if name else []
        alike = [each for each in near if name and edits.likeness(name, each) >= ALIKE]
        is_unknown = name and unknown_name(failure.message)
        if name and is_unknown:
            yield from edits.replaced_names(proof, name, alike)
        yield from edits.changed_items(failure)
        yield from edits.dropped_steps(failure)
        yield from edits.looser_steps(failure)
        if name:
            yield from edits.replaced_names(proof, name, near)
        if name and (inner := self._at(proof, *failure.places[0], 0.0)):
            with contextlib.suppress(pool.LeanError):
                fitting = ranked(inner, inner.roots()[0], PREMISES, detailed=False)
                yield from edits.replaced_names(proof, name, (lemma.name for lemma in fitting))

    def _edited(self, failure: Failure) -> Failure | str | None:
        for proof in edits.changed_cases(failure):
            if found := self._try(proof):
                return found
        return self._best(failure, self._edits(failure))

    def _near_names(self, name: str) -> list[str]:
        """Lemmas, and the file's own words, which include hypotheses and definitions."""
        text = f"{self._screen.file.source.text}\n{self._request.broken.text}"
        own = difflib.get_close_matches(last_part(name), {*map(last_part, words(text))}, 4)
        found = [lemma.name for lemma in self._screen.find(name, FOUND_NAMES)]
        itself = last_part(self._screen.hole.declaration)
        names = [each for each in (*found, *own) if each not in (name, last_part(name), itself)]
        return sorted(names, key=lambda each: -edits.likeness(name, each))[:NEAR_NAMES]

    def _at(self, proof: str, block: Block, index: int, share: float) -> Screen | None:
        """A screen on the first goal before one of a block's steps, for a share of the search."""
        sketch = edits.spliced(proof, block, index, len(block), "sorry\nall_goals sorry")
        steps = sketch_steps(self._screen, sketch)
        if not steps or not steps[0].hole.goals or steps[0].hole.obstacle:
            return None
        fields = self._request.model_dump(include={"job", "stage", "policy", "memory_mb"})
        hints = hints_from(proof, block, index, self._unknown)
        request = pool.Explore(
            **fields,
            place=steps[0].place,
            seconds=min(self._screen.seconds_left, (share or 1) * self._request.seconds),
            heartbeats=int(share * self._request.heartbeats),
            steering=self._request.steering.model_copy(update={"hints": hints}),
            may_recurse=last_part(self._screen.hole.declaration) in map(last_part, words(proof)),
        )
        return self._screen_for(request)

    def _search(self, proof: str, block: Block, index: int, share: float) -> Failure | str | None:
        if not (inner := self._at(proof, block, index, share)):
            return None
        assert isinstance(inner.request, pool.Explore)
        try:
            found = _closed(inner, inner.request) if index == len(block) else None
            found = found or explore.Explorer(inner, inner.request).run()
        finally:
            inner.release()
        self._steps += found.steps
        if not found.proof:
            return None
        kept = set(map(str.strip, proof.split("\n")))
        width = WIDTH - self._request.broken.column - inner.hole.column + self._screen.hole.column
        lines = found.proof.split("\n")
        steps = "\n".join(line if line.strip() in kept else wrap(line, width) for line in lines)
        self._limit = None
        if not inner.hole.crowded:
            return self._try(edits.spliced(proof, block, index, len(block), steps))
        # The steps after it are for the other goals.
        step, following = (
            indent(steps, "· ") if "\n" in steps else steps,
            min(index + 1, len(block)),
        )
        return self._try(edits.spliced(proof, block, index, following, step))

    def _searched(self, failure: Failure) -> Failure | str | None:
        (block, index), *around = failure.places
        branches = [(block, max(index - 1, 0)), (block, 0)]
        branches += [(outer, at) for outer, step in around for at in (step, 0)]
        # A new proof of the whole is left to the methods for any hole.
        branches = [b for b in dict.fromkeys(branches) if b != (block, index) and b[0][b[1]].start]
        plan = [
            (block, index, STEP_SHARE),
            *((*branch, BRANCH_SHARE) for branch in branches[:MAX_BRANCHES]),
            (block, index, LAST_SHARE),
        ]
        for place in plan:
            with contextlib.suppress(pool.LeanError):
                if self._screen.seconds_left > 0 and (found := self._search(failure.proof, *place)):
                    return found
        return None


def _closed(screen: Screen, request: pool.Explore) -> pool.Exploration | None:
    """One plain tactic for a goal that was left over. The search may find a longer proof first."""
    if len(goals := screen.roots()) != 1:
        return None
    rules = explore.rulebook(screen, request.steering, is_before_search=True)
    script = explore.closer(screen, rules, goals[0], screen.facts(goals[0]))
    return pool.Exploration(proof=str(script)) if script else None


def _is_past(new: Failure, old: Failure) -> bool:
    """Whether an edit has mended the old failure, and not just put it off to the next step."""
    if unknown_name(old.message) and unknown_name(new.message):
        return new.distance < old.distance - len(edits.suspect_name(old) or "")
    block, index = old.places[0]
    reach = block[min(index + 1, len(block) - 1)].stop
    is_last = index + 1 >= len(block)
    return new.distance < len(old.proof) - reach + (not is_last)
