"""The rules that can be used at one hole, and what they are told about it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from lean_pool.backend.screen import Screen
from lean_pool.search.moves import Move, Path
from lean_pool.search.rule import Context, Offers, Question, Rule
from lean_pool.search.tactics import NEWER_TACTICS
from messages.lean import GoalFacts
from messages.pool import Steering

PRECEDENTS = 12

Offered = tuple[str, Move | Question[Any]]
"""A move or a question, with the name of the rule that offered it."""


def _lacking(screen: Screen, uses: Collection[str]) -> frozenset[str]:
    """The names of those tactics that do not parse, or failed the toolchain's self-test."""
    parsing, lacks = screen.parses(list(uses)), screen.file.source.workspace.lacks
    names = {use: use.split()[0] for use in uses}
    return frozenset(name for use, name in names.items() if use not in parsing or name in lacks)


class Rulebook:
    def __init__(
        self, screen: Screen, rules: Sequence[Rule], steering: Steering, *, is_before_search: bool
    ) -> None:
        usable = (rule for rule in rules if rule.facts <= screen.known)
        self._rules = [rule for rule in usable if rule.name not in steering.without]
        tactics = (*NEWER_TACTICS, *(use for rule in rules for use in rule.tactics))
        lemmas = dict.fromkeys(name for rule in rules for name in rule.lemmas)
        self.patternless: set[str] = set()
        self._context = Context(
            existing=frozenset(screen.existing(list(lemmas))),
            lacking=_lacking(screen, dict.fromkeys(tactics)),
            declaration=screen.hole.declaration,
            precedents=() if is_before_search else tuple(screen.precedents(PRECEDENTS)),
            steering=steering,
            patternless=self.patternless,
            is_before_search=is_before_search,
        )

    def context(self, path: Path) -> Context:
        return replace(self._context, path=path)

    def usable(self, rule: str, offers: Offers) -> Iterator[Offered]:
        for offer in offers:
            if not (isinstance(offer, Move) and offer.tactic.uses(self._context.lacking)):
                yield rule, offer

    def offers(self, goal: GoalFacts, path: Path) -> Iterator[Offered]:
        context = self.context(path)
        for rule in self._rules:
            yield from self.usable(rule.name, rule.moves(goal, context))
