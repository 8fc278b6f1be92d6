"""A user's day with a cluster. test_cluster.py runs this in its namespaces, and judges it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.cluster import TwoNodes, mount_empty
from tests.command import ROOT, Command
from tests.serving import is_valid, serving

SENT = ("actors", "lean_pool", "messages", "proofhive", "scripts", "supervisors")
FILES = 12
# Each file takes a moment to open, so that the second node has joined before the first is done.
USES = "import Base\n#eval IO.sleep 500\ntheorem t : limit + {0} = {0} + 3 := sorry\n"


def main(folder, lean):
    sent, project = folder / "sent", folder / "project"
    for name in SENT:
        shutil.copytree(ROOT / name, sent / name, ignore=shutil.ignore_patterns("__pycache__"))
    user = Command(folder / "user", folder, lean)
    user.write("project/lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "Base"\n')
    user.write("project/Base.lean", "def limit := 3")
    for number in range(FILES):
        user.write(f"project/Uses{number}.lean", USES.format(number))
    user.write("sent/Mine.lean", "theorem t : 1 = 1 := sorry\ntheorem u : 1 = 2 := sorry\n")
    subprocess.run([Path(lean).with_name("lake"), "-q", "build", "Base"], cwd=project, check=True)
    os.environ["PROOFHIVE_HOME"] = str(folder / "head")
    nodes = TwoNodes([project], dashboard=True)

    ray = [
        str(Path(sys.executable).with_name("ray")),
        "job",
        "submit",
        "--address",
        nodes.dashboard,
    ]
    batch = [sys.executable, "scripts/prove_batch.py", "Mine.lean", str(project), "--json"]
    submitted = subprocess.run(
        [*ray, "--working-dir", ".", "--", *batch, "--out", "results"],
        cwd=sent,
        capture_output=True,
        text=True,
        timeout=300,
    )
    story = {"status": submitted.returncode, "log": submitted.stdout + submitted.stderr}
    if job := re.search(r"Job (\S+) is kept in", submitted.stdout):
        user.folder = sent
        applied = user("apply", job[1], "--from", nodes.dashboard)
        story |= {"applied": applied.stderr, "mine": (sent / "Mine.lean").read_text()}
        story["fetched"] = "".join(map(Path.read_text, user.home.glob("jobs/*/results.jsonl")))

    user.write(sent / "p.jsonl", '{"name": "t", "formal_statement": "theorem t : 1 = 1 := by"}')
    user.write(sent / "c.jsonl", '{"name": "t", "completion": ["rfl", "skip"]}')
    scoring = [sys.executable, "scripts/run_evaluation.py", "p.jsonl", "--completions", "c.jsonl"]
    story["scored"] = subprocess.run(
        [*ray, "--working-dir", ".", "--", *scoring],
        cwd=sent,
        capture_output=True,
        text=True,
        timeout=300,
    ).stdout

    with serving(user, "--address", nodes.address, "--project", project) as server:
        claim = "import Base\ntheorem t : limit = {} := by\n  sleep 700\n  rfl"
        story["served"] = [*map(is_valid, server.check(*map(claim.format, range(24))))]

    mount_empty(folder / "small", "96k")
    user.write("Many.lean", "".join(f"example : {n} = {n} := sorry\n" for n in range(40)))
    full = user("prove", "Many.lean", "--out", folder / "small/job", "--address", nodes.address)
    story |= {
        "full": [full.returncode, full.stderr],
        "shown": user("show", folder / "small/job").stdout,
    }
    nodes.claim_python("3.9.1")
    other = user("prove", "Many.lean", "--address", nodes.address)
    story["mismatch"] = [other.returncode, other.stderr]
    print(json.dumps(story), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
