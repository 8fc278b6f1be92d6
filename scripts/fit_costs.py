"""Fits the search's table of costs to some corpora, or tries the table on others."""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from corpus import holes_of, searched, sources_of

from lean_pool.search import fitted
from lean_pool.search.engine import costs
from lean_pool.search.engine.loop import STEP_BEATS, Search
from lean_pool.search.proof.script import Script
from messages import pool
from messages.lean import Source

Samples = list[costs.Sample]


def _samples(search: Search, proof: list[Script]) -> Samples:
    needed = {(step.goal, step.tactic.text) for step in proof}
    below: Counter[int] = Counter()
    for node, _, outcome in search.statistics.trials:
        while node.path:
            edge = node.parents[0]
            below[id(edge.outcome)] += outcome.heartbeats + STEP_BEATS
            node = edge.parent
    return [
        costs.Sample(
            costs.situations(move.rule, move.tactic, node.path),
            move.cost,
            move.toll if outcome.goals else None,
            outcome.heartbeats + STEP_BEATS,
            below[id(outcome)],
            not outcome.tag and (node.goal, outcome.text) in needed,
        )
        for node, move, outcome in search.statistics.trials
    ]


def searches(seconds: float, table: costs.Table, source: Source) -> list[Samples]:
    """For each hole, the trials of its search; or none, if that found no proof."""
    places = holes_of(source).values()
    found = (searched(source, place, seconds, pool.Steering(), table) for place in places)
    return [_samples(search, proof) if proof else [] for search, proof in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "try"), help="`fit` improves the present table")
    parser.add_argument("corpora", type=Path, nargs="+", metavar="CORPUS")
    parser.add_argument("--about", help="for `fit`: what the corpora are, to keep with the table")
    parser.add_argument("--timeout", type=float, default=6, help="it sets the heartbeats")
    args = parser.parse_args()
    sources = [source for corpus in args.corpora for source in sources_of(corpus)]
    tables: dict[str, costs.Table] = {"no table": {}} if args.action == "try" else {}
    tables["the table"] = costs.FITTED
    spent = {}
    for name, table in tables.items():
        with ProcessPoolExecutor() as processes:
            files = processes.map(partial(searches, args.timeout, table), sources)
            holes = [samples for file in files for samples in file]
        spent[name] = [sum(sample.heartbeats for sample in samples) for samples in holes]
        print(f"with {name}, {sum(map(bool, holes))} of {len(holes)} are closed", flush=True)
    if args.action == "try":
        both = [pair for pair in zip(*spent.values(), strict=True) if all(pair)]
        ratio = sum(after for _, after in both) / sum(before for before, _ in both)
        print(f"on the {len(both)} that both close, the table takes {ratio:.2f} of the heartbeats")
        return
    table = costs.fit([sample for samples in holes for sample in samples], costs.FITTED)
    fitted.save("costs", args.about or ", ".join(path.name for path in args.corpora), dict(table))


if __name__ == "__main__":
    main()
