"""Kills each kind of process during jobs, and holds every job to an undisturbed one's outcome.

    python -m tests.faults --jobs 200 --seed 1

It runs on a two-node cluster of its own. Only processes that it started are signalled.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from actors.system.bubblewrap import bubblewrap
from lean_pool.project.sources import Projects
from tests import fault_jobs
from tests.cluster import ISOLATED, TwoNodes, mount_empty
from tests.command import Command, alive, objects
from tests.fault_jobs import AGENTS, VICTIMS
from tests.scripted import Scripted

# Beside at random: when a logged turn has yet to be sent on, and while the gate runs.
WORST_MOMENTS = ("undelivered", "gate")


def send(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Trial:
    """One job. With `small`, its folder is on a disk of its own that can be filled."""

    def __init__(self, command, server, kind, nodes=None, *, small=False):
        self.command, self.server, self.nodes = command, server, nodes
        self.out = Path(tempfile.mkdtemp(dir=command.folder))
        self.mark, self.folder = self.out / "mark", self.out / "disk/job"
        self.log = self.folder / "events.jsonl"
        if small:
            mount_empty(self.folder.parent, "2m")
        self.host = psutil.Process(json.loads((command.home / "host.json").read_text())["pid"])
        self.job, server.requests = kind(command, self.out, server), []
        self.began = time.monotonic()
        self.client = command.start(*self.job.arguments, "--json", "--out", self.folder)

    def find(self, *titles):
        found = []
        for process in alive((psutil.Process() if self.nodes else self.host).children(True)):
            with contextlib.suppress(psutil.Error, IndexError):
                words = process.cmdline()
                names = {words[-1], Path(words[0]).name.removeprefix("ray::").split(".")[0]}
                names |= {"kernel"} if any("ipykernel" in word for word in words) else set()
                if names.intersection(titles):
                    found.append(process)
        return found

    def entries(self):
        whole = self.log.read_text().rpartition("\n")[0] if self.log.exists() else ""
        return objects(whole)

    def wait(self, condition):
        """False if the job ends first."""
        while self.client.poll() is None:
            if condition():
                return True
            time.sleep(0.01)
        return False

    def is_at_the_gate(self):
        with contextlib.suppress(OSError, ValueError, psutil.Error, IndexError):
            fresh = time.time() - self.mark.stat().st_mtime < 0.1
            return fresh and psutil.Process(int(self.mark.read_text())).cmdline()[-1] == "gate"
        return False

    @contextlib.contextmanager
    def undelivered(self):
        """Holds the agents still once a commit is logged. Yields the agent that has yet to send."""
        agents, supervisor, speaker = self.find(*AGENTS), self.find("Supervisor"), None
        self.wait(lambda: any(entry["kind"] == "turn" for entry in self.entries()))
        try:
            while not speaker and self.client.poll() is None:
                send(supervisor, signal.SIGSTOP)
                time.sleep(0.4)
                send(agents, signal.SIGSTOP)
                before = len(self.entries())
                send(supervisor, signal.SIGCONT)
                time.sleep(0.2)
                turns = [e for e in self.entries()[before:] if e.get("sent") and e["cause"]]
                speaker = turns[0]["agent"].title() if turns else None
                send(() if speaker else agents, signal.SIGCONT)
            yield speaker
        finally:
            send(agents, signal.SIGCONT)

    def strike(self, victim):
        """Whether there was something to kill while the job was running."""
        running = self.client.poll() is None
        if victim == "node":
            self.nodes.replace_second()
            return running
        if victim == "disk":
            with contextlib.suppress(OSError):
                (self.folder.parent / "ballast").write_bytes(bytes(2**21))
            return running
        own = {"client": [self.client], "host": [self.host], "mute": self.find("Verifier")}
        found = own[victim] if victim in own else self.find(victim)
        send(found, signal.SIGSTOP if victim == "mute" else signal.SIGKILL)
        return running and bool(found)

    def disturb(self, victim, moment, delay):
        if moment == "gate":
            return self.wait(self.is_at_the_gate) and self.strike(victim)
        if moment == "random":
            self.wait(self.log.exists)
            time.sleep(delay)
            is_fleeting = victim in ("lean", "kernel")
            return (not is_fleeting or self.wait(lambda: self.find(victim))) and self.strike(victim)
        with self.undelivered() as speaker:
            struck = bool(speaker) and self.strike(victim)
            send(self.find(speaker) if victim != "mute" else (), signal.SIGKILL)
            return struck

    def finish(self, victim=None):
        """Checks the outcome, and returns the number of the model's replies in the log."""
        try:
            out, said = self.client.communicate(timeout=240)
        finally:
            self.client.kill()
        status = self.client.returncode
        if victim == "host":
            up(self.command, self.nodes)
        if victim == "disk":
            (self.folder.parent / "ballast").unlink(missing_ok=True)
        if victim in fault_jobs.OUTSIDE:
            again = self.command("resume", self.folder, "--json")
            out, said, status = again.stdout, said + again.stderr, again.returncode
        assert status == self.job.status and "Traceback" not in said, said
        self.job.check(out, self.folder)
        turns = [entry for entry in self.entries() if entry["kind"] == "turn"]
        assert max(Counter((turn["run"], turn["number"]) for turn in turns).values()) == 1
        assert max(Counter(turn["run"] for turn in turns if turn["ended"]).values()) == 1
        offset = time.time() - time.monotonic()
        logged = [(t["at"], e["prompt"]) for t in turns for e in t["events"] if "prompt" in e]
        for request in self.server.requests if self.job.status else ():
            asked = request.body["messages"][-1]["content"]
            assert not [at for at, prompt in logged if prompt == asked and at < request.at + offset]
        return len(logged)


def up(command, nodes):
    address = ("--address", nodes.address) if nodes else ()
    started = command("up", *address, PROOFHIVE_MUTE_S="12")
    assert started.returncode == 0, started.stderr


def campaign(command, server, plans, rng, nodes=None):
    """Yields each plan with whether its blow landed. Every job is checked either way."""
    replies, seconds = {}, {}
    for kind in dict.fromkeys(kind for kind, _, _ in plans):
        trial = Trial(command, server, kind, nodes)
        replies[kind] = trial.finish()
        seconds[kind] = min(trial.entries()[-1]["at"] - trial.entries()[0]["at"], 3)
    for kind, victim, moment in plans:
        trial = Trial(command, server, kind, nodes, small=victim == "disk")
        landed = trial.disturb(victim, moment, rng.uniform(0, seconds[kind] / 2))
        assert trial.finish(victim) == replies[kind], (kind, victim, moment)
        yield kind, victim, moment, landed, time.monotonic() - trial.began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", help="these victims, or these kinds of job")
    flags = parser.parse_args()
    lean = f"{Projects().source(Path('A.lean'), '').workspace.toolchain.root}/bin/lean"
    if os.getpid() != 1:
        bubblewrap()  # It cannot be installed once the network is gone.
        sys.exit(subprocess.call([*ISOLATED, "-m", "tests.faults", *sys.argv[1:]]))
    every = [(kind, victim, "random") for kind, victims in VICTIMS.items() for victim in victims]
    every += [
        (kind, victim, moment)
        for kind in (fault_jobs.search, fault_jobs.model, fault_jobs.repair)
        for victim in VICTIMS[kind]
        for moment in WORST_MOMENTS
    ]
    every = [
        plan for plan in every if not flags.only or {plan[0].__name__, plan[1]} & {*flags.only}
    ]
    rng = random.Random(flags.seed)
    rng.shuffle(every)
    plans = list(itertools.islice(itertools.cycle(every), flags.jobs))
    nodes = TwoNodes([], dashboard=False)
    command, landed = Command(Path(nodes.folder, "home"), Path(nodes.folder), lean), 0
    up(command, nodes)
    with Scripted() as server:
        for kind, victim, moment, hit, seconds in campaign(command, server, plans, rng, nodes):
            outcome = f"{'hit' if hit else 'missed'} {seconds:.0f} s"
            print(f"{kind.__name__:9} {victim:18} {moment:12} {outcome}", flush=True)
            landed += hit
    print(f"{len(plans)} jobs ended as undisturbed ones do; {landed} were hit.", flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
