from hypothesis import given
from hypothesis import strategies as st

from lean_pool.search import costs
from lean_pool.search.costs import Sample, corrected, fit, situation
from lean_pool.search.moves import Move, Path


def test_a_situation_has_no_name_from_the_target():
    move = Move("rw [← my_lemma] at h", 1.0)
    assert (
        situation(move, Path(("cases",))) == "rw with lemmas backwards at a hypothesis after cases"
    )


def test_what_is_needed_more_for_its_effort_gets_cheaper():
    samples = [Sample("quick", 1.0, None, 10, n < 20) for n in range(100)]
    samples += [Sample("slow", 1.0, None, 1000, n < 20) for n in range(100)]
    samples += [Sample("rare", 1.0, None, 10, False)]
    table = fit(samples)
    assert table["quick"][0] < 0 < table["slow"][0] and "rare" not in table


@given(st.floats(0.01, 3), st.floats(0.01, 3), st.floats(-costs.LARGEST, costs.LARGEST))
def test_no_correction_makes_a_step_free(cost, toll, change):
    move = corrected(Move("simp", cost, toll), Path(), {"simp first": (change, change)})
    assert move.cost > 0 and move.toll > 0
