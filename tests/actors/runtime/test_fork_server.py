import json
import subprocess
import sys

import psutil
import pytest

from tests.command import ROOT, alive, wait_for

HOST = """
import pathlib, sys
from actors.runtime.fork_server import forking_python
import colorsys
with forking_python(pathlib.Path(sys.argv[1])):
    print(sys.executable, flush=True)
sys.stdin.read()
"""
SCRIPT = """
import json, os, sys
facts = [os.getpid(), "colorsys" in sys.modules, sys.argv[1:], os.getcwd(), dict(os.environ)]
print(json.dumps(facts), flush=True)
print(sys.stdin.readline(), end="", flush=True)
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@pytest.fixture
def server(tmp_path_factory):
    """The program that stands for Python, and the process behind it."""
    folder = tmp_path_factory.mktemp("f")
    with subprocess.Popen([sys.executable, "-c", HOST, folder], cwd=ROOT, **PIPES) as host:
        python = host.stdout.readline().strip()
        (process,) = psutil.Process(host.pid).children()
        yield python, process
        if alive([process]):
            process.kill()


def start(python, folder, name="script.py"):
    (folder / name).write_text(SCRIPT)
    command = [python, "-u", name, "a b", "é"]
    return subprocess.Popen(command, cwd=folder, env={"MINE": "1"}, **PIPES)


def test_a_script_has_the_servers_imports_and_everything_else_from_its_caller(server, tmp_path):
    facts, echo = start(server[0], tmp_path).communicate("hello\n", timeout=60)[0].splitlines()
    _, is_imported, arguments, folder, variables = json.loads(facts)
    assert is_imported and (arguments, folder, echo) == (["a b", "é"], str(tmp_path), "hello")
    assert variables["MINE"] == "1" and "PYTEST_CURRENT_TEST" not in variables


@pytest.mark.parametrize("killed", [0, 1])
def test_a_fork_and_its_launcher_end_together(server, tmp_path, killed):
    with start(server[0], tmp_path) as launcher:
        fork = json.loads(launcher.stdout.readline())[0]
        both = [psutil.Process(launcher.pid), psutil.Process(fork)]
        assert launcher.pid != fork
        both[killed].kill()
        wait_for(lambda: not alive(both))


def test_plain_python_runs_the_script_once_the_server_is_gone(server, tmp_path):
    server[1].kill()
    wait_for(lambda: not alive([server[1]]))
    facts, echo = start(server[0], tmp_path).communicate("hello\n", timeout=60)[0].splitlines()
    assert json.loads(facts)[1:3] == [False, ["a b", "é"]] and echo == "hello"


def test_rays_autoscaler_is_not_run(server, tmp_path):
    assert start(server[0], tmp_path, "monitor.py").communicate("", timeout=60)[0] == ""
