"""Best-first search over goals. Equal goals are merged, and each is solved on its own."""

import contextlib
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from lean_pool.backend.goals import Goal, Outcome, Trial
from lean_pool.backend.questions import Started, Work
from lean_pool.backend.screen import Screen
from lean_pool.search.engine import costs, effort
from lean_pool.search.engine.graph import EXPOSED_COST, Edge, Entry, Expansion, Inquiry, Node, Task
from lean_pool.search.engine.lookahead import Lookahead
from lean_pool.search.engine.rulebook import Offered, Rulebook
from lean_pool.search.engine.statistics import Statistics
from lean_pool.search.moves import Effect, Move, Path, Trait
from lean_pool.search.proof.script import Script
from lean_pool.search.rule import Source
from lean_pool.search.tactics import Grind, Simp, as_run, named
from messages.lean import GoalFacts
from messages.pool import Explore, LeanError
from messages.tactics import gist

# The most steps on a path, and the most goals that one may leave. A wide search has twice that.
MAX_DEPTH, MAX_GOALS = 22, 12
# What a step and a question cost beyond Lean's count, in the same unit.
STEP_BEATS, QUESTION_BEATS = 3, 60
# A guess that was proved is progress, so the search would rather go on from there.
PROVED_GUESS_DISCOUNT = 0.12


class Search:
    def __init__(
        self, screen: Screen, request: Explore, rules: Rulebook, table: costs.Table = costs.FITTED
    ) -> None:
        self._screen, self._request, self._rules, self._table = screen, request, rules, table
        self.statistics = Statistics()
        self.roots: list[Node] = []
        self.nodes: dict[tuple[object, ...], Node] = {}
        self.faults: list[str] = []
        self.ran_dry = False
        self._proved: dict[int, Node] = {}
        self._queue: list[Entry] = []
        self._waiting: list[tuple[Node, Move, Trial]] = []
        self._order = itertools.count()
        self._overruns: Counter[str] = Counter()
        """By tactic, the heartbeats lost since it last worked: by running out, or as a decider."""
        self._lookahead = Lookahead(self._weariness, self._work)

    def run(self) -> list[Script] | None:
        """A proof of each of the hole's goals."""
        with self._screen.working_ahead(self._choose):
            scripts = [self._solve(goal) for goal in self._screen.roots()]
        found = [script for script in scripts if script]
        return found if len(found) == len(scripts) else None

    @contextlib.contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except LeanError as error:
            if self._screen.seconds_left > 0:
                self.faults.append(gist(str(error)))

    def facts(self, node: Node) -> GoalFacts:
        if not node.facts:
            facts, hidden = self._screen.facts(node.goal), node.path.hidden
            shown = {
                "definitions": tuple(d for d in facts.definitions if d.name not in hidden),
                "calls": tuple(call for call in facts.calls if call.function not in hidden),
            }
            node.facts = facts.model_copy(update=shown)
        return node.facts

    def is_false(self, node: Node) -> bool:
        """A goal that an earlier search of the hole has tested is not tested again."""
        screen, goal = self._screen, node.goal
        node.is_false = screen.remembered(goal, "is false", lambda: screen.is_false(goal))
        return node.is_false

    def _solve(self, goal: Goal) -> Script | None:
        goal.key = self._screen.key(goal)
        # An earlier goal's open nodes would count as queued, though the queue is cleared.
        self.nodes = {key: node for key, node in self.nodes.items() if node.script}
        root = self.nodes[goal.key, False, ()] = Node(goal, Path(), frozenset({goal.key}))
        self.roots.append(root)
        self._queue.clear()
        self._waiting.clear()
        self._activate(root, 0.0)
        with self.noting_faults():
            self._warm(root)
        while (self._queue or self._waiting) and not root.script and self._has_budget():
            if len(self._waiting) >= self._screen.batch_size or not self._queue:
                self._run_waiting()
                continue
            cost, order, weariness, node, task = heapq.heappop(self._queue)
            if not node.is_wanted:
                continue
            now = self._weariness(node, task, Counter())
            if (more := now - weariness) > effort.RESORT_COST:
                heapq.heappush(self._queue, (cost + more, order, now, node, task))
                continue
            # A question that Lean cannot answer about one goal costs only that question.
            with self.noting_faults():
                self._do(node, task)
        self.ran_dry |= not root.script and self._has_budget()
        return root.script

    def _warm(self, root: Node) -> None:
        facts = self.facts(root)
        layers = dict.fromkeys(((), facts.for_simp(facts.own_definitions)))
        self._screen.warm(root.goal, [Simp(all=True).given(names).text for names in layers])

    def _has_budget(self) -> bool:
        return self._screen.heartbeats < self._request.heartbeats and self._screen.seconds_left > 0

    def _weariness(self, node: Node, task: Task, expected: Counter[str]) -> float:
        if isinstance(task, Move):
            return effort.weariness(node, task, self._overruns[task.tactic.text], expected)
        return node.weariness()

    def _push(self, node: Node, cost: float, task: Task) -> None:
        heapq.heappush(self._queue, (node.cost + cost, next(self._order), 0.0, node, task))

    def _activate(self, node: Node, cost: float) -> None:
        """Queue a goal, or queue it again if a clearly cheaper way to it was found."""
        if cost < node.cost - 0.3:
            node.cost = cost
            self._offer(node, ((move.rule, move) for move in node.only or node.guesses))
            if not node.only:
                self._push(node, 0.0, Expansion())

    def _offer(self, node: Node, offers: Iterable[Offered]) -> None:
        inquiries: dict[tuple[Source[Any], float], Inquiry] = {}
        for rule, offer in offers:
            if not isinstance(offer, Move):
                if (key := (offer.source, offer.cost)) not in inquiries:
                    inquiries[key] = Inquiry(offer.source, [])
                    self._push(node, offer.cost, inquiries[key])
                inquiries[key].questions.append((rule, offer))
            elif not _is_repeated(offer, node.path):
                move = costs.corrected(rule, offer, node.path, self._table)
                self._push(node, move.cost - effort.head_start(node, move), move)

    def _do(self, node: Node, task: Task) -> None:
        if isinstance(task, Move):
            self._try(node, task)
            return
        self._screen.heartbeats += QUESTION_BEATS
        if isinstance(task, Inquiry):
            self._inquire(node, task)
            return
        if node.path.last and node.path.last.has(Trait.DOUBTFUL):
            self._screen.heartbeats += QUESTION_BEATS
            if self.is_false(node):
                return
        self._offer(node, self._rules.offers(self.facts(node), node.path))

    def _inquire(self, node: Node, inquiry: Inquiry) -> None:
        context, before = self._rules.context(node.path), self._screen.heartbeats
        if inquiry.source not in node.answers:
            node.answers[inquiry.source] = inquiry.source.ask(self._screen, node.goal, context)
        asking = [rule for rule, _ in inquiry.questions]
        self.statistics.asked(asking, QUESTION_BEATS + self._screen.heartbeats - before)
        given = self.facts(node), context, node.answers[inquiry.source]
        offers = [
            offer
            for rule, question in inquiry.questions
            for offer in self._rules.usable(rule, question.moves(*given))
        ]
        guesses = (
            replace(offer, rule=rule)
            for rule, offer in offers
            if isinstance(offer, Move) and offer.effect is Effect.STATES_LEMMA
        )
        node.guesses = tuple(guesses) or node.guesses
        self._offer(node, offers)

    def _trial(self, node: Node, facts: GoalFacts, move: Move) -> Trial:
        text, last = named(facts, move.tactic).text, move.tactic.last
        needs_column = isinstance(last, Grind) and bool(last.lemmas)
        keep = move.effect is not Effect.CLOSES
        return Trial(node.goal, text, effort.limit(node, move), keep, needs_column)

    def _work(self, node: Node, task: Task) -> Work | None:
        """What Lean would have to do for a task in the queue."""
        if isinstance(task, Inquiry) and task.source not in node.answers:
            return task.source.work(self._screen, node.goal, self._rules.context(node.path))
        if not isinstance(task, Move) or not node.facts or _is_outdated(node, task):
            return None
        trial = self._trial(node, node.facts, task)
        has_failed = (node.goal.key, trial.tactic, trial.heartbeats) in self._screen.memory.failures
        return None if has_failed or node.has_tried(trial) else trial

    def _choose(self, started: Started) -> Work | None:
        return self._lookahead.choose(self._queue, self._waiting, started)

    def _try(self, node: Node, move: Move) -> None:
        """An earlier search's failure is charged again but not run, so the outcome is the same."""
        if _is_outdated(node, move):
            return
        trial = self._trial(node, self.facts(node), move)
        if node.has_tried(trial):
            return
        node.tried.add(step := (trial.tactic, trial.heartbeats))
        self._screen.heartbeats += STEP_BEATS
        if known := self._screen.memory.failures.get((node.goal.key, *step)):
            self._screen.heartbeats += known.heartbeats
            self._take(node, move, trial, known)
        else:
            self._waiting.append((node, move, trial))

    def _run_waiting(self) -> None:
        waiting, outcomes = self._waiting, {}
        # A goal that cannot be made again costs only these steps.
        with self.noting_faults():
            outcomes = self._screen.attempt([trial for _, _, trial in waiting])
        self._waiting = []
        for node, move, trial in waiting:
            if outcome := outcomes.get(trial):
                self._lookahead.learn(move, trial, outcome.heartbeats)
                ran_out = outcome.tag and outcome.heartbeats >= trial.heartbeats
                if outcome.tag == "error" or ran_out:
                    step = node.goal.key, trial.tactic, trial.heartbeats
                    self._screen.memory.failures[step] = outcome
                self._take(node, move, trial, outcome)

    def _take(self, node: Node, move: Move, trial: Trial, outcome: Outcome) -> None:
        self.statistics.tried(node, move, outcome)
        node.spent += outcome.heartbeats
        node.is_heavy |= effort.is_heavy(move, outcome.heartbeats, trial.heartbeats)
        has_ended = outcome.tag == "error" if outcome.tag else trial.keep
        if has_ended and outcome.heartbeats < trial.heartbeats:
            node.settled.add(trial.tactic)
        if outcome.tag or (move.effect is Effect.CLOSES and not outcome.closed):
            self._fail(node, move, trial, outcome)
            return
        self._overruns[move.tactic.text] = 0
        if self._request.steering.strict and outcome.rests_on:
            return
        tactic = as_run(named(self.facts(node), move.tactic), outcome.text)
        step = Script.of(node.goal, tactic, outcome, move.rule, move.effect)
        if outcome.closed:
            self._finish(node, step)
        elif self._is_progress(node, outcome):
            self._branch(node, move, step, outcome)

    def _fail(self, node: Node, move: Move, trial: Trial, outcome: Outcome) -> None:
        node.wasted[move.tactic.family] += outcome.heartbeats
        ran_out = outcome.tag and trial.heartbeats <= outcome.heartbeats
        if ran_out or move.budget.is_decider:
            self._overruns[move.tactic.text] += outcome.heartbeats // (1 if ran_out else 2)
        if ran_out and effort.may_retry(node, move, self._request.heartbeats):
            again = effort.retried(move)
            self._push(node, again.cost, again)
        if move.otherwise:
            self._offer(node, [(move.rule, move.otherwise)])
        if refused := _refused_lemma(move, trial, outcome):
            # One lemma that `grind` finds no pattern in fails the whole call: go on without it.
            grind, lemma = refused
            self._rules.patternless.add(lemma)
            tactic = move.tactic.with_last(grind.without(lemma))
            self._push(node, move.cost, replace(move, tactic=tactic))

    def _is_progress(self, node: Node, outcome: Outcome) -> bool:
        goals, reach = outcome.goals, 1 + self._request.steering.is_wide
        is_small = len(goals) <= reach * MAX_GOALS and len(node.path) < reach * MAX_DEPTH
        is_circular = any(goal.key in node.ancestors for goal in goals)
        return is_small and not (is_circular or outcome.entangled)

    def _child(self, node: Node, goal: Goal, path: Path, only: tuple[Move, ...]) -> Node:
        """Equal goals are one node if the rules would treat them alike, or if one is proved."""
        key = goal.key, path.is_condition, only
        new = Node(goal, path, node.ancestors | {goal.key}, only)
        return self._proved.get(goal.key) or self.nodes.setdefault(key, new)

    def _branch(self, node: Node, move: Move, step: Script, outcome: Outcome) -> None:
        goals, path = outcome.goals, node.path.after(move)
        toll = move.toll + EXPOSED_COST * node.is_exposed
        node.simplified |= move.normalises
        node.is_exposed |= move.effect is Effect.EXPOSES and move.normalises
        planned = (tuple(replace(m, rule=move.rule) for m in each) for each in move.next_moves)
        children = [self._child(node, goal, path, next(planned, ())) for goal in goals]
        if move.effect is Effect.STATES_LEMMA and node.guesses:
            children[0].guesses = _other_guesses(node.guesses, move)
        if node.goal.size and toll > 0 and not move.effect.has(Trait.LONGER):
            growth = math.log((max(goal.size for goal in goals) + 3) / (node.goal.size + 3))
            toll += min(max(0.5 * growth, -0.25 * toll), 0.8)
        edge = Edge(node, step, outcome, children, node.cost + toll, move.is_long_shot)
        node.edges.append(edge)
        for child in children:
            child.parents.append(edge)
            child.is_heavy |= node.is_heavy
        self._advance(edge)

    def _advance(self, edge: Edge) -> None:
        """Work on one of a step's goals at a time. Each one solved makes the rest more urgent."""
        left = [child for child in edge.children if not child.script]
        if edge.states_guess and len(left) == 1:
            edge.parent.guesses, edge.parent.simplified = (), True
        if left:
            solved = len(edge.children) - len(left)
            discount = min(0.3 * solved, max(edge.cost - edge.parent.cost - 0.1, 0))
            discount += PROVED_GUESS_DISCOUNT * (edge.states_guess and solved)
            rest = 0.0 if edge.step.effect.has(Trait.PLANNED) else 0.1 * min(len(left) - 1, 4)
            is_claim_first = edge.states_guess or edge.step.effect is Effect.STATES_FACT
            self._activate(left[-1 if is_claim_first else 0], edge.cost + rest - discount)
        else:
            scripts = tuple(child.script for child in edge.children if child.script)
            self._finish(edge.parent, replace(edge.step, children=scripts))

    def _finish(self, node: Node, script: Script) -> None:
        if not node.script:
            node.script, self._proved[node.goal.key] = script, node
            for edge in node.parents:
                self._advance(edge)


def _refused_lemma(move: Move, trial: Trial, outcome: Outcome) -> tuple[Grind, str] | None:
    """The `grind` that ends a move, and the lemma in its list at which the error is."""
    *above, line = trial.tactic.split("\n")
    grind = move.tactic.last
    if outcome.tag != "error" or outcome.line <= len(above) or not isinstance(grind, Grind):
        return None
    lemma = grind.lemma_at(len(line) - outcome.column)
    return (grind, lemma) if lemma else None


def _is_repeated(move: Move, path: Path) -> bool:
    return move.effect is Effect.SIMPLIFIES and move.tactic.text in path.tactics[-1:]


def _is_outdated(node: Node, move: Move) -> bool:
    """Once one guess is proved, the others are stated after it instead."""
    return move.effect is Effect.STATES_LEMMA and not node.guesses


def _other_guesses(guesses: tuple[Move, ...], stated: Move) -> tuple[Move, ...]:
    """Those that were passed over come again last: the stated one may be what they lacked."""
    at = [guess.tactic for guess in guesses].index(stated.tactic)
    others = (*guesses[at + 1 :], *guesses[:at])
    return tuple(replace(a, cost=b.cost) for a, b in zip(others, guesses, strict=False))
