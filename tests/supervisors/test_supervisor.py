import asyncio
import json
import os
import subprocess
import sys
import tempfile

from supervisors.supervisor import Supervisor
from tests.command import ROOT
from tests.counting import COUNTING, HEADER, Counter, Number


def test_a_team_with_no_lean_runs_on_the_same_supervisor_and_actors():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        run = subprocess.run(
            [sys.executable, "-c", "from tests.counting import main; main()", "3", "20"],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            text=True,
            start_new_session=True,
            timeout=200,
        )
    assert run.returncode == 0, run.stderr
    crash = "the odd agent raised ValueError: unlucky"
    assert json.loads(run.stdout) == [[1, 2, 3], [*range(1, 13), crash]]


class Tray:
    def __init__(self):
        self.deliveries = asyncio.Queue()
        self.send = self.deliveries.put_nowait

    def recall(self, log, run):
        pass


async def take_turns(log, turns):
    """A new supervisor on the log, for so many turns. Returns the envelopes that were answered."""
    tray, answered = Tray(), []
    supervisor = Supervisor(COUNTING, tray)
    running = asyncio.create_task(supervisor.run(log, HEADER, "r", Number(value=5)))
    await asyncio.sleep(0)
    while len(answered) < turns and not tray.deliveries.empty():
        delivery = tray.deliveries.get_nowait()
        answered.append(delivery.envelope.id)
        commit = await Counter().act(delivery.state, delivery.envelope)
        for following in await supervisor.commit(log, commit):
            tray.send(following)
    await supervisor.close(log)
    return answered, [number.value for number in (await running)[1:]]


def test_a_new_supervisor_goes_on_from_the_log_and_repeats_nothing(tmp_path):
    log = str(tmp_path / "log")
    assert asyncio.run(take_turns(log, 2)) == (["r#0", "r#1"], [1, 2])
    assert asyncio.run(take_turns(log, 9)) == (["r#2", "r#3", "r#4"], [1, 2, 3, 4, 5])
    assert asyncio.run(take_turns(log, 9)) == ([], [1, 2, 3, 4, 5])
