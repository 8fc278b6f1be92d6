"""Best-first search over goals. Equal goals are merged, and each is solved on its own."""

import contextlib
import functools
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lean_pool.backend.screen import (
    Goal,
    LemmasFor,
    Outcome,
    Screen,
    Started,
    Suggesting,
    SuggestionsFor,
    Trial,
    Work,
)
from lean_pool.search import conversions, costs, effort, moves
from lean_pool.search.graph import EXPOSED_COST, Edge, Entry, Later, Node
from lean_pool.search.hints import hinted_moves
from lean_pool.search.library_moves import library_moves
from lean_pool.search.lookahead import Lookahead
from lean_pool.search.moves import Move, Path
from lean_pool.search.partial import best_partial
from lean_pool.search.polish import Polisher
from lean_pool.search.precedents import adapted
from lean_pool.search.predicate_moves import predicate_moves
from lean_pool.search.premise_moves import grind_with, premise_moves, whole_proofs, without_item
from lean_pool.search.program_moves import LIBRARY_NAMES, program_moves
from lean_pool.search.script import Script, for_each_goal
from lean_pool.search.suggested import lemma_moves, preparations, questions, suggested_moves
from messages.lean import Lemma, Shape
from messages.pool import Exploration, Explore, LeanError
from messages.tactics import OPTIONAL_TACTICS, gist, named, uses_any

MAX_DEPTH = 22
MAX_GOALS = 12
PREMISES = 32
# What a step and a question cost beyond Lean's count, in the same unit.
STEP_BEATS, QUESTION_BEATS = 3, 60
# Each time that a step runs out of heartbeats, it comes again later with more.
RETRY_COST = 0.8
# A guess that was proved is progress, so the search would rather go on from there.
PROVED_GUESS_DISCOUNT = 0.12
# These steps can turn a true goal into a false one, which a few small values often show.
GUESSES = ("generalize", "congr", "guess", "apply")
# These make a goal longer without making it harder.
EXPANSIONS = (
    "induction", "have", "expose", "invariant", "round", "step", "use", "reads", "mirror", "unwrap",
)  # fmt: skip


class Search:
    def __init__(self, screen: Screen, request: Explore, table: costs.Table = costs.FITTED) -> None:
        self._screen, self._request, self._table = screen, request, table
        self.history: list[tuple[Node, Move, Outcome]] = []
        self._nodes: dict[int, Node] = {}
        self._queue: list[Entry] = []
        self._order = itertools.count()
        self._patternless: set[str] = set()
        memory = screen.file.memory(request.place.hole)
        self._failures, self._suggestions = memory.failures, memory.suggestions
        self._steps = 0
        self._faults: list[str] = []
        self._overruns: Counter[str] = Counter()
        """By tactic, the heartbeats of the trials that ran out since it last worked."""
        self._waiting: list[tuple[Node, Move, Trial]] = []
        lacking = OPTIONAL_TACTICS.keys() - screen.offered(list(OPTIONAL_TACTICS))
        self._is_lacking = functools.cache(lambda tactic: uses_any(tactic, lacking))
        self._precedents = screen.precedents(12)
        self._existing = frozenset(screen.existing([*LIBRARY_NAMES, *conversions.LIBRARY_NAMES]))
        self._lookahead = Lookahead(self._weariness, self._work)

    def run(self) -> Exploration:
        with self._screen.working_ahead(self._choose):
            scripts = [self._solve(goal) for goal in self._screen.roots()]
        found = [script for script in scripts if script]
        # Where trials go in batches, each single one costs a whole run of Lean.
        if len(found) == len(scripts) and self._screen.batch_size == 1:
            kept = (*self._request.hints.endings, *self._request.hints.steps)
            with self._noting_faults():
                found = list(map(Polisher(self._screen, kept).polish, found))
        return Exploration(
            proof=for_each_goal([str(s) for s in found]) if len(found) == len(scripts) else None,
            rests_on=tuple(name for script in found for name in script.cited_holes()),
            states=len(self._nodes),
            steps=self._steps,
            faults=tuple(self._faults),
        )

    @contextlib.contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except LeanError as error:
            if self._screen.seconds_left > 0:
                self._faults.append(gist(str(error)))

    def partial_proof(self) -> str | None:
        """After a search that failed, at a hole with one goal."""
        if len(self._screen.hole.goals) != 1:
            return None
        script = best_partial(self._screen, next(iter(self._nodes.values())), self._shape)
        return str(script) if script else None

    def _solve(self, goal: Goal) -> Script | None:
        goal.key = self._screen.key(goal)
        # An earlier goal's open nodes count as queued, though the queue is cleared.
        self._nodes = {key: node for key, node in self._nodes.items() if node.script}
        root = self._nodes[goal.key] = Node(goal, Path(), frozenset({goal.key}))
        self._queue.clear()
        self._activate(root, 0.0)
        self._waiting.clear()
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
            with self._noting_faults():
                if isinstance(task, Move):
                    self._try(node, task)
                else:
                    self._screen.heartbeats += QUESTION_BEATS
                    self._offer(node, task.moves(node))
        return root.script

    def _weariness(self, node: Node, task: Move | Later, expected: Counter[str]) -> float:
        if isinstance(task, Move):
            return effort.weariness(node, task, self._overruns[task.tactic], expected)
        return node.weariness()

    def _has_budget(self) -> bool:
        return self._screen.heartbeats < self._request.heartbeats and self._screen.seconds_left > 0

    def _push(self, node: Node, cost: float, task: Move | Later) -> None:
        heapq.heappush(self._queue, (node.cost + cost, next(self._order), 0.0, node, task))

    def _offer(self, node: Node, offered: Iterable[Move]) -> None:
        for move in offered:
            is_repeat = move.kind == "simp" and move.tactic == node.path.last_tactic
            if not (is_repeat or self._is_lacking(move.tactic)):
                fitted = costs.corrected(move, node.path, self._table)
                # From 4.35, `constructor` warns if several fit, and `constructor!` does not.
                is_pick = move.tactic.endswith("constructor") and move.tactic != "constructor"
                is_pick |= (move.tactic, move.kind) == ("constructor", "guess")
                if is_pick and not self._is_lacking("constructor!"):
                    fitted = replace(fitted, tactic=f"{fitted.tactic}!")
                self._push(node, fitted.cost - effort.head_start(node, fitted), fitted)

    def _activate(self, node: Node, cost: float) -> None:
        """Queue a goal, or queue it again if a clearly cheaper way to it was found."""
        if cost < node.cost - 0.3:
            node.cost = cost
            if node.only:
                self._offer(node, node.only)
                return
            self._offer(node, lemma_moves(node.guesses))
            self._push(node, 0.0, Later(self._from_shape))
            lemmas = LemmasFor(node.goal, PREMISES)
            self._push(node, 0.45 if node.path.kinds else 0.3, Later(self._from_premises, lemmas))

    def _shape(self, node: Node) -> Shape:
        if not node.shape:
            shape, hidden = self._screen.shape(node.goal), node.path.hidden
            shown = {
                "definitions": tuple(d for d in shape.definitions if d.name not in hidden),
                "calls": tuple(call for call in shape.calls if call.function not in hidden),
            }
            node.shape = shape.model_copy(update=shown)
        return node.shape

    def _from_shape(self, node: Node) -> Iterator[Move]:
        if node.path.last in GUESSES and self._is_false(node):
            return
        shape, path = self._shape(node), node.path
        if not path.kinds:
            yield from moves.typed(shape)
        yield from hinted_moves(self._request.hints, shape, path)
        yield from moves.closers(shape, path)
        yield from program_moves(shape, path, self._existing)
        yield from conversions.conversions(shape, path, self._existing)
        yield from preparations(shape, path)
        yield from predicate_moves(shape, path)
        yield from library_moves(shape, path)
        for kind in (moves.connectives, moves.unfoldings, moves.case_splits, moves.hypotheses):
            yield from kind(shape, path)
        if len(path.kinds) < 5:
            whole = set(path.kinds) <= {"intro"}
            yield from adapted(self._precedents, self._screen.hole.declaration, shape, whole=whole)
        yield from moves.inductions(shape, path)
        yield from moves.generalisations(shape, path)
        for cost, method in questions(shape, path, is_plain=self._request.is_plain):
            ask = functools.partial(self._from_suggestions, method)
            self._push(node, cost, Later(ask, SuggestionsFor(node.goal, method, path.hidden)))

    def _is_false(self, node: Node) -> bool:
        self._screen.heartbeats += QUESTION_BEATS
        node.is_false = self._screen.is_false(node.goal)
        return node.is_false

    def _from_suggestions(self, method: Suggesting, node: Node) -> Iterator[Move]:
        question, before = (node.goal.key, method, node.path.hidden), self._screen.heartbeats
        if question not in self._suggestions:
            answer = self._screen.suggestions(node.goal, method, node.path.hidden)
            self._suggestions[question] = answer, self._screen.heartbeats - before
        found, spent = self._suggestions[question]
        self._screen.heartbeats = before + spent
        if method != "lemmas":
            return suggested_moves(method, found)
        node.guesses = tuple(found)
        return lemma_moves(found)

    def _from_premises(self, node: Node) -> Iterator[Move]:
        lemmas = self._screen.premises(node.goal, PREMISES, detailed=False)
        if self._request.strict:
            erased = tuple(f"-{x.name}" for x in lemmas if x.rests_on_sorry and x.is_simp)
            lemmas = [lemma for lemma in lemmas if not lemma.rests_on_sorry]
            if erased:
                path = replace(node.path, carried=node.path.carried + erased)
                yield from moves.closers(self._shape(node), path)
        self._push(node, 0.6, Later(lambda node: self._from_grind(node, lemmas)))
        yield from premise_moves(self._shape(node), node.path, lemmas)

    def _from_grind(self, node: Node, lemmas: list[Lemma]) -> Iterator[Move]:
        names = [f"= {x.name}" if x.forward else x.name for x in lemmas]
        shape = self._shape(node)
        yield from grind_with(shape, [n for n in names if n not in self._patternless])
        not_simp = [x.name for x in lemmas if not (x.is_simp or x.name in self._patternless)]
        yield from whole_proofs(shape, node.path, not_simp, self._existing)

    def _mend_grind(self, node: Node, move: Move, column: int) -> None:
        """One lemma that `grind` finds no pattern in fails the whole call: go on without it."""
        if mended := without_item(move.tactic, column):
            self._patternless.add(mended[1])
            self._push(node, move.cost, replace(move, tactic=mended[0]))

    def _trial(self, node: Node, shape: Shape, move: Move) -> Trial:
        tactic, limit = named(shape, move.tactic), effort.limit(node, move)
        return Trial(node.goal, tactic, limit, move.toll is not None, move.kind == "grind")

    def _work(self, node: Node, task: Move | Later) -> Work | None:
        """What Lean would have to do for a task in the queue."""
        if isinstance(task, Later):
            asked = task.work
            is_known = isinstance(asked, SuggestionsFor) and (
                (node.goal.key, asked.method, asked.done) in self._suggestions
            )
            return None if is_known else asked
        if not node.shape or (task.kind == "have" and not node.guesses):
            return None
        trial = self._trial(node, node.shape, task)
        step = trial.tactic, trial.heartbeats
        return None if step in node.tried or (node.goal.key, *step) in self._failures else trial

    def _choose(self, started: Started) -> Work | None:
        return self._lookahead.choose(self._queue, self._waiting, started)

    def _try(self, node: Node, move: Move) -> None:
        """An earlier search's failure is charged again but not run, so the outcome is the same."""
        if move.kind == "have" and not node.guesses:
            return
        trial = self._trial(node, self._shape(node), move)
        if (step := (trial.tactic, trial.heartbeats)) in node.tried:
            return
        node.tried.add(step)
        self._steps += 1
        self._screen.heartbeats += STEP_BEATS
        if known := self._failures.get((node.goal.key, *step)):
            self._screen.heartbeats += known.heartbeats
            self._take(node, move, trial.heartbeats, known)
        else:
            self._waiting.append((node, move, trial))

    def _run_waiting(self) -> None:
        waiting, outcomes = self._waiting, {}
        # A goal that cannot be made again costs only these steps.
        with self._noting_faults():
            outcomes = self._screen.attempt([trial for _, _, trial in waiting])
        self._waiting = []
        for node, move, trial in waiting:
            if outcome := outcomes.get(trial):
                self._lookahead.learn(trial, outcome.heartbeats)
                ran_out = outcome.tag and outcome.heartbeats >= trial.heartbeats
                if outcome.tag == "error" or ran_out:
                    self._failures[node.goal.key, trial.tactic, trial.heartbeats] = outcome
                self._take(node, move, trial.heartbeats, outcome)

    def _take(self, node: Node, move: Move, limit: int, outcome: Outcome) -> None:
        self.history.append((node, move, outcome))
        node.spent += outcome.heartbeats
        node.is_heavy |= effort.is_heavy(move, outcome.heartbeats, limit)
        if outcome.tag:
            self._overruns[move.tactic] += outcome.heartbeats * (limit <= outcome.heartbeats)
            node.wasted[move.family] += outcome.heartbeats
        else:
            self._overruns[move.tactic] = 0
        if outcome.tag and limit <= outcome.heartbeats and limit < move.heartbeats:
            cost = move.cost + RETRY_COST * (1 + move.retries)
            self._push(node, cost, replace(move, cost=cost, retries=move.retries + 1))
        if outcome.tag and move.otherwise:
            self._offer(node, [move.otherwise])
        if outcome.tag == "error" and move.kind == "grind":
            self._mend_grind(node, move, outcome.column)
        if outcome.tag or (self._request.strict and outcome.rests_on):
            return
        if outcome.closed:
            self._finish(node, outcome, ())
        elif move.toll is not None:
            self._branch(node, move, move.toll, outcome)

    def _branch(self, node: Node, move: Move, toll: float, outcome: Outcome) -> None:
        goals = outcome.goals
        if outcome.entangled or len(goals) > MAX_GOALS or len(node.path.kinds) >= MAX_DEPTH:
            return
        if any(goal.key in node.ancestors for goal in goals):
            return
        node.simplified |= move.normalises
        toll += EXPOSED_COST * node.is_exposed
        node.is_exposed |= move.kind == "expose" and move.normalises
        path = node.path.after(move)
        children = [
            self._nodes.setdefault(goal.key, Node(goal, path, node.ancestors | {goal.key}))
            for goal in goals
        ]
        for child, only in zip(children, move.next_moves, strict=False):
            child.only = only
        if move.kind == "have" and node.guesses:
            # Those that were passed over come again last: this one may be what they lacked.
            at = [guess.tactic for guess in node.guesses].index(move.tactic)
            children[0].guesses = node.guesses[at + 1 :] + node.guesses[:at]
        if node.goal.size and move.kind not in EXPANSIONS:
            growth = math.log((max(goal.size for goal in goals) + 3) / (node.goal.size + 3))
            toll += min(max(0.5 * growth, -0.25 * toll), 0.8) if toll > 0 else 0
        edge = Edge(node, outcome, children, node.cost + toll, move.kind)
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
            rest = 0.0 if edge.is_planned else 0.1 * min(len(left) - 1, 4)
            self._activate(left[-1 if edge.states_guess else 0], edge.cost + rest - discount)
        else:
            scripts = tuple(child.script for child in edge.children if child.script)
            self._finish(edge.parent, edge.outcome, scripts)

    def _finish(self, node: Node, outcome: Outcome, below: tuple[Script, ...]) -> None:
        if not node.script:
            node.script = Script(
                node.goal, outcome.text, below, outcome.rests_on, outcome.heartbeats
            )
            for edge in node.parents:
                self._advance(edge)
