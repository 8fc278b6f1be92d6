"""Runs one rule of the search alone, on one goal, in real Lean."""

from typing import NamedTuple

from lean_pool.backend.goals import Trial
from lean_pool.search.engine.rulebook import Rulebook
from lean_pool.search.moves import Effect, Move, Path
from lean_pool.search.rules import RULES
from lean_pool.search.tactics import named
from messages import pool
from messages.lean import Place

BY_NAME = {rule.name: rule for rule in RULES}


class Case(NamedTuple):
    statement: str
    step: str
    """Part of a step that the rule must offer, and that Lean must accept."""
    after: tuple[Effect, ...] = ()
    """What the steps before the goal did."""
    first: str = ""
    """The tactics that come before the goal."""
    steering: pool.Steering = pool.Steering()
    is_before_search: bool = False
    taken: tuple[str, ...] = ()
    """The texts of the steps before the goal."""


def file_of(above, cases):
    goals = (
        f"example {c.statement} := by\n  {c.first or 'skip'}\n  sorry\n" for c in cases.values()
    )
    return above + "".join(goals)


def _moves(screen, book, root, facts, path, offers):
    context = book.context(path)
    for rule, offer in offers:
        if isinstance(offer, Move):
            yield from filter(None, (offer, offer.otherwise))
        else:
            answer = offer.source.ask(screen, root, context)
            later = book.usable(rule, offer.moves(facts, context, answer))
            yield from _moves(screen, book, root, facts, path, later)


def outcomes(backend, source, cases, name):
    """By each of the rule's steps that has the case's text, whether it did what the rule says."""
    case, hole = cases[name], source.text.count("sorry") - len(cases) + list(cases).index(name)
    place = Place(source=source.digest(), hole=hole)
    screen = backend.screen(source, pool.Explore(job="", place=place, heartbeats=0), lambda: False)
    book = Rulebook(screen, [BY_NAME[name]], case.steering, is_before_search=case.is_before_search)
    root = screen.roots()[0]
    root.key, facts, path = (
        screen.key(root),
        screen.facts(root),
        Path(case.after, tactics=case.taken),
    )
    found = {}
    for move in _moves(screen, book, root, facts, path, book.offers(facts, path)):
        if case.step in move.tactic.text and not any(found.values()):
            trial = Trial(root, named(facts, move.tactic).text, move.budget.most, keep=True)
            outcome = screen.attempt([trial])[trial]
            is_changed = not outcome.tag and [goal.key for goal in outcome.goals] != [root.key]
            found[trial.tactic] = outcome.closed if move.effect is Effect.CLOSES else is_changed
    return found
