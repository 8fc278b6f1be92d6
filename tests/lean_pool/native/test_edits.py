"""A warm checker elaborates only from the first change, and must answer as a new one does."""

import contextlib
import random

import pytest

from lean_pool.checker.checker import Checker
from messages import pool
from messages.lean import Place

START = [
    "def limit := 3",
    "theorem small : limit < 5 := by",
    "  decide",
    "namespace N",
    "theorem uses : limit < 6 := by",
    "  have := small",
    "  sorry",
    "end N",
    "theorem last : limit = 3 := by",
    "  sorry",
]
LINES = [
    *("def limit := 7", "  sorry", "  rfl", "  ", "", "-- a comment", "/- open", "-/", "#exit"),
    *("theorem extra : limit ≠ 4 := sorry", "set_option maxRecDepth 3", "@[irreducible]"),
]


def edited(lines, rng):
    """Often at the end, where an editor's user types."""
    at = rng.choice([len(lines), len(lines) - 1, rng.randrange(len(lines))])
    return [*lines[:at], *rng.sample(LINES, rng.randint(0, 1)), *lines[at + rng.randint(0, 1) :]]


def answers(checker, file, job):
    here = {"job": job, "place": Place(source=file.digest(), hole=0)}
    survey = checker.handle(file, pool.Open(**here))[0]
    proofs = {hole: "decide" for hole in survey.holes if not hole.obstacle}
    rulings = checker.handle(file, pool.Settle(**here, proofs=proofs))[0]
    return survey.holes, survey.errors, rulings


@pytest.mark.parametrize("seed", [1, 2])
def test_warm_and_cold_agree_over_random_edits(source, seed):
    rng, lines = random.Random(seed), START
    versions = [START, [*START, "  "], [*START, "  rfl"], ["def limit := 7", *START[1:]]]
    for _ in range(5):
        versions.append(lines := edited(rng.choice([START, lines, lines]), rng))
    with contextlib.closing(Checker()) as warm:
        for number, version in enumerate(versions[4 * (seed - 1) :]):
            file = source("".join(f"{line}\n" for line in version))
            with contextlib.closing(Checker()) as cold:
                assert answers(warm, file, str(number)) == answers(cold, file, "cold"), version


def test_warm_and_cold_agree_whichever_holes_the_pass_before_had(source):
    file = source(
        "theorem first : 1 < 2 := by\n  sorry\n"
        "theorem between : 2 < 3 := by\n  decide\n"
        "theorem filler : 3 < 4 := by\n  decide\n"
        "theorem last : 2 < 3 := by\n  sorry\n"
    )
    here = {"job": "j", "place": Place(source=file.digest(), hole=0)}
    with contextlib.closing(Checker()) as warm:
        first, last = warm.handle(file, pool.Open(**here))[0].holes
        early, late = {first: "decide"}, {last: "exact between"}
        for proofs in (late, early | late, early, late):
            rulings = warm.handle(file, pool.Settle(**here, proofs=proofs))[0]
            assert not any(ruling.fault or ruling.dependencies for ruling in rulings.values())
            with contextlib.closing(Checker()) as cold:
                assert rulings == cold.handle(file, pool.Settle(**here, proofs=proofs))[0]
