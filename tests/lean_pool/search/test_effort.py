from collections import Counter

from lean_pool.backend.screen import Goal
from lean_pool.search import effort
from lean_pool.search.graph import Node
from lean_pool.search.moves import TYPED_BEATS, Move, Path


def node(*kinds, **state):
    return Node(Goal(0), Path(kinds), frozenset(), **state)


def weariness(node, move):
    return effort.weariness(node, move, 0, Counter())


def test_a_failure_puts_off_its_family_but_not_what_a_person_would_type():
    tired = node(wasted=Counter(simp=2000))
    assert weariness(tired, Move("simp_all [a]", 1)) > weariness(tired, Move("grind", 1)) == 0
    assert weariness(tired, Move("simp_all", 1, heartbeats=TYPED_BEATS)) == 0


def test_only_the_first_grind_at_a_goal_has_a_head_start():
    move, fresh = Move("grind [a]", 1), node("expose", "simp")
    tired = node("expose", "simp", wasted=Counter(grind=1))
    assert weariness(tired, move) >= effort.head_start(fresh, move) > weariness(fresh, move) == 0


def test_a_simp_that_may_loop_is_cut_short_unless_simp_is_slow_at_its_goal():
    risky, plain = Move("simp [a]", 1), Move("simp", 1, rarely_loops=True)
    assert effort.limit(node("intro"), risky) < effort.limit(node("intro"), plain)
    assert effort.limit(node("intro", is_heavy=True), risky) >= effort.limit(node("intro"), plain)
    assert effort.is_heavy(plain, 600, 1000) and not effort.is_heavy(plain, 1000, 1000)
