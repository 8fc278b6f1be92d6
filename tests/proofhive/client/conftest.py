import pytest

import proofhive


@pytest.fixture
def client(hive, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(hive.home))
    with proofhive.Client() as client:
        yield client
