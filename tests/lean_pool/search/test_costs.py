from hypothesis import given
from hypothesis import strategies as st

from lean_pool.search.engine import costs
from lean_pool.search.engine.costs import Sample, corrected, fit, situations
from lean_pool.search.moves import Effect, Move, Path
from lean_pool.search.rules import RULES
from lean_pool.search.tactics import Rewrite, Simp


def test_a_situation_has_no_name_from_the_target():
    assert situations("mine", Rewrite("my_lemma"), Path((Effect.SPLITS,))) == (
        "mine: rw, 1 lemma, later",
        "mine: rw after a step that splits",
    )


def test_the_table_speaks_only_of_rules_that_exist():
    assert {name.partition(":")[0] for name in costs.FITTED} <= {rule.name for rule in RULES}


def test_what_is_needed_more_for_its_effort_gets_cheaper():
    samples = [Sample(("any", "quick"), 1.0, None, 10, 0, n < 20) for n in range(100)]
    samples += [Sample(("any", "slow"), 1.0, None, 1000, 0, n < 20) for n in range(100)]
    samples += [Sample(("any", "rare"), 1.0, None, 10, 0, False)]
    table = fit(samples, {})
    assert table["quick"][0] < 0 < table["slow"][0] and table.keys() == {"quick", "slow"}


def test_a_step_pays_for_the_work_below_it_and_only_in_its_broad_situation():
    samples = [
        Sample((broad, f"{broad} {n % 2}"), 1.0, 1.0, 10, below, n < 200)
        for broad, below in (("shallow", 10), ("deep", 1000))
        for n in range(1000)
    ]
    table = fit(samples, {})
    assert table["shallow"][1] < 0 < table["deep"][1] and "deep 0" not in table


def test_a_fit_goes_on_from_the_table_and_keeps_what_it_saw_nothing_of():
    samples = [Sample(("any", "quick"), 1.0, None, 10, 0, n < 20) for n in range(100)]
    samples += [Sample(("any", "slow"), 1.0, None, 20, 0, n < 20) for n in range(100)]
    alone, table = fit(samples, {}), fit(samples, {"slow": (0.1, 0.2), "unseen": (0.1, 0)})
    assert table["slow"] == (round(alone["slow"][0] + 0.1, 2), 0.2)
    assert table["unseen"] == (0.1, 0)


@given(st.floats(0.01, 3), st.floats(0.01, 3), st.floats(-costs.LARGEST, costs.LARGEST))
def test_no_correction_makes_a_step_free(cost, toll, change):
    move = corrected("r", Move(Simp(), cost, toll), Path(), {"r: simp first": (change, change)})
    assert move.cost > 0 and move.toll > 0 and (change < 0.01 or move.cost > cost)


def test_a_step_of_a_broken_proof_keeps_its_cost():
    step = Move(Simp(), 0.3, 0.15, rule="old_step")
    assert corrected("old_step", step, Path(), {"simp: simp first": (0.3, 0.3)}) == step
    assert not [name for name in costs.FITTED if name.startswith("old_")]
