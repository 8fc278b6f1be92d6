import pytest

from lean_pool.checker.checker import Checker
from messages.lean import Place


@pytest.fixture(scope="module")
def ask(source):
    checker = Checker()

    def ask(text, request, hole=0, **fields):
        file = source(text)
        place = Place(source=file.digest(), hole=hole)
        return checker.handle(file, request(job="j", place=place, **fields))[0]

    yield ask
    checker.close()
