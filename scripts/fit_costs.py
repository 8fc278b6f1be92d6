"""Fit lean_pool/search/costs.json to searches of the holes in some files, or try it on others."""

import argparse
import contextlib
import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from actors.prover.plan import HEARTBEATS_PER_SECOND
from lean_pool.backend.process import Kills
from lean_pool.native.backend import Native
from lean_pool.project.sources import Projects, read_text
from lean_pool.search import costs
from lean_pool.search.script import Script
from lean_pool.search.tree import STEP_BEATS, Search
from messages import pool
from messages.lean import Place, Source

Samples = list[costs.Sample]


def _steps(script: Script) -> Iterator[Script]:
    yield script
    for child in script.children:
        yield from _steps(child)


def _samples(search: Search) -> Samples:
    proofs = {node.script for node, _, _ in search.history if node.script and not node.path.kinds}
    needed = {(step.goal, step.tactic) for proof in proofs for step in _steps(proof)}
    below: Counter[int] = Counter()
    for node, _, outcome in search.history:
        while node.path.kinds:
            edge = node.parents[0]
            below[id(edge.outcome)] += outcome.heartbeats + STEP_BEATS
            node = edge.parent
    return [
        costs.Sample(
            costs.situations(move, node.path),
            move.cost,
            move.toll if outcome.goals else None,
            outcome.heartbeats + STEP_BEATS,
            below[id(outcome)],
            not outcome.tag and (node.goal, outcome.text) in needed,
        )
        for node, move, outcome in search.history
    ]


def searches(seconds: float, table: costs.Table, source: Source) -> list[Samples]:
    """For each hole, the trials of its search; or none, if that found no proof."""
    found = []
    with contextlib.closing(Native(Kills())) as backend:
        place = Place(source=source.digest(), hole=0)
        survey = backend.screen(source, pool.Open(job="", place=place), lambda: False).file.survey
        for hole in range(len(survey.holes)):
            request = pool.Explore(
                job="",
                place=place.model_copy(update={"hole": hole}),
                heartbeats=int(HEARTBEATS_PER_SECOND * seconds),
                seconds=2 * seconds,
            )
            with contextlib.suppress(pool.LeanError):
                screen = backend.screen(source, request, lambda: False)
                search = Search(screen, request, table)
                found.append(_samples(search) if search.run().proof else [])
                screen.release()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "try"), help="`fit` searches with no table")
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--timeout", type=float, default=6, help="it sets the heartbeats")
    args = parser.parse_args()
    projects = Projects("native")
    sources = [projects.source(file.resolve(), read_text(file)) for file in args.files]
    tables: dict[str, costs.Table] = {"no table": {}}
    if args.action == "try":
        tables["the table"] = costs.FITTED
    spent = {}
    for name, table in tables.items():
        with ProcessPoolExecutor(2) as processes:
            files = processes.map(partial(searches, args.timeout, table), sources)
            holes = [samples for file in files for samples in file]
        spent[name] = [sum(sample.heartbeats for sample in samples) for samples in holes]
        print(f"with {name}, {sum(map(bool, holes))} of {len(holes)} are closed", flush=True)
    if args.action == "try":
        both = [pair for pair in zip(*spent.values(), strict=True) if all(pair)]
        ratio = sum(after for _, after in both) / sum(before for before, _ in both)
        print(f"on the {len(both)} that both close, the table takes {ratio:.2f} of the heartbeats")
        return
    table = costs.fit([sample for samples in holes for sample in samples])
    rows = ",\n".join(f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in table.items())
    Path(costs.__file__).with_suffix(".json").write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
