import os
import re

import pytest
from hypothesis import settings

from lean_pool.project.sources import Projects
from tests.command import Command
from tests.scripted import Scripted

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=80)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def without_the_users_settings():
    ours = r"(?!PROOFHIVE_(LEAN|CACHE|CONDA_CHANNEL)$)PROOFHIVE_|OPENAI_|ANTHROPIC_|GLOBAL_LLM"
    ours += r"|LOCAL_LLM|.*_(API_KEY|BASE_URL|CHAT_MODEL_ID)$"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if re.match(ours, name)]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """Makes a Source from text. The first use installs Lean and compiles the worker."""
    projects, folder = Projects("native"), tmp_path_factory.mktemp("sources")
    return lambda text: projects.source(folder / "Test.lean", text)


@pytest.fixture(scope="session")
def lean(source):
    return f"{source('').workspace.toolchain.root}/bin/lean"


@pytest.fixture(scope="session")
def warm_home(tmp_path_factory, lean):
    home = tmp_path_factory.mktemp("home")
    command = Command(home, home, lean)
    assert command("up", "--jobs", "2", "--idle", "10", PROOFHIVE_MUTE_S="12").returncode == 0
    yield home
    command("down")


@pytest.fixture
def hive(warm_home, tmp_path, lean):
    """The command line, with one warm team for all tests."""
    return Command(warm_home, tmp_path, lean)


@pytest.fixture
def cold(tmp_path_factory, tmp_path, lean):
    """The command line, with no team up."""
    command = Command(tmp_path_factory.mktemp("home"), tmp_path, lean)
    yield command
    if (command.home / "host.json").exists():
        command("down")


@pytest.fixture
def server():
    with Scripted() as scripted:
        yield scripted
