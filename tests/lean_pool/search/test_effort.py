from collections import Counter

from lean_pool.backend.goals import Goal
from lean_pool.search.engine import effort
from lean_pool.search.engine.graph import Node
from lean_pool.search.moves import TYPED, Budget, Effect, Move, Path
from lean_pool.search.tactics import Grind, Simp

A = ("a",)


def node(*effects, **state):
    return Node(Goal(0), Path(effects), frozenset(), **state)


def weariness(node, move):
    return effort.weariness(node, move, 0, Counter())


def test_a_failure_puts_off_its_family_but_not_what_a_person_would_type():
    tired = node(wasted=Counter(simp=2000))
    assert weariness(tired, Move(Simp(all=True), 1)) > weariness(tired, Move(Grind(), 1)) == 0
    assert weariness(tired, Move(Simp(all=True), 1, budget=TYPED)) == 0


def test_only_the_first_grind_at_a_goal_has_a_head_start():
    move, path = Move(Grind(lemmas=A), 1), (Effect.EXPOSES, Effect.SIMPLIFIES)
    fresh, tired = node(*path), node(*path, wasted=Counter(grind=1))
    assert weariness(tired, move) >= effort.head_start(fresh, move) > weariness(fresh, move) == 0


def test_a_simp_that_may_loop_is_cut_short_unless_simp_is_slow_at_its_goal():
    risky, plain = Move(Simp(lemmas=A), 1), Move(Simp(), 1, budget=Budget(rarely_loops=True))
    light, heavy = node(Effect.INTRODUCES), node(Effect.INTRODUCES, is_heavy=True)
    assert effort.limit(light, risky) < effort.limit(light, plain) <= effort.limit(heavy, risky)
    assert effort.is_heavy(plain, 600, 1000) and not effort.is_heavy(plain, 1000, 1000)
