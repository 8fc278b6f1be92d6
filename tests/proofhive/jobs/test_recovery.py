"""Jobs that are killed, stopped or starved, and what is said meanwhile."""

import json
import os
import pty
import random
import re
import signal
import subprocess
import termios

from tests import fault_jobs
from tests.command import PROGRAM, objects, wait_for
from tests.faults import campaign
from tests.scripted import Fail, Silence

TWO = "theorem a : 1 = 1 := sorry\ntheorem b (n : Nat) : 0 + n = n := sorry\n"


def model(server, provider="local"):
    flags = ("--provider", provider, "--base-url", server.url, "--model", "m", "--samples", "1")
    return (*flags, "--try", "rfl", "--no-search")


def test_the_short_form_of_the_fault_script(hive, server):
    plans = [
        (fault_jobs.model, "Supervisor", "undelivered"),
        (fault_jobs.search, "gate", "gate"),
        (fault_jobs.repair, "Checker", "gate"),
        (fault_jobs.model, "Pool", "random"),
        (fault_jobs.model, "mute", "undelivered"),
    ]
    assert all(hit for *_, hit, _ in campaign(hive, server, plans, random.Random(1)))


def test_resume_finishes_what_ctrl_c_left_and_reports_the_whole_job(hive, server):
    path = hive.write("A.lean", TWO)
    hive.write("Done.lean", "example : 2 = 2 := sorry")
    server.script = [Silence(), "```lean\nomega\n```"]
    process = hive.start("prove", ".", "--write", "--json", "--out", "job", *model(server))
    assert {json.loads(process.stdout.readline())["status"] for _ in range(2)} == {"solved"}
    wait_for(lambda: server.requests)
    assert objects(hive("jobs", "--json").stdout)[-1]["state"] == "running"
    assert "is running; stop it before you resume it" in hive("resume", "job").stderr
    process.send_signal(signal.SIGINT)
    assert "is unfinished; `proofhive resume" in process.communicate(timeout=120)[1]
    assert path.read_text().count("sorry") == 1
    targets = (
        hive.folder / "job/targets.jsonl"
    )  # As after an upgrade, its source has another digest.
    targets.write_text(targets.read_text().replace('"instance":""', '"instance":"new"'))
    for _ in range(2):
        run = hive("resume", "job", "--json")
        assert (run.returncode, [r["status"] for r in objects(run.stdout)]) == (0, ["solved"] * 3)
    assert len(server.requests) == 2 and hive.complaints("A.lean") == []
    listed = objects(hive("jobs", "--json").stdout)[-1]
    assert (listed["state"], listed["statuses"]) == ("finished", {"solved": 3})


def test_resume_takes_up_a_run_that_a_wrong_key_ended_and_guards_the_new_key(hive, server):
    hive.write("A.lean", TWO)
    server.script = [Fail(401), "```lean\nomega\n```"]
    flags = ("--out", "job", *model(server, "mistral"))
    assert hive("prove", "A.lean:2", *flags, MISTRAL_API_KEY="the-wrong-key").returncode == 2
    key = {"MISTRAL_API_KEY": "the-right-key"}
    strangers = hive("resume", "job", PROOFHIVE_HOME=str(hive.folder / "elsewhere"), **key)
    assert "The job would send your MISTRAL_API_KEY to" in strangers.stderr
    assert hive("resume", "job", **key).returncode == 0
    assert [r.headers["authorization"][-9:] for r in server.requests] == ["wrong-key", "right-key"]


def test_apply_writes_the_patch_once_and_never_over_an_edit(hive):
    path = hive.write("A.lean", TWO)
    job = hive.prove("A.lean")[0]["job"]
    path.write_text(TWO + "-- edited\n")
    assert hive("apply", job).returncode == 2 and path.read_text() == TWO + "-- edited\n"
    path.write_text(TWO)
    assert [hive("apply", job).returncode for _ in range(2)] == [0, 0]
    assert hive.complaints("A.lean") == []


def test_json_logs_carry_the_run_ids(hive):
    hive.write("A.lean", TWO)
    logged = objects(hive("prove", "A.lean", "Gone.lean", "--log-format", "json").stderr)
    assert logged[0]["text"] == "Gone.lean does not exist."
    assert {each["run"] for each in logged if each["event"] == "run_ended"} == {"0.0", "0.1"}


def test_a_terminal_gets_a_live_line(hive, server):
    shown = r"━.* 1 hole done, 1 in hand, no reply yet"
    hive.write("A.lean", TWO)
    server.script = [Silence()]
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 70))
    environment = os.environ | {"PROOFHIVE_HOME": str(hive.home), "COLUMNS": "70"}
    command = [PROGRAM, "prove", "A.lean", *model(server)]
    process = subprocess.Popen(
        command, cwd=hive.folder, env=environment, stdout=theirs, stderr=theirs
    )
    seen = ""
    try:
        while not re.search(shown, seen) and len(seen) < 100_000:
            seen += os.read(ours, 4096).decode(errors="replace")
    finally:
        process.kill()
        process.wait()
    assert re.search(shown, seen) and re.search(r"\r.*0:00:\d\d", seen), seen[-600:]
