"""Runs the command line as a user would, in a folder of its own."""

import contextlib
import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
PROGRAM = str(Path(sys.executable).with_name("proofhive"))


def objects(text):
    return [json.loads(line) for line in text.split("\n") if line]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def alive(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@dataclass
class Command:
    home: Path
    folder: Path
    lean: str

    def start(self, *arguments, **variables):
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | {"PROOFHIVE_HOME": str(self.home)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, *arguments, **variables):
        with self.start(*arguments, **variables) as process:
            try:
                out, errors = process.communicate(timeout=300)
            finally:
                process.kill()
        assert "Traceback" not in errors and "failed with" not in errors, errors
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return path

    def prove(self, *arguments, **variables):
        run = self("prove", "--json", *arguments, **variables)
        assert run.returncode in (0, 1), run.stderr
        return sorted(objects(run.stdout), key=lambda r: (r["file"], r["line"], r["column"]))

    def turns(self, job, run=None):
        lines = objects((self.home / "jobs" / job / "events.jsonl").read_text())
        return [line for line in lines if line["kind"] == "turn" and run in (None, line["run"])]

    def events(self, job, kind):
        return [e for turn in self.turns(job) for e in turn["events"] if e["kind"] == kind]

    def complaints(self, name):
        """What plain Lean says against a file: its errors and its `sorry` warnings."""
        run = subprocess.run([self.lean, "--json", name], cwd=self.folder, capture_output=True)
        said = objects(run.stdout.decode())
        return [m["data"] for m in said if m["severity"] == "error" or m["kind"] == "hasSorry"]
