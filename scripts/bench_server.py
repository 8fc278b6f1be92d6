"""`proofhive serve` against a Kimina Lean Server that runs on the same cores, one at a time.

PROOFS is a folder of Lean files with the same imports, each with one right proof of a theorem.
"""

import argparse
import contextlib
import json
import random
import re
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil
from plain_lean import PROOFHIVE, messages
from sample_groups import STEP, group, with_slow_ones

from actors.runtime.cluster import cores
from lean_pool.project.sources import Projects
from lean_pool.text.header import header_of

BATCH, CLIENTS, TIMEOUT_S = 8, 5, 10
AXIOMS = {"propext", "Classical.choice", "Quot.sound"}


def verdict(result: dict[str, Any]) -> str:
    if "error" in result:
        return "timeout" if "timed out" in result["error"] else "failure"
    said = result["response"]
    is_wrong = any(each["severity"] == "error" for each in said.get("messages", ()))
    return "wrong" if is_wrong or "sorries" in said or "message" in said else "right"


def ask(url: str, codes: Sequence[str], **more: object) -> list[str]:
    snippets = [{"id": str(number), "code": code} for number, code in enumerate(codes)]
    body = json.dumps({"snippets": snippets, "timeout": TIMEOUT_S, **more}).encode()
    request = urllib.request.Request(f"{url}/api/check", body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=900) as reply:
        return [verdict(result) for result in json.load(reply)["results"]]


def timed(
    url: str, codes: Sequence[str], clients: int = CLIENTS, **more: object
) -> tuple[list[str], float]:
    """In batches, as `kimina-client` sends them."""
    batches = [codes[start : start + BATCH] for start in range(0, len(codes), BATCH)]
    began = time.monotonic()
    with ThreadPoolExecutor(clients) as threads:
        parts = list(threads.map(lambda batch: ask(url, batch, **more), batches))
    return [each for part in parts for each in part], time.monotonic() - began


@contextlib.contextmanager
def serving(project: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [PROOFHIVE, "serve", "--port", "0", "--project", project, "--jobs", str(cores())]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
            yield url, psutil.Process(server.pid)
        finally:
            server.terminate()


def trivial(header: str, number: int, *, is_right: bool = True) -> str:
    return f"{header}\ntheorem t (a : Nat) : a + {number} {'≥' if is_right else '<'} a := by omega"


def is_right_in_lean(code: str, project: str) -> bool:
    """By plain Lean, its list of the last theorem's axioms, and its kernel's own replay."""
    name = re.findall(r"(?m)^theorem\s+(\S+)", code)[-1]
    replay = (
        "run_meta do\n  let env ← Lean.getEnv\n  let new := env.constants.map₂.foldl .insert {}\n"
    )
    replay += "  discard <| (← Lean.importModules env.imports {}).replay new\n"
    with tempfile.TemporaryDirectory(dir=project) as folder:
        text = f"import Lean.Replay\n{code}\n#print axioms {name}\n{replay}"
        (file := Path(folder, "Judged.lean")).write_text(text, encoding="utf-8")
        said = messages(Projects().source(file, text).workspace, file)
    used = (re.findall(r"(?s)depends on axioms: \[(.*)\]", each["data"]) for each in said)
    axioms = {axiom.strip() for lists in used for each in lists for axiom in each.split(",")}
    return axioms <= AXIOMS and all(each["severity"] != "error" for each in said)


def compare(name: str, codes: Sequence[str], url: str, flags: argparse.Namespace) -> None:
    header = header_of(codes[0])
    timed(flags.peer, [trivial(header, number) for number in range(16)])
    theirs, their_s = timed(flags.peer, codes)
    print(f"{name}: {dict(Counter(theirs))}; the peer checks {len(codes) / their_s:.2f} per second")
    for first_error in (True, False):
        ours, our_s = timed(url, codes, first_error=first_error)
        differing = Counter((a, b) for a, b in zip(theirs, ours, strict=True) if a != b)
        print(
            f"  first_error={first_error}: {their_s / our_s:.2f} times; differing {dict(differing)}"
        )
    pairs = [pair for pair in zip(codes, ours, strict=True) if pair[1] != "timeout"]
    sample = random.Random(0).sample(pairs, min(flags.judged, len(pairs)))
    with ThreadPoolExecutor(cores()) as threads:
        agreed = threads.map(
            lambda p: is_right_in_lean(p[0], flags.project) == (p[1] == "right"), sample
        )
        print(f"  plain Lean agrees on {sum(agreed)} of {len(sample)}", flush=True)


def latency(url: str, header: str) -> float:
    return statistics.median(timed(url, [trivial(header, 100 + n)])[1] for n in range(60))


def load(url: str, server: psutil.Process, header: str, count: int) -> None:
    """Every few seconds, a checker or one of its Lean processes is killed."""
    done, chance, sizes, kills = threading.Event(), random.Random(0), list[int](), Counter[str]()

    def disturb() -> None:
        while not done.wait(8):
            size, workers = 0, []
            for each in (server, *server.children(recursive=True)):
                with contextlib.suppress(psutil.Error):  # Copies of Lean come and go.
                    workers += [each] if each.name() == "worker" else []
                    size += each.memory_full_info().pss
            sizes.append(size >> 20)
            for victim in chance.sample(workers, len(workers)):
                with contextlib.suppress(psutil.Error):
                    if chance.random() < 0.3:
                        above = victim.parents()
                        victim = next(p for p in above if p.name() not in ("worker", "bwrap"))
                    kind = "Lean" if victim.name() == "worker" else "checker"
                    victim.kill()
                    kills[kind] += 1
                    break

    expected = [chance.random() < 0.5 for _ in range(count)]
    codes = [trivial(header, 1000 + n, is_right=each) for n, each in enumerate(expected)]
    threading.Thread(target=disturb, daemon=True).start()
    found, seconds = timed(url, codes, clients=40)
    done.set()
    good = sum(a == ("right" if b else "wrong") for a, b in zip(found, expected, strict=True))
    print(f"load: {good} of {count} answered rightly in {seconds:.0f} s; killed {dict(kills)}")
    quarters = [sizes[n * len(sizes) // 4 : (n + 1) * len(sizes) // 4] for n in range(4)]
    print(f"  the most MB in each quarter: {[max(each, default=0) for each in quarters]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("proofs", type=Path)
    parser.add_argument("--peer", required=True, metavar="URL")
    parser.add_argument("--project", required=True)
    parser.add_argument("--groups", type=int, default=12)
    parser.add_argument("--judged", type=int, default=10, help="of each part, by plain Lean")
    parser.add_argument("--load", type=int, default=10_000)
    parser.add_argument("--parts", nargs="+", help="only these")
    flags, chance = parser.parse_args(), random.Random(0)
    proofs = [path.read_text(encoding="utf-8") for path in sorted(flags.proofs.glob("*.lean"))]
    chosen = chance.sample([proof for proof in proofs if STEP.search(proof)], flags.groups)
    samples, header = (
        [each for proof in chosen for each in group(proof, chance)],
        header_of(proofs[0]),
    )
    mixture, few = with_slow_ones(samples, chance), chosen[::2]
    parts = {
        "groups": mixture,
        "right": [each for proof in few for each in group(proof, chance) if each.kind == "right"],
        "wrong": [each for proof in few for each in group(proof, chance) if each.kind == "wrong"],
        "slow": [each._replace(code=each.code + "\n") for each in mixture if each.kind == "slow"],
        "unshared": [each for proof in few for each in group(proof, chance, at_first_step=True)],
    }
    repeated = [f"{proof}\n" for proof in few for _ in range(4)]
    texts = {name: [each.code for each in part] for name, part in parts.items()}
    with serving(flags.project) as (url, server):
        timed(url, [trivial(header, number) for number in range(16)])
        for name, codes in (texts | {"repeated": repeated, "distinct": proofs}).items():
            if name in (flags.parts or [name]):
                compare(name, codes, url, flags)
        if "latency" in (flags.parts or ["latency"]):
            ours, theirs = latency(url, header), latency(flags.peer, header)
            print(f"latency: {ours * 1000:.0f} ms / {theirs * 1000:.0f} ms: {ours / theirs:.2f}")
        if "load" in (flags.parts or ["load"]):
            load(url, server, header, flags.load)


if __name__ == "__main__":
    main()
