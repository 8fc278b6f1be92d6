"""The best partial proof in a search that found no whole one."""

import math
from collections.abc import Callable, Iterator

from lean_pool.backend.screen import Screen
from lean_pool.search.graph import Edge, Node
from lean_pool.search.script import Script
from messages.lean import Shape
from messages.tactics import grind, may_be_arithmetic, own_definitions, using

# These steps leave true goals where they start from one.
SAFE = frozenset({
    "intro", "constructor", "induction", "cases", "split", "simp", "unfold", "expose", "obtain",
    "subst", "ext", "invariant", "round", "step",
})  # fmt: skip
MAX_DEPTH, MAX_OPEN, MAX_FINISHED_STEPS = 4, 4, 8
CLOSER_BEATS = 1500
# A step must take more than this share off the work that is left.
STEP_COST = 0.1


def _steps(node: Node) -> Iterator[Edge]:
    for edge in node.edges:
        if edge.kind in SAFE and not any(child.is_false for child in edge.children):
            yield edge


def _open_nodes(node: Node, plan: dict[Node, Edge]) -> list[Node]:
    if node.script or node not in plan:
        return [] if node.script else [node]
    return [leaf for child in plan[node].children for leaf in _open_nodes(child, plan)]


def _best(node: Node, above: tuple[Node, ...] = ()) -> tuple[float, dict[Node, Edge]]:
    """The share of a goal's work that is left, and the steps that leave so little."""
    if node.script:
        return 0.0, {}
    left, plan = 1.0, dict[Node, Edge]()
    path = (*above, node)
    for edge in _steps(node) if len(path) <= MAX_DEPTH else ():
        # A goal that was reached by a shorter way is counted there.
        if any(c in path or len(c.path.kinds) < len(path) for c in edge.children if not c.script):
            continue
        below = [_best(child, path) for child in edge.children]
        share = sum(each for each, _ in below) / len(below)
        if len(below) == 1 and node.goal.size:
            share *= math.sqrt(min(1.0, edge.children[0].goal.size / node.goal.size))
        steps = {node: edge} | {n: e for _, each in below for n, e in each.items()}
        cost = 0.01 if edge.kind == "intro" else STEP_COST
        if share + cost < left and len(_open_nodes(node, steps)) <= MAX_OPEN:
            left, plan = share + cost, steps
    return left, plan


def _script(node: Node, plan: dict[Node, Edge]) -> Script:
    if node.script or node not in plan:
        return node.script or Script(node.goal, "sorry")
    below = tuple(_script(child, plan) for child in plan[node].children)
    return Script(node.goal, plan[node].outcome.text, below)


def plain_closers(shape: Shape) -> list[str]:
    own = own_definitions(shape)
    arithmetic = ["omega"] if may_be_arithmetic(shape) else []
    return ["rfl", *arithmetic, using("simp_all", own), grind(shape, own)]


def _finish_easy_goals(screen: Screen, root: Node, shape_of: Callable[[Node], Shape]) -> None:
    """The search stops at a step's first hard goal, so it has not tried those after that."""
    edges = list(_steps(root))
    edges += [below for edge in edges for child in edge.children for below in _steps(child)]
    waiting = [edge for edge in edges if any(c.cost == math.inf for c in edge.children)]
    for edge in sorted(waiting, key=lambda edge: edge.cost)[:MAX_FINISHED_STEPS]:
        for node in edge.children:
            if node.cost == math.inf and not node.script and screen.seconds_left > 0:
                closers = plain_closers(shape_of(node))
                for outcome in screen.run(node.goal, closers, CLOSER_BEATS, first=True):
                    if outcome.closed and not outcome.rests_on:
                        node.script = Script(node.goal, outcome.text)


def best_partial(screen: Screen, root: Node, shape_of: Callable[[Node], Shape]) -> Script | None:
    """With `sorry` for the goals left. None if no step gained anything, or a test refutes one."""
    _finish_easy_goals(screen, root, shape_of)
    plan = _best(root)[1]
    if not plan or any(screen.is_false(node.goal) for node in _open_nodes(root, plan)):
        return None
    return _script(root, plan)
