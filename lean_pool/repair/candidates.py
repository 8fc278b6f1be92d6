"""The edits to try on a failure, in order, with those that take a question to Lean."""

import contextlib
import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from lean_pool.backend.screen import Screen
from lean_pool.repair import edits, syntax, uses
from lean_pool.repair.progress import ALIKE
from lean_pool.search.sources.ranker import ranked
from lean_pool.steps.runs import Failure, Place, Run
from lean_pool.steps.stepper import Stepper
from lean_pool.text.blocks import Span
from lean_pool.text.editing import lists, with_item
from lean_pool.text.lexer import last_part, words
from messages.lean import Fix, GoalFacts, Lemma
from messages.pool import LeanError

FOUND_NAMES, NEAR_NAMES, NEAREST, PREMISES, FILLERS = 100, 30, 8, 16, 4
QUESTION_BEATS = 20_000
SIMPLIFIES = re.compile(r"(simp|simp_all|simpa|norm_num|field_simp|dsimp)\b(?![?!])")
REWRITES = re.compile(r"(rw|rwa|simp_rw|grind)\b")


class Candidates:
    """For a run's first failure. Each is a whole proof, and may be the same as another."""

    def __init__(self, stepper: Stepper, run: Run, fixes: Sequence[Fix]) -> None:
        self._stepper, self._run, self._fixes = stepper, run, fixes
        self._failure, self._proof = run.failures[0], run.proof

    def _screen_at(self, place: Place) -> Screen | None:
        with contextlib.suppress(LeanError):
            found = self._stepper.screen_at(self._run, place, self._stepper.screen.seconds_left)
            return found and found[0]
        return None

    @cached_property
    def _screen(self) -> Screen | None:
        return self._screen_at(self._failure.places[0])

    @cached_property
    def _facts(self) -> GoalFacts | None:
        with contextlib.suppress(LeanError):
            return self._screen.facts(self._screen.roots()[0]) if self._screen else None
        return None

    @cached_property
    def _premises(self) -> list[Lemma]:
        with contextlib.suppress(LeanError):
            if screen := self._screen:
                return ranked(screen, screen.roots()[0], PREMISES, detailed=False)
        return []

    def updates(self) -> Iterator[str]:
        """What the error itself calls for. The step may then show another error."""
        yield from edits.changed_cases(self._failure)
        yield from edits.without_idle_place(self._failure)
        if self._failure.error.tag == "syntax":
            yield syntax.with_new_binders(self._proof)
        if (old := syntax.old_tactic(self._failure)) and (screen := self._screen):
            # It may be the second of a chain.
            step = self._failure.step or old.span
            lead = self._proof[step.start : old.span.start]
            tactics = [f"{lead}skip", f"{lead}{old.prefix}{old.tactic}"]
            outcomes = screen.run(screen.roots()[0], tactics, QUESTION_BEATS, detailed=True)
            if len(outcomes) == len(tactics) and all(each.goals for each in outcomes):
                before, after = ([goal.text for goal in each.goals] for each in outcomes)
                cases = syntax.cases_of(old, before[0], after[: len(after) // len(before)])
                yield from syntax.updated(self._failure, old, cases)

    def _near_names(self, name: str) -> Sequence[str]:
        """Lemmas, definitions, and the file's own words."""
        screen = self._stepper.screen
        known = {*map(last_part, words(f"{screen.file.source.text}\n{self._proof}"))}
        own = difflib.get_close_matches(last_part(name), known, NEAREST)
        found = [*(lemma.name for lemma in screen.find(name, FOUND_NAMES)), *screen.relatives(name)]
        taken = last_part(name), last_part(screen.hole.declaration)
        return edits.nearest(name, (n for n in (*found, *own) if n not in taken), NEAR_NAMES)

    def _own_names(self) -> list[str]:
        """The goal's hypotheses, variables and definitions. Those that no step names are first."""
        if not self._facts:
            return []
        found = [*(x.name for x in self._facts.locals[::-1]), *self._facts.own_definitions]
        return sorted(found, key=set(words(self._proof)).__contains__)

    def _for_missing(self, name: str) -> Iterator[str]:
        """No other tactic is tried: `simpa using` may close a goal without looking at its term."""

        def renamed(names: Sequence[str]) -> Iterator[str]:
            return (text for new in names for text in uses.renamed(self._proof, name, new))

        spaced = self._proof.replace("(", " ")
        is_local = "_" not in name.strip("_") and len(name) <= 4
        yield from renamed(self._own_names() if is_local else ())
        yield from edits.dropped_items(self._failure)
        near = self._near_names(name)
        yield from renamed([each for each in near if uses.likeness(name, each) >= ALIKE])
        for each in edits.suspects(self._failure):
            if each.head.of(self._proof).endswith(f".{last_part(name)}"):
                yield from (uses.undotted(self._proof, each, new) for new in near[:NEAREST])
        yield from renamed(self._own_names())
        # Lean looks a `.name` up in the type that it expects, which may be another argument's.
        for each in edits.suspects(self._failure) if f" .{last_part(name)}" in spaced else ():
            yield from uses.rearranged(self._proof, each, ())
        yield from edits.dropped_steps(self._failure)
        yield from renamed([lemma.name for lemma in self._premises])
        yield from renamed(near)

    def other_uses(self, failure: Failure) -> Iterator[str]:
        """Of the lemmas that a tactic cites. It may be the failure of a candidate."""
        yield from edits.turned(failure)
        for each in edits.suspects(failure):
            yield from uses.rearranged(failure.proof, each, ["_"])

    def _other_lemmas(self) -> Iterator[str]:
        proof, suspects = self._proof, edits.suspects(self._failure)
        local = {x.name for x in self._facts.locals} if self._facts else set()
        hypotheses = self._facts.hypotheses[::-1] if self._facts else []
        fillers = [*(x.name for x in hypotheses[:FILLERS]), "(by simp)", "(by omega)"]
        rest: list[tuple[str, Sequence[str], Span]] = []
        for each in suspects:
            name = uses.name_of(proof, each)
            others = self._own_names() if name in local else self._near_names(name)
            rest.append((name, others, each.head))
            for new, span in itertools.product(others[:NEAREST], (each.head, self._failure.link)):
                yield from uses.renamed(proof, name, new, span)
        rest[1:1] = [(name, [x.name for x in self._premises], head) for name, _, head in rest[:1]]
        for name, others, head in rest:
            yield from (text for new in others for text in uses.renamed(proof, name, new, head))
        for each in suspects:
            yield from uses.rearranged(proof, each, fillers)

    def _used_by_simp(self, place: Place, link: Span) -> list[str]:
        """The lemmas that `simp` would use in a tactic's place."""
        if place[0][place[1]].start != link.start or not (screen := self._screen_at(place)):
            return []
        question = SIMPLIFIES.sub("simp?", link.of(self._proof), count=1)
        answers = [each.text for each in screen.run(screen.roots()[0], [question], QUESTION_BEATS)]
        return [item.of(text) for text in answers for each in lists(text) for item in each.items]

    def _other_lists(self) -> Iterator[str]:
        """For the nearest `simp` or `rw`, which may now do less than it did, or more."""
        failure, proof = self._failure, self._proof
        own = [(failure.places[0], failure.link)] if failure.link else []
        for place, link in [*own, *edits.earlier_links(failure)[:2]]:
            simplifies = SIMPLIFIES.match(link.of(proof))
            if not simplifies and not REWRITES.match(link.of(proof)):
                continue
            if simplifies and link != failure.link:
                used = self._used_by_simp(place, link)
                yield from (with_item(proof, link, f"-{name}") for name in used)
            yield from edits.shorter_lists(proof, link)
            more = [each.name for each in self._facts.definitions] if self._facts else []
            more = [*more[:PREMISES], *self._own_names()[:PREMISES]]
            more += [lemma.name for lemma in self._premises]
            more += [f"← {lemma.name}" for lemma in self._premises if lemma.backward]
            yield from (with_item(proof, link, name) for name in more)

    def known(self) -> Iterator[str]:
        yield from edits.known_fixes(self._failure, self._fixes)
        # One that does less may show many steps later, and as any kind of error.
        for _, link in (
            () if edits.missing_name(self._failure) else edits.earlier_links(self._failure)
        ):
            if link.of(self._proof).startswith("convert"):
                yield from edits.variants(self._proof, link)

    def small(self) -> Iterator[str]:
        failure = self._failure
        if name := edits.missing_name(failure):
            yield from self._for_missing(name)
            return
        if edits.is_idle(failure):
            yield from edits.place_by_place(failure)
            yield from edits.dropped_steps(failure)
        yield from edits.variants(self._proof, failure.link) if failure.link else ()
        if failure.error.tag == "syntax":
            yield from edits.dropped_steps(failure)
            return
        yield from edits.qualified(failure)
        yield from edits.dropped_items(failure)
        yield from edits.dropped_steps(failure)
        yield from edits.earlier_variants(failure)
        yield from edits.chain_ends(failure)
        yield from self.other_uses(failure)
        yield from edits.swapped_patterns(failure)
        yield from self._other_lemmas()
        yield from self._other_lists()
