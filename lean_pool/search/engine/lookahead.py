"""Predicts what a search will ask of Lean next, so that spare cores can do it first. Pure.

The search takes the same steps in the same order as it would alone, and is charged the same
heartbeats. It only finds many of their outcomes ready.
"""

import functools
import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from lean_pool.backend.goals import Trial
from lean_pool.backend.questions import Started, Work
from lean_pool.search.engine.effort import RESORT_COST
from lean_pool.search.engine.graph import Entry, Node, Task
from lean_pool.search.moves import Move

# Work further down the queue is rarely reached.
REACH = 40


class Lookahead:
    def __init__(
        self,
        weariness: Callable[[Node, Task, Counter[str]], float],
        work: Callable[[Node, Task], Work | None],
    ) -> None:
        self._weariness, self._work = weariness, work
        self._usual: dict[str, float] = {}
        """By the name of a tactic, the share of its limit that it has lately used."""

    def learn(self, move: Move, trial: Trial, heartbeats: int) -> None:
        share, name = heartbeats / trial.heartbeats, move.tactic.last.name
        self._usual[name] = (2 * self._usual.get(name, share) + share) / 3

    def _expected(self, move: Move, trial: Trial, started: Started) -> int:
        if (progress := started.get(trial)) and progress.heartbeats is not None:
            return progress.heartbeats
        return int(self._usual.get(move.tactic.last.name, 0.0) * trial.heartbeats)

    def _upcoming(
        self, queue: Sequence[Entry], due: Sequence[tuple[Node, Move, Trial]], started: Started
    ) -> Iterator[Work]:
        """In the order that the search would take, if each trial that has not ended failed."""
        queue = list(queue)
        spent: defaultdict[Node, Counter[str]] = defaultdict(Counter)
        for node, move, trial in due:
            spent[node][move.tactic.family] += self._expected(move, trial, started)
        is_open = functools.cache(lambda node: node.is_wanted)
        closed: set[Node] = set()
        while queue:
            cost, order, weariness, node, task = heapq.heappop(queue)
            if node in closed or not is_open(node):
                continue
            now = self._weariness(node, task, spent[node])
            if (more := now - weariness) > RESORT_COST:
                heapq.heappush(queue, (cost + more, order, now, node, task))
            elif (work := self._work(node, task)) and all(work != trial for _, _, trial in due):
                yield work
                if work in started and started[work].closed:
                    closed.add(node)
                if isinstance(task, Move) and isinstance(work, Trial):
                    spent[node][task.tactic.family] += self._expected(task, work, started)

    def choose(
        self, queue: Sequence[Entry], due: Sequence[tuple[Node, Move, Trial]], started: Started
    ) -> Work | None:
        """`queue` is the search's heap, and `due` has the trials that it is waiting for."""
        upcoming = itertools.islice(self._upcoming(queue, due, started), REACH)
        return next((work for work in upcoming if work not in started), None)
