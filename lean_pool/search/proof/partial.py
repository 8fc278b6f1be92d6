"""The best partial proof in a search that found no whole one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from lean_pool.search.engine.graph import Edge, Node
from lean_pool.search.moves import Effect, Trait
from lean_pool.search.proof.script import Script
from lean_pool.search.tactics import Raw

MAX_DEPTH, MAX_OPEN, MAX_FINISHED_STEPS = 4, 4, 8
# A step must take more than this share off the work that is left.
STEP_COST = 0.1


def _steps(node: Node) -> Iterator[Edge]:
    for edge in node.edges:
        is_advice = edge.step.effect.has(Trait.SAFE) and not edge.is_long_shot
        if is_advice and not any(child.is_false for child in edge.children):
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
        if any(c in path or len(c.path) < len(path) for c in edge.children if not c.script):
            continue
        below = [_best(child, path) for child in edge.children]
        share = sum(each for each, _ in below) / len(below)
        if len(below) == 1 and node.goal.size:
            share *= math.sqrt(min(1.0, edge.children[0].goal.size / node.goal.size))
        steps = {node: edge} | {n: e for _, each in below for n, e in each.items()}
        cost = 0.01 if edge.step.effect is Effect.INTRODUCES else STEP_COST
        if share + cost < left and len(_open_nodes(node, steps)) <= MAX_OPEN:
            left, plan = share + cost, steps
    return left, plan


def _script(node: Node, plan: dict[Node, Edge]) -> Script:
    if node.script or node not in plan:
        return node.script or Script(node.goal, Raw("sorry"))
    below = tuple(_script(child, plan) for child in plan[node].children)
    return replace(plan[node].step, children=below)


def _finish_easy_goals(root: Node, close: Callable[[Node], Script | None]) -> None:
    """The search stops at a step's first hard goal, so it has not tried those after that."""
    edges = list(_steps(root))
    edges += [below for edge in edges for child in edge.children for below in _steps(child)]
    waiting = [edge for edge in edges if any(c.cost == math.inf for c in edge.children)]
    for edge in sorted(waiting, key=lambda edge: edge.cost)[:MAX_FINISHED_STEPS]:
        for node in edge.children:
            if node.cost == math.inf and not node.script:
                node.script = close(node)


def best_partial(
    root: Node, close: Callable[[Node], Script | None], is_false: Callable[[Node], bool]
) -> Script | None:
    """With `sorry` for the goals left. None if no step gained anything, or a test refutes one."""
    _finish_easy_goals(root, close)
    plan = _best(root)[1]
    if not plan or any(map(is_false, _open_nodes(root, plan))):
        return None
    return _script(root, plan)
