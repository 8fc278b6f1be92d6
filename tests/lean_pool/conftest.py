import contextlib

import pytest

from lean_pool.checker.checker import Checker
from lean_pool.project.sources import Projects
from messages.lean import Place


@contextlib.contextmanager
def asking(source):
    def ask(text, request, hole=0, **fields):
        file = source(text)
        place = Place(source=file.digest(), hole=hole)
        return checker.handle(file, request(job="j", place=place, **fields))[0]

    with contextlib.closing(Checker()) as checker:
        yield ask


@pytest.fixture(scope="module")
def ask(source):
    with asking(source) as ask:
        yield ask


@pytest.fixture(scope="session", params=["auto", "portable"])
def any_source(request, tmp_path_factory):
    """On each back end: `auto` is the native one wherever that compiles."""
    projects, folder = Projects(request.param), tmp_path_factory.mktemp("sources")
    return lambda text: projects.source(folder / "Test.lean", text)


@pytest.fixture(scope="module")
def ask_any(any_source):
    with asking(any_source) as ask:
        yield ask
