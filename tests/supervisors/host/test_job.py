"""The host's side of a job, with the counting team and no Ray."""

import asyncio
import importlib

import pytest

from messages.base import ProofhiveError
from messages.notices import JobEnded, Ready, Remark
from messages.orders import Start
from messages.settings import Settings
from messages.targets import TASK_NAME
from supervisors import teams
from supervisors.host.actors import HostActors
from supervisors.host.hosting import hosting_of
from supervisors.host.job import HostJob
from tests.command import ROOT
from tests.local_runtime import LocalRuntime, settle


class Notices(list):
    __call__ = list.append

    async def room(self):
        pass


class Host:
    def __init__(self, folder):
        self.runtime, self.folder, self.notices = LocalRuntime(), folder, Notices()
        self.actors = HostActors(self.runtime, hosting_of, None, on_cluster=False)
        self.work = hosting_of("counting").work

    def job(self, goal):
        opened = importlib.import_module("messages.counting").Opened
        about = {"job": "j", "settings": Settings()}
        (self.folder / TASK_NAME).write_text(opened(goal=goal, **about).model_dump_json())
        order = Start(team="counting", folder=str(self.folder), versions={}, keys={}, **about)
        return HostJob(self.actors, order, self.notices)

    def numbers(self):
        return (self.folder / "events.jsonl").read_text().count('"kind":"counted"')

    async def poll(self):
        for _ in range(3):
            await settle()
            self.actors.restore(self.actors.monitor.poll())


@pytest.fixture
def host(tmp_path, monkeypatch):
    for name in ("messages", "actors", "supervisors"):
        package = importlib.import_module(name)
        added = str(ROOT / "tests/counting_team" / name)
        monkeypatch.setattr(package, "__path__", [*package.__path__, added])
    monkeypatch.setattr(teams, "NAMES", (*teams.NAMES, "counting"))
    return Host(tmp_path)


async def test_a_job_that_is_stopped_before_it_has_its_log_takes_no_turn_and_can_go_on(host):
    job = host.job(5)
    await job.stop()
    await job.run(host.work)
    assert (host.notices, host.numbers()) == ([Ready(), JobEnded(stopped=True, checks={})], 0)
    await host.job(5).run(host.work)
    assert (host.notices[-1].stopped, host.numbers(), host.actors.jobs) == (False, 5, {})


async def test_a_turn_that_a_restart_lost_is_delivered_again(host):
    job = host.job(4)

    async def lose(delivery):
        pass

    host.runtime.actors["counting.even"].receive = lose
    running = asyncio.create_task(job.run(host.work))
    await host.poll()
    assert (running.done(), host.numbers()) == (False, 1)
    host.runtime.restart("counting.even")
    await host.poll()
    await running
    assert host.numbers() == 4
    assert Remark(message="counting.even has been restarted.") in host.notices


async def test_an_agent_that_is_gone_ends_its_run_and_then_the_host(host):
    job = host.job(4)
    host.runtime.lost.add("counting.even")
    await job.run(host.work)
    assert "the even agent cannot be reached" in (host.folder / "events.jsonl").read_text()
    with pytest.raises(ProofhiveError, match=r"counting\.even cannot run"):
        await host.poll()


async def test_a_failure_of_the_ticks_ends_the_job_with_that_error(host):
    async def fail(job):
        raise KeyError("tick")

    job = host.job(1)
    job.pool.remarks = fail
    with pytest.raises(KeyError, match="tick"):
        await job.run(lambda job: asyncio.Event().wait())
    assert host.actors.jobs == {}


async def test_parts_run_in_order_a_bounded_number_at_a_time_until_the_stop(host):
    job, running, begun = host.job(1), set(), []

    async def part():
        begun.append(len(running))
        running.add(asyncio.current_task())
        await settle()
        if len(begun) >= 6:
            await job.stop()
        running.remove(asyncio.current_task())

    await job.run_each([part] * 50, lambda: 3)
    assert (len(begun), max(begun), running) == (6, 2, set())


async def test_a_turn_that_keeps_ending_its_agent_ends_its_run(host):
    async def lose(delivery):
        pass

    job = host.job(4)
    running = asyncio.create_task(job.run(host.work))
    for _ in range(3):
        assert not running.done()
        host.runtime.actors["counting.even"].receive = lose
        await host.poll()
        host.runtime.restart("counting.even")
    await host.poll()
    await running
    assert "process ended 3 times in one turn" in (host.folder / "events.jsonl").read_text()


async def test_an_agents_traceback_is_kept_in_the_jobs_folder_and_the_error_names_it(host):
    async def fail(delivery):
        raise KeyError("x")

    job = host.job(4)
    host.runtime.actors["counting.even"]._act = fail
    await job.run(host.work)
    assert f"is in {host.folder}/faults.log" in (host.folder / "events.jsonl").read_text()
    assert "in fail" in (host.folder / "faults.log").read_text()


@pytest.mark.parametrize("owner", ["j", "another", ""])
async def test_a_failed_background_call_stops_only_the_job_that_it_was_for(
    host, owner, monkeypatch
):
    async def fail():
        raise KeyError("x")

    monkeypatch.setenv("PROOFHIVE_HOME", str(host.folder / "home"))
    job = host.job(1)
    running = asyncio.create_task(job.run(lambda job: job.stopped.wait()))
    await settle()
    await host.actors.monitor.send(fail(), owner)
    await host.poll()
    assert running.done() == (owner == "j")
    said = [notice.kind for notice in host.notices if "KeyError" in str(notice)]
    assert said == {"j": ["complaint"], "another": [], "": ["remark"]}[owner]
    await job.stop()
    await running
