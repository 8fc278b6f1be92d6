import asyncio
import sys
from pathlib import Path

import psutil
import pytest

from actors.kernel.outputs import cleaned, in_words
from actors.kernel.runner import Runner
from messages.kernel import Confinement, Execute, Input
from messages.settings import Limits
from tests.command import ROOT, alive, wait_for


def run(*cells, network=False, unsafe=False, inputs=(), keep_in=None, **limits):
    request = Execute(
        cells=cells,
        inputs=inputs,
        confinement=Confinement(python=sys.executable, network=network, unsafe=unsafe),
        limits=Limits(**limits),
        keep_going=True,
        keep_in=keep_in,
    )
    execution = asyncio.run(Runner().execute(request))
    assert not execution.fault
    return execution


def said(execution):
    return [in_words(cell.outputs, 2000) for cell in execution.cells]


def test_the_code_sees_its_inputs_and_nothing_else_of_the_users(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    (tmp_path / "data.csv").write_text("a\n1\n")
    (tmp_path / "other.txt").write_text("private")
    hidden = [tmp_path / "other.txt", tmp_path / "data.csv", ROOT / "README.md"]
    hidden += [path for path in Path.home().iterdir() if path.is_file()]
    execution = run(
        "print(open('data.csv').read().split())",
        "open('data.csv', 'a')",
        "import os; os.remove('data.csv')",
        f"print([p for p in {list(map(str, hidden))} if os.path.exists(p)])",
        "import glob; print(any(b'sk-secret' in open(p, 'rb').read() "
        "for p in glob.glob('/proc/[0-9]*/environ') if os.access(p, os.R_OK) and '/1/' not in p))",
        "import sys; each = '/', '/usr', '/dev', '/proc/sys/vm/swappiness', sys.prefix + '/lib'\n"
        "print([path for path in each if os.access(path, os.W_OK)])",
        "open('made.txt', 'w').write('x'); os.symlink('/usr/bin/env', 'link')",
        inputs=[Input(name="data.csv", path=str(tmp_path / "data.csv"))],
        keep_in=str(tmp_path / "kept"),
    )
    lines = said(execution)
    assert (
        lines[0] == "['a', '1']" and "Read-only file system" in lines[1] and "OSError" in lines[2]
    )
    assert lines[3:6] == ["[]", "False", "[]"]
    assert execution.files == ("made.txt",) and (tmp_path / "kept/made.txt").read_text() == "x"
    assert (tmp_path / "data.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize("network", [False, True])
def test_a_loopback_listener_is_reached_only_with_the_flag(server, network):
    code = f"import urllib.request as u; print(u.urlopen('{server.url}/models', timeout=9).status)"
    (line,) = said(run(code, network=network))
    assert (line == "200") is network and len(server.requests) == network


@pytest.mark.parametrize(
    ("code", "limit", "message"),
    [
        ("while True: pass", {"code_timeout": 1}, "ran for more than 1 s"),
        (
            "import time; x = b'x' * (600 << 20); time.sleep(60)",
            {"code_memory_mb": 400},
            "used more than 400 MB of memory",
        ),
        (
            "import subprocess, time\n"
            "for _ in range(20): subprocess.Popen(['sleep', '987'], start_new_session=True)\n"
            "time.sleep(60)",
            {"code_processes": 8},
            "started more than 8 processes",
        ),
        ("while True: print('x' * 9999)", {"code_output_mb": 0.5}, "limit|MB of output"),
        ("import os; os._exit(1)", {}, "ended the kernel"),
    ],
)
def test_each_limit_stops_the_code_and_keeps_what_ran_before(code, limit, message):
    first, stopped, last = run("print(1)", code, "print(3)", **limit).cells
    assert (first.status, stopped.status, last.status) == ("ok", "error", "not_run")
    assert any(part in stopped.error["evalue"] for part in message.split("|"))
    everyone = psutil.process_iter(["cmdline"])
    left = [process for process in everyone if process.info["cmdline"] == ["sleep", "987"]]
    wait_for(lambda: not alive(left), 20)


def test_the_disk_is_limited_wherever_the_code_can_write():
    fill = "for n in range(30): open(f'{}/{{n}}', 'wb').write(b'x' * (4 << 20))"
    lines = said(run(*map(fill.format, (".", "/dev/shm", "/tmp")), code_disk_mb=8))
    assert all("No space left on device" in line for line in lines)


def test_without_the_sandbox_the_inputs_are_still_only_copies(tmp_path):
    (tmp_path / "a").write_text("old")
    inputs = [Input(name="a", path=str(tmp_path / "a"))]
    assert run("open('a', 'w').write('new')", unsafe=True, inputs=inputs).is_clean
    assert (tmp_path / "a").read_text() == "old"


def test_outputs_lose_paths_and_pip_noise_and_nothing_else():
    text = (
        "Requirement already satisfied: x in /usr/lib\nCollecting data\u2026 done\n"
        "/opt/env/lib/python3.12/site-packages/a/b.py:3: Warning\nsaved /scratch/out/a.pdf 1/2\n"
        "https://example.org/home/x\n"
    )
    (output,) = cleaned([{"output_type": "stream", "name": "stdout", "text": text}])
    assert output["text"] == (
        "Collecting data\u2026 done\na/b.py:3: Warning\nsaved out/a.pdf 1/2\n"
        "https://example.org/home/x\n"
    )
