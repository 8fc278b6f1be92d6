"""Each of the rules that need Mathlib alone, on one goal."""

import contextlib

import pytest

from lean_pool.backend.process import Kills
from lean_pool.native.backend import Native
from tests.mathlib.rule_cases import ABOVE, CASES
from tests.rules import file_of, outcomes


@pytest.fixture(scope="module")
def opened(source):
    with contextlib.closing(Native(Kills())) as backend:
        yield backend, source(file_of(ABOVE, CASES))


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_offers_a_step_that_lean_accepts(opened, rule):
    found = outcomes(*opened, CASES, rule)
    assert any(found.values()), found
