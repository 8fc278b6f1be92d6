"""Ray stays out of sight, and nothing of ours outlives the command."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil

from tests.command import ROOT, alive, objects, wait_for

EASY_THEN_HARD = """
    theorem easy (n : Nat) : n = n := sorry
    theorem hard (a b c : Nat) (h : a ^ 3 + b ^ 3 = c ^ 3) : a * b * c = 0 := sorry
    """


def midway(command, **variables):
    """A cold `prove` that has closed one hole and is deep in another, and its processes."""
    command.write("A.lean", EASY_THEN_HARD)
    process = command.start("prove", "A.lean", "--timeout", "90", "--json", "--write", **variables)
    news = (line for line in process.stderr if line.startswith("["))
    assert next(news) == "[1/2] A.lean:1:34: solved: easy\n"
    return process, psutil.Process(process.pid).children(recursive=True)


def test_ray_stays_on_loopback_holds_no_key_and_ctrl_c_keeps_what_is_proved(cold, server):
    # Were Ray to ask a cloud's metadata service, or to report usage, this proxy would hear of it.
    proxy = server.url.removesuffix("/v1")
    variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
    process, family = midway(cold, OPENAI_API_KEY="sk-kept-from-ray", **variables)
    addresses = set()
    for member in alive(family):
        with contextlib.suppress(psutil.NoSuchProcess):
            assert "sk-kept-from-ray" not in member.environ().values()
            for connection in member.net_connections():
                addresses |= {end.ip for end in (connection.laddr, connection.raddr) if end}
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=120)
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert server.requests == []
    assert (process.returncode, alive(family)) == (130, [])
    assert [result["status"] for result in objects(out)] == ["solved", "error"]
    assert "n = n := by rfl" in (cold.folder / "A.lean").read_text()
    assert "Ray" not in errors and "Traceback" not in errors


def test_nothing_outlives_a_kill(cold):
    process, family = midway(cold)
    assert len(family) > 9
    process.kill()
    process.communicate()
    wait_for(lambda: not alive(family))


def test_the_wheel_proves_the_demo_beside_a_messages_py_and_its_idle_team_ends(
    cold, tmp_path_factory
):
    built = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(built.glob("*.whl"))).extractall(built)
    path = {"PYTHONPATH": str(built)}
    where = [sys.executable, "-P", "-c", "import proofhive; print(proofhive.__file__)"]
    assert subprocess.check_output(where, env=os.environ | path, text=True).startswith(str(built))
    cold.write("messages.py", "raise SystemExit('the wrong messages')")
    shutil.copyfile(ROOT / "examples/Demo.lean", cold.folder / "Demo.lean")
    assert cold("up", "--idle", "0.08", **path).returncode == 0
    record = json.loads((cold.home / "host.json").read_text())
    family = psutil.Process(record["pid"]).children(recursive=True)
    results = cold.prove("Demo.lean", "--write", **path)
    assert [result["status"] for result in results] == ["solved"] * 6
    assert cold.complaints("Demo.lean") == []
    wait_for(lambda: not Path(record["folder"]).exists())
    assert family and not alive(family)
    assert cold("down").stderr == "No team was up.\n"


def test_importing_beside_a_messages_py_is_a_clear_error(tmp_path):
    (tmp_path / "messages.py").touch()
    run = subprocess.run(
        [sys.executable, "-c", "import proofhive"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "messages.py hides proofhive's own package `messages`; rename it" in run.stderr


def test_windows_is_pointed_to_wsl(monkeypatch, capsys):
    from proofhive.cli import app

    monkeypatch.setattr(sys, "platform", "win32")
    assert app.run(["prove", "A.lean"]) == 2
    assert "run it in WSL" in capsys.readouterr().err
