"""Each of the rules for Mathlib's tactics alone, on one goal. It needs a project with Mathlib:

    MATHLIB_PROJECT=FOLDER scripts/test tests/mathlib/check_rules.py

MATHLIB_IMPORTS can name the modules to import, where only a part of Mathlib is built.
"""

import contextlib
import os
from pathlib import Path

import pytest

from lean_pool.backend.process import Kills
from lean_pool.native.backend import Native
from lean_pool.project.sources import Projects
from tests.mathlib.rule_cases import CASES
from tests.rules import file_of, outcomes


@pytest.fixture(scope="module")
def opened():
    modules = os.environ.get("MATHLIB_IMPORTS", "Mathlib").split()
    text = file_of("".join(f"import {module}\n" for module in modules), CASES)
    source = Projects("native").source(Path(os.environ["MATHLIB_PROJECT"], "Rules.lean"), text)
    with contextlib.closing(Native(Kills())) as backend:
        yield backend, source


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_offers_a_step_that_lean_accepts(opened, rule):
    found = outcomes(*opened, CASES, rule)
    assert any(found.values()), found
