"""The tests that need Mathlib. CI cannot build it, so they run only when this folder is named:

    MATHLIB_PROJECT=FOLDER scripts/test tests/mathlib

The folder is a built Lake project that requires Mathlib. Where only a part of that is built,
MATHLIB_IMPORTS names the modules to import.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from lean_pool.project.sources import Projects
from tests.command import Command
from tests.lean_pool.conftest import asking


@pytest.fixture(scope="session")
def header():
    modules = os.environ.get("MATHLIB_IMPORTS", "Mathlib").split()
    return "".join(f"import {module}\n" for module in modules)


@pytest.fixture(scope="session")
def scratch():
    """A folder within the project."""
    folder = Path(tempfile.mkdtemp(prefix="proofhive-tests-", dir=os.environ["MATHLIB_PROJECT"]))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def source(header, scratch):
    projects = Projects("native")
    return lambda text: projects.source(scratch / "Test.lean", header + text)


@pytest.fixture(scope="module")
def ask(source):
    with asking(source) as ask:
        yield ask


@pytest.fixture
def hive(warm_home, scratch, lean):
    return Command(warm_home, Path(tempfile.mkdtemp(dir=scratch)), lean)
