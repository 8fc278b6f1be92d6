import json
import operator
import random
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from messages.base import ProofhiveError
from messages.chat import Usage
from messages.sweeps import Plan, SweepCell
from proofhive.sweeps import statistics
from proofhive.sweeps.data import SweepData
from proofhive.sweeps.result_files import read_results
from proofhive.sweeps.spec import parse_spec
from proofhive.sweeps.verdict import compare

OUTCOMES = {"S": "solved", "-": "no_progress", "?": "crashed", "d": "sorry_decreased"}


def sweep_of(**arms):
    """A word for each target, with a letter for each seed."""
    cells = [
        SweepCell(arm=arm, target=str(target), seed=seed, outcome=OUTCOMES[letter])
        for arm, words in arms.items()
        for target, word in enumerate(words.split())
        for seed, letter in enumerate(word)
    ]
    return SweepData(list(arms), cells)


def judged(**arms):
    return compare(sweep_of(**arms))


@pytest.mark.parametrize(
    ("base", "arm", "verdict"),
    [
        ("-- --", "-- dd", "INCONCLUSIVE"),
        ("S- --", "-- SS", "INCONCLUSIVE"),
        ("SS --", "S- -S", "BEATS"),
        ("S- S-", "SS --", "NO BEATS"),
        ("S- -?", "SS SS", "INCONCLUSIVE"),
        ("S? --", "SS S?", "BEATS"),
        ("-? -- --", "S- S- --", "BEATS"),
        ("SS SS", "SS -?", "INCONCLUSIVE"),
        ("SS SS", "-- ??", "NO BEATS"),
    ],
)
def test_the_verdict(base, arm, verdict):
    assert judged(base=base, arm=arm).verdicts[0].verdict == verdict


def test_the_evidence_is_weighed_by_target_and_corrected_for_the_arms():
    found = judged(base="---- " * 6, good="SSSS " * 6, lucky="SSSS " + "---- " * 5)
    good, lucky = found.verdicts
    assert (good.p, good.p_corrected, lucky.p) == (2 / 64, 4 / 64, 1)
    assert good.warnings == lucky.warnings == ("a lead of this size could be chance.",)
    assert found.arms[1].interval == pytest.approx((0.6097, 1), abs=1e-4)
    assert list(found.caveats) == [
        "Domain",
        "API tier",
        "Budget",
        "Baseline stability",
        "Isolation",
    ]
    assert "Replace it" in judged(base="S- -S ??", arm="-- -- --").caveats["Baseline stability"]


def test_missing_cells_bias_no_rate_and_no_test():
    found = judged(base="S- " * 7 + "-- " * 3, c="S? " * 7 + "-? " * 3, d="S? -? " * 4 + "?? ??")
    assert [(arm.solved, arm.measured, arm.rate) for arm in found.arms[1:]] == [
        (7, 10, 0.7),
        (4, 8, 0.5),
    ]
    assert (found.verdicts[1].only_arm, found.verdicts[1].only_baseline) == ((), ("1", "3", "5"))


@given(st.integers(1, 6), st.floats(0, 1))
def test_pass_at_k_is_unbiased(attempts, chance):
    weights = [
        comb(attempts, c) * chance**c * (1 - chance) ** (attempts - c) for c in range(attempts + 1)
    ]
    for k in range(1, attempts + 1):
        rates = (
            statistics.pass_at(k, [(attempts, c), (k - 1, 0)]).rate for c in range(attempts + 1)
        )
        assert sum(map(operator.mul, weights, rates)) == pytest.approx(1 - (1 - chance) ** k)


def test_a_lead_that_was_bought_is_said_to_be():
    sweep = sweep_of(a="SSSS " * 4 + "---- " * 2, b="S--- " * 5 + "----")
    price = {"a": Usage(cost=1), "b": Usage(cost=5.5)}
    sweep.cells = [cell.model_copy(update={"usage": price[cell.arm]}) for cell in sweep.cells]
    (found,) = compare(sweep).verdicts
    assert found.verdict == "BEATS" and found.value() == (
        "pass@1: 20.8% against 66.7%, at 5.5 times the US dollars. "
        "At equal cost (24 US dollars): 0.9 targets against 4.0."
    )
    assert "b solved more targets, but has the lower pass@1." in found.warnings


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ({"model": ["a", "b"], "temperature": [0.2]}, ["a temperature=0.2", "b temperature=0.2"]),
        ({"arms": [{"name": "x", "tools": [True, False]}]}, ["x tools=true", "x tools=false"]),
        ({"arms": [{"model": "m"}, {"model": "m", "samples": 4}]}, ["m", "m samples=4"]),
        ({"tries": ["rfl", "simp"]}, ["default"]),
        ({"tries": [["rfl"], []]}, ['tries=["rfl"]', "tries=[]"]),
        ({"roles": {"critic": {"model": ["a", "b"]}}}, [f"roles.critic.model={m}" for m in "ab"]),
    ],
)
def test_lists_make_a_grid_whose_arms_are_named_by_what_differs(spec, names):
    assert [arm.name for arm in parse_spec({"targets": "A.lean"} | spec, "spec").arms] == names


def test_equal_arms_are_told_apart_in_at_most_one_sweep_of_twenty():
    draw, claims = random.Random(1), 0
    for _ in range(400):
        # An arm's seeds share its luck with a target, as a model's do.
        chances = [draw.betavariate(0.5, 0.8) for _ in range(40)]
        arms = {
            arm: " ".join(
                "".join("S" if can and draw.random() < 0.8 else "-" for _ in range(4))
                for can in (draw.random() < chance for chance in chances)
            )
            for arm in ("a", "b")
        }
        claims += judged(**arms).verdicts[0].p_corrected < statistics.LEVEL
    assert 0 < claims <= 20


def test_arms_are_interleaved_and_the_order_follows_the_seed():
    plan = Plan.model_construct(arms="ab", aims=range(30), seeds=(1, 2))
    order = list(plan.order())
    assert order == list(plan.order()) and len(set(order)) == 120
    assert all(order[n][1:] == order[n + 1][1:] for n in range(0, 120, 2))
    assert {arm for arm, _, _ in order[::2]} == {0, 1}
    assert [target for _, target, _ in order[:60]] != [target for _, target, _ in order[60:]]


@pytest.mark.parametrize(
    ("new", "verdict", "why"),
    [
        ({"result_kind": "solved"}, "BEATS", "1 target solved to 0"),
        (
            {"final_sorry": 3, "result": {"success": True, "best_sorry": 999}},
            "INCONCLUSIVE",
            "nothing",
        ),
        ({"result_kind": "already_solved"}, "INCONCLUSIVE", "contamination"),
        ({"result_kind": "solved", "original_sorry": 2}, "INCONCLUSIVE", "contamination"),
        (
            {"result_kind": "solved", "original_sorry": 2, "name": "custom_A_L9"},
            "INCONCLUSIVE",
            "contamination",
        ),
        ({"result_kind": "provider_outage"}, "INCONCLUSIVE", "missing cells"),
        ({}, "INCONCLUSIVE", "missing cells"),
    ],
)
def test_older_result_files(tmp_path, new, verdict, why):
    usual = {"name": "custom_A_L7", "original_sorry": 3, "iterations": 8}
    for arm, fields in (("old", {"result_kind": "no_progress"}), ("new", new)):
        (tmp_path / f"{arm}_result.json").write_text(json.dumps(usual | {"provider": arm} | fields))
    found = compare(read_results([str(tmp_path)]), "old")
    assert found.verdicts[0].verdict == verdict and why in found.verdicts[0].reason
    assert found.caveats["Budget"] == "8 iterations per cell"
    assert not found.caveats["Isolation"].startswith("confirmed")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arms": []}, "at least one arm"),
        ({"temperature": []}, "the list for temperature is empty"),
        ({"iterations": [*range(1, 99)]}, "more than 64 arms"),
        ({"arms": [{"name": "a"}, {"name": "a"}]}, "two arms are named 'a'"),
        ({"arms": {"a": {}, "b": {"timout": 1}}}, "in the arm b, timout is not a setting"),
        ({"seeds": 0}, "seeds should have at least 1"),
        ({"seed": 3}, "seed is not a setting"),
        ({"questions": "q.jsonl"}, "either `targets` or `questions`"),
    ],
)
def test_a_bad_spec_gets_a_sentence(changes, message):
    with pytest.raises(ProofhiveError, match=message):
        parse_spec({"targets": "A.lean", "arms": [{}, {}]} | changes, "spec")
