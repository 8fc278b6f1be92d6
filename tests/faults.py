"""Kills each kind of process during jobs, and holds every job to an undisturbed one's outcome.

    python -m tests.faults --jobs 60 --seed 1

It runs on a two-node cluster of its own. Only processes that it started are signalled.
"""

import argparse
import contextlib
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

from lean_pool.project.sources import Projects
from tests.cluster import ISOLATED, TwoNodes
from tests.command import Command, alive, objects
from tests.scripted import Scripted

AGENTS = ("Coordinator", "Search", "Tactic", "Verifier", "Critic")
ACTORS = (*AGENTS, "Supervisor", "Pool", "Checker", "Gateway")
VICTIMS = (*ACTORS, "screen", "gate", "client", "host", "node", "mute")
MOMENTS = ("random", "undelivered", "gate")

# The `#eval` says which process is reading the file, and holds it there for a moment.
FILE = """
    theorem same (n : Nat) : n = n := sorry
    #eval show IO Unit from do
      IO.FS.writeFile MARK (toString (← IO.Process.getPID))
      IO.sleep 200
    def double : Nat → Nat
      | 0 => 0
      | n + 1 => double n + 2
    theorem double_eq (n : Nat) : double n = 2 * n := sorry
    theorem wrong (a b : Nat) : a - b + b = a := sorry
    theorem todo : True := sorry
    """
EXPECTED = {
    False: {"same": "solved", "double_eq": "solved", "wrong": "disproved", "todo": "refused"},
    True: {"same": "solved", "double_eq": "solved", "wrong": "no_progress", "todo": "refused"},
}


def reply(request):
    """`rfl` at first and, once Lean has refused that for the hole, an induction."""
    again = "Tactic `rfl` failed" in request.text
    return f"```lean\n{'induction n <;> simp [double] <;> omega' if again else 'rfl'}\n```"


def send(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Trial:
    """One job, with the search or with a model."""

    def __init__(self, command, server, with_model, nodes=None):
        self.command, self.server, self.with_model, self.nodes = command, server, with_model, nodes
        self.out = Path(tempfile.mkdtemp(dir=command.folder))
        self.mark, self.log = self.out / "mark", self.out / "job/events.jsonl"
        self.host = psutil.Process(json.loads((command.home / "host.json").read_text())["pid"])
        text = FILE.replace("MARK", json.dumps(str(self.mark)))
        command.write(self.out / "A.lean", text)
        server.script, server.requests = [reply], []
        model = ("--provider", "local", "--base-url", server.url, "--model", "m", "--no-search")
        model += ("--samples", "1", "--iterations", "2", "--sketch-depth", "0", "--no-tools")
        flags = ("--json", "--write", "--out", self.out / "job", *(model if with_model else ()))
        self.began = time.monotonic()
        self.client = command.start("prove", self.out / "A.lean", *flags)

    def find(self, *titles):
        found = []
        for process in alive((psutil.Process() if self.nodes else self.host).children(True)):
            with contextlib.suppress(psutil.Error, IndexError):
                words = process.cmdline()
                if words[-1] in titles or words[0].removeprefix("ray::").split(".")[0] in titles:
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
            return self.strike(victim)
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
        if victim in ("client", "host"):
            again = self.command("resume", self.out / "job", "--json")
            out, said, status = again.stdout, said + again.stderr, again.returncode
        expected = sorted(EXPECTED[self.with_model].items())
        for text in (out, (self.out / "job/results.jsonl").read_text()):
            assert sorted((r["declaration"], r["status"]) for r in objects(text)) == expected, said
        assert status == 1, said
        assert (self.out / "A.lean").read_text().count("sorry") == 2
        turns = [entry for entry in self.entries() if entry["kind"] == "turn"]
        assert max(Counter((turn["run"], turn["number"]) for turn in turns).values()) == 1
        assert max(Counter(turn["run"] for turn in turns if turn["ended"]).values()) == 1
        offset = time.time() - time.monotonic()
        logged = [(t["at"], e["prompt"]) for t in turns for e in t["events"] if "prompt" in e]
        for request in self.server.requests:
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
    for with_model in (False, True):
        trial = Trial(command, server, with_model, nodes)
        replies[with_model] = trial.finish()
        seconds[with_model] = trial.entries()[-1]["at"] - trial.entries()[0]["at"]
    for victim, moment in plans:
        with_model = victim == "Gateway" or rng.random() < 0.5
        trial = Trial(command, server, with_model, nodes)
        landed = trial.disturb(victim, moment, rng.uniform(0, min(seconds.values()) / 2))
        assert trial.finish(victim) == replies[with_model]
        yield victim, moment, landed, time.monotonic() - trial.began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=VICTIMS, default=VICTIMS)
    flags = parser.parse_args()
    lean = f"{Projects().source(Path('A.lean'), '').workspace.toolchain.root}/bin/lean"
    if os.getpid() != 1:
        sys.exit(subprocess.call([*ISOLATED, "-m", "tests.faults", *sys.argv[1:]]))
    rng = random.Random(flags.seed)
    every = [(victim, moment) for victim in flags.only for moment in MOMENTS]
    rng.shuffle(every)
    plans = (every + [(rng.choice(flags.only), "random") for _ in range(flags.jobs)])[: flags.jobs]
    nodes = TwoNodes([], dashboard=False)
    command, landed = Command(Path(nodes.folder, "home"), Path(nodes.folder), lean), 0
    up(command, nodes)
    with Scripted() as server:
        for victim, moment, hit, seconds in campaign(command, server, plans, rng, nodes):
            print(
                f"{victim:12} {moment:12} {'hit' if hit else 'missed'} {seconds:.0f} s", flush=True
            )
            landed += hit
    print(f"{len(plans)} jobs ended as undisturbed ones do; {landed} were hit.", flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
