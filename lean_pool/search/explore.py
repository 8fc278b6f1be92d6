"""What the rest of the checker asks of the search. This is where the engine meets the rules."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from lean_pool.backend.goals import Goal
from lean_pool.backend.screen import Screen
from lean_pool.search.engine import costs
from lean_pool.search.engine.graph import Node
from lean_pool.search.engine.loop import Search
from lean_pool.search.engine.rulebook import Offered, Rulebook
from lean_pool.search.moves import Effect, Move, Path
from lean_pool.search.proof.partial import best_partial
from lean_pool.search.proof.polish import Polisher
from lean_pool.search.proof.script import Script
from lean_pool.search.rule import Question, Rule
from lean_pool.search.rules import RULES
from lean_pool.search.rules.project import project_rule, syntax_of
from lean_pool.search.sources.lemmas import Lemmas
from lean_pool.search.sources.ranker import ranked
from lean_pool.search.tactics import Tactic, named
from messages import pool
from messages.lean import GoalFacts, Lemma
from messages.settings import ProjectRule
from messages.tactics import for_each_goal

# For a closer at a goal that a partial proof would leave open.
OPEN_GOAL_BEATS = 1500

# The index of `exact?` takes about half as much private memory as the imports have bytes.
LARGE_IMPORTS_MB = 300


def _unusable(screen: Screen, declared: Sequence[ProjectRule]) -> list[ProjectRule]:
    """A file that does not import a project's tactic cannot use it."""
    texts = [text for each in declared for text in syntax_of(each)]
    parsing = set(screen.parses(texts)) if texts else set()
    return [each for each in declared if not parsing.issuperset(syntax_of(each))]


def _rules(steering: pool.Steering, unusable: Sequence[ProjectRule]) -> list[Rule]:
    own = (project_rule(each) for each in steering.project_rules if each not in unusable)
    return [*RULES, *own]


def rulebook(screen: Screen, steering: pool.Steering, *, is_before_search: bool) -> Rulebook:
    rules = _rules(steering, _unusable(screen, steering.project_rules))
    return Rulebook(screen, rules, steering, is_before_search=is_before_search)


def _needs_lemmas(offer: Move | Question[Any]) -> bool:
    return not isinstance(offer, Move) and offer.source == Lemmas()


def _quick_moves(
    rules: Rulebook, goal: GoalFacts, lemmas: Sequence[Lemma], offered: Iterable[Offered]
) -> Iterator[Move]:
    context = rules.context(Path())
    for rule, offer in offered:
        offers = [offer]
        if not isinstance(offer, Move) and _needs_lemmas(offer):
            offers = [each for _, each in rules.usable(rule, offer.moves(goal, context, lemmas))]
        for move in offers:
            if isinstance(move, Move) and move.is_quick:
                yield replace(move, tactic=named(goal, move.tactic), rule=rule)


def _plain_closers(screen: Screen, rules: Rulebook) -> tuple[GoalFacts, list[Move]] | None:
    """If one works: the quick moves of the rules before the first that asks for lemmas."""
    if not (goal := screen.plain_facts(screen.roots()[0])):
        return None
    offers = rules.offers(goal, Path())
    plain = itertools.takewhile(lambda offered: not _needs_lemmas(offered[1]), offers)
    moves = list(_quick_moves(rules, goal, (), plain))
    texts = list(dict.fromkeys(move.tactic.text for move in moves))
    verdicts = screen.verdicts(texts, pool.CLOSER_BEATS, first=True, detailed=True)
    screen.memory.verdicts = {
        (screen.request.job, t): v for t, v in zip(texts, verdicts, strict=False)
    }
    return (goal, moves) if any(verdict.is_complete for verdict in verdicts) else None


def _is_first_theorem(goal: GoalFacts) -> bool:
    """It is about a recursive function of the project's that no theorem speaks of yet."""
    return not goal.has_lemmas and any(d.is_local and d.recursive for d in goal.definitions)


def outline(screen: Screen, request: pool.Describe) -> pool.Outline:
    root, steering = screen.roots()[0], request.steering
    unusable = _unusable(screen, steering.project_rules)
    rules = Rulebook(screen, _rules(steering, unusable), steering, is_before_search=True)
    lemmas: list[Lemma] = []
    if request.closers_first and (closed := _plain_closers(screen, rules)):
        goal, moves = closed
    else:
        goal = screen.facts(root)
        is_skipped = request.closers_first and not request.is_for_model and _is_first_theorem(goal)
        found = ranked(screen, root, 0 if is_skipped else request.count, detailed=True)
        lemmas = [lemma for lemma in found if not lemma.lacks]
        moves = list(_quick_moves(rules, goal, lemmas, rules.offers(goal, Path())))
    offer = pool.Offer(
        candidates=tuple(
            pool.Candidate(text=m.tactic.text, rule=m.rule, inducts=m.effect is Effect.INDUCTS)
            for m in moves
        ),
        inventive=tuple(rule.name for rule in RULES if rule.invents),
        unusable=tuple(each.tactic for each in unusable),
        replaces_library_search="terms" in screen.known
        and screen.file.source.workspace.imports_mb > LARGE_IMPORTS_MB,
    )
    return pool.Outline(goal=goal, lemmas=tuple(lemmas), offer=offer)


def closers(rules: Rulebook, facts: GoalFacts) -> list[Tactic]:
    """The quick tactics that may close a goal, with no lemma and no induction."""
    quick = _quick_moves(rules, facts, (), rules.offers(facts, Path()))
    return list({m.tactic.text: m.tactic for m in quick if m.effect is not Effect.INDUCTS}.values())


def closer(screen: Screen, rules: Rulebook, goal: Goal, facts: GoalFacts) -> Script | None:
    """The first of them that does."""
    tactics = closers(rules, facts)
    outcomes = screen.run(goal, [tactic.text for tactic in tactics], OPEN_GOAL_BEATS, first=True)
    for tactic, outcome in zip(tactics, outcomes, strict=False):
        if outcome.closed and not outcome.rests_on:
            return Script(goal, tactic)
    return None


class Explorer:
    """One search of a hole."""

    def __init__(self, screen: Screen, request: pool.Explore) -> None:
        self._screen, self._steering = screen, request.steering
        self._rules = rulebook(screen, request.steering, is_before_search=False)
        self.search = Search(screen, request, self._rules, costs.FITTED)

    def run(self) -> pool.Exploration:
        search, hints = self.search, self._steering.hints
        scripts = search.run() or []
        used = dict.fromkeys(step.rule for script in scripts for step in script.steps())
        polished_beats = None
        # Where trials go in batches, each single one costs a whole run of Lean.
        if self._screen.batch_size == 1:
            own = (each.tactic for each in self._steering.project_rules)
            polisher = Polisher(self._screen, (*hints.endings, *hints.steps, *own))
            with search.noting_faults():
                scripts = list(map(polisher.polish, scripts))
                polished_beats = sum(script.total_heartbeats() for script in scripts)
        return pool.Exploration(
            proof=for_each_goal(map(str, scripts)) if scripts else None,
            rests_on=tuple(name for script in scripts for name in script.cited_holes()),
            polished_beats=polished_beats,
            states=len(search.nodes),
            steps=len(search.statistics.trials),
            faults=tuple(search.faults),
            used=tuple(used),
            crashing=search.statistics.crashing,
            ran_dry=search.ran_dry,
        )

    def partial_proof(self) -> str | None:
        """After a search that failed, at a hole with one goal."""

        def close(node: Node) -> Script | None:
            if self._screen.seconds_left <= 0:
                return None
            return closer(self._screen, self._rules, node.goal, self.search.facts(node))

        root, *others = self.search.roots
        script = None if others else best_partial(root, close, self.search.is_false)
        return str(script) if script else None
