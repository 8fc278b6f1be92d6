"""Makes each step of a proof that the search found as plain as it can be.

A step is tried at its own goal, which is far cheaper than running the whole proof again.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from lean_pool.backend.goals import Goal, Outcome, Trial
from lean_pool.backend.screen import Screen
from lean_pool.search.moves import Effect
from lean_pool.search.proof.script import Script
from lean_pool.search.proof.tidy import LINTING_S, fewer, linted, shorter
from lean_pool.search.tactics import Grind, OnAll, Raw, Sequence, Simp, Tactic, as_run, read, steps

HEARTBEATS = 30_000
# The time that is kept for the rest of the run.
RESERVE_S = 2.0
PLAIN_BEATS = 150
# A slower closer is not run again for each lemma that it might do without.
SLOW_BEATS = 1200
PLAINEST_FIRST = (Raw("rfl"), Raw("assumption"), Raw("contradiction"), Simp(), Simp(all=True))


def _flexible_simp(tactic: Tactic) -> Simp | None:
    """Its last line, if that is a `simp` without `only`."""
    if isinstance(tactic, Sequence):
        return _flexible_simp(tactic.then)
    return tactic if isinstance(tactic, Simp) and not tactic.only else None


def _unchained(tactic: Tactic) -> Tactic:
    """With a new line for its first `<;>`."""
    if isinstance(tactic, Sequence):
        return replace(tactic, then=_unchained(tactic.then))
    if not isinstance(tactic, OnAll):
        return tactic
    if isinstance(tactic.first, OnAll):
        return replace(tactic, first=_unchained(tactic.first))
    return Sequence(tactic.first, Raw("try", tactic.then.text) if tactic.may_fail else tactic.then)


def _facts_before(tactic: Tactic) -> tuple[Tactic, ...]:
    """The `have`s that it starts with, if only one more step follows."""
    facts: list[Tactic] = []
    while isinstance(tactic, Sequence) and isinstance(tactic.first, Raw) and tactic.name == "have":
        facts.append(tactic.first)
        tactic = tactic.then
    return tuple(facts) if tactic is tactic.last else ()


def _with_cited(tactic: Tactic, cited: Collection[str]) -> Tactic:
    """Without the lemmas of its `grind` that are not in the proof."""
    if not (cited and isinstance(last := tactic.last, Grind)):
        return tactic
    # An item may have a mark, lack a namespace, or be a function whose equations are cited.
    names = "".join(f".{name}." for name in cited)
    kept = tuple(item for item in last.lemmas if f".{item.split()[-1]}." in names)
    return tactic.with_last(replace(last, lemmas=kept))


def _plainer(script: Script) -> Iterator[tuple[Tactic, bool]]:
    """Other closers, each with whether it should be quick, if it works at all."""
    tactic, last = script.tactic, script.tactic.last
    if tactic.name in ("grind", "simp_all"):
        yield from ((closer, True) for closer in PLAINEST_FIRST if closer.name != tactic.name)
    is_slow = script.heartbeats > SLOW_BEATS
    if isinstance(last, Simp | Grind) and last.options and not is_slow:
        yield tactic.with_last(replace(last, options=(), lemmas=())), False
    yield _with_cited(tactic, script.cited), False
    if isinstance(last, Raw) and last.name in ("linarith", "nlinarith"):
        for kept in fewer(last.lemmas):
            yield tactic.with_last(replace(last, lemmas=kept)), False
    if facts := _facts_before(tactic):
        yield from ((steps(*kept, last), False) for kept in fewer(facts))
    if not is_slow:
        yield from ((read(text), False) for text in shorter(tactic.text, is_linted=True))


def _after_detour(script: Script) -> Script | None:
    """What follows a guessed lemma, or an induction's one long case. Either may do by itself."""
    if script.states_fact and script.effect is Effect.STATES_LEMMA:
        return script.children[0]
    long = [child for child in script.children if child.children]
    return long[0] if script.effect is Effect.INDUCTS and len(long) == 1 else None


class Polisher:
    """The steps in `kept` are the user's own, and stay as they are."""

    def __init__(self, screen: Screen, kept: Collection[str] = ()) -> None:
        self._screen, self._kept = screen, kept
        self._limit: float = screen.heartbeats + HEARTBEATS

    def _has_budget(self) -> bool:
        return self._screen.heartbeats < self._limit and self._screen.seconds_left > RESERVE_S

    def _closing(self, script: Script, text: str, heartbeats: int) -> Outcome | None:
        """If the text can stand for the script, citing no more open holes."""
        outcomes = self._screen.run(script.goal, [text], heartbeats) if self._has_budget() else []
        allowed = set(script.cited_holes())
        return next((o for o in outcomes if o.closed and set(o.rests_on) <= allowed), None)

    def _moved(self, script: Script, goal: Goal) -> Script | None:
        """The same steps at another goal, and at the goals that they leave there."""
        trial = Trial(goal, script.tactic.text, 2 * script.heartbeats + PLAIN_BEATS, keep=True)
        outcome = self._screen.attempt([trial]).get(trial) if self._has_budget() else None
        if not outcome or outcome.tag or len(outcome.goals) != len(script.children):
            return None
        if not set(outcome.rests_on) <= set(script.rests_on):
            return None
        children = []
        for child, left in zip(script.children, outcome.goals, strict=True):
            if not (moved := self._moved(child, left)):
                return None
            children.append(moved)
        step = Script.of(goal, script.tactic, outcome, script.rule, script.effect)
        return replace(step, children=tuple(children))

    def _without_detours(self, script: Script) -> Script:
        """Later facts go first, since they may be all that needs the earlier ones."""
        script = replace(script, children=tuple(map(self._without_detours, script.children)))
        rest = _after_detour(script)
        return (rest and self._moved(rest, script.goal)) or script

    def _closer(self, script: Script) -> Script:
        tried = {script.tactic.text}
        while self._has_budget():
            options = (option for option in _plainer(script) if option[0].text not in tried)
            if not (option := next(options, None)):
                break
            tactic, is_quick = option
            tried.add(tactic.text)
            heartbeats = PLAIN_BEATS + (0 if is_quick else 2 * script.heartbeats)
            if outcome := self._closing(script, tactic.text, heartbeats):
                script = Script.of(script.goal, tactic, outcome, script.rule, script.effect)
        return script

    def _with_step(self, script: Script, tactic: Tactic) -> Script | None:
        """The script with another first step, if the later steps still follow that."""
        if tactic == script.tactic:
            return None
        trial = Trial(script.goal, tactic.text, 3 * script.heartbeats + PLAIN_BEATS, keep=True)
        outcome = self._screen.attempt([trial]).get(trial)
        if not outcome or outcome.tag or not set(outcome.rests_on) <= set(script.cited_holes()):
            return None
        changed = replace(script, tactic=as_run(tactic, outcome.text))
        if [g.key for g in outcome.goals] == [c.goal.key for c in script.children]:
            return changed
        heartbeats = 2 * script.total_heartbeats() + PLAIN_BEATS
        return changed if self._closing(script, str(changed), heartbeats) else None

    def _rigid(self, script: Script) -> Script:
        """Unlike `simp`, `simp only` leaves the same goal when the library gains a lemma."""
        if not (simp := _flexible_simp(script.tactic)):
            return script
        return self._with_step(script, script.tactic.with_last(replace(simp, asks=True))) or script

    def _unchained(self, script: Script) -> Script:
        """Lean's linter objects to `<;>` after a tactic that leaves one goal."""
        if len(script.children) > 1:
            return script
        return self._with_step(script, _unchained(script.tactic)) or script

    def _linted(self, script: Script) -> Script:
        """Only `simp` has a linter for its lemmas. `grind` warns as it runs."""
        text, screen = script.tactic.text, self._screen
        if not (script.has_warned or "simp" in text):
            return script
        clean = linted(
            text,
            lambda each: screen.warnings(script.goal, each) if screen.seconds_left > 0 else set(),
            lambda each: bool(self._with_step(script, read(each))),
        )
        return script if clean == text else replace(script, tactic=read(clean))

    def _plain(self, script: Script) -> Script:
        """Plainer closers, and no `simp` before one that does not need it."""
        script = replace(script, children=tuple(map(self._plain, script.children)))
        if script.tactic.text in self._kept:
            return script
        if not script.children:
            return self._closer(script)
        last, *others = script.children
        may_be_idle = _flexible_simp(script.tactic) and not (others or last.children)
        return (self._moved(last, script.goal) if may_be_idle else None) or script

    def _stable(self, script: Script) -> Script:
        script = replace(script, children=tuple(map(self._stable, script.children)))
        if script.tactic.text in self._kept:
            return script
        return self._linted(self._unchained(self._rigid(script) if script.children else script))

    def polish(self, script: Script) -> Script:
        """What linters ask for takes one run of each step, so it is done whatever time is left."""
        script = self._without_detours(self._plain(script))
        self._limit = math.inf
        with self._screen.overtime(LINTING_S):
            return self._stable(script)
