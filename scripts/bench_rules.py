"""What each rule of the search costs and earns: its tries, its heartbeats, its uses in proofs."""

import argparse
from collections import Counter
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpus import holes_of, searched, sources_of

from lean_pool.search.engine.statistics import Counts
from lean_pool.search.rules import RULES
from messages import pool
from messages.lean import Place, Source

NAMES = [rule.name for rule in RULES]
# Of the holes whose proofs use a rule, so many of the hardest are searched again without it.
HARDEST = 5


@dataclass(frozen=True)
class Searched:
    source: Source
    place: Place
    counts: dict[str, Counts]
    uses: Counter[str]
    """Empty if it found no proof."""

    @property
    def heartbeats(self) -> int:
        return sum(each.heartbeats for each in self.counts.values())


def search_file(seconds: float, without: list[str], source: Source) -> list[Searched]:
    found = []
    for place in holes_of(source).values():
        search, proof = searched(source, place, seconds, pool.Steering(without=tuple(without)))
        uses = Counter(step.rule for step in proof)
        found.append(Searched(source, place, dict(search.statistics.rules), uses))
    return found


def loses_one(seconds: float, without: list[str], holes: list[Searched]) -> bool:
    steering = pool.Steering(without=tuple(without))
    return any(not searched(hole.source, hole.place, seconds, steering)[1] for hole in holes)


def losses(
    processes: Executor, corpora: dict[str, list[Searched]], args: argparse.Namespace
) -> dict[str, list[str]]:
    """By rule, the corpora in which a hole is lost when that one is left out too."""
    asked, rules = {}, args.losses or NAMES
    for corpus, holes in corpora.items():
        for rule in rules:
            using = sorted((h for h in holes if h.uses[rule]), key=lambda h: -h.heartbeats)
            rest = (args.timeout, [*args.without, rule], using[:HARDEST])
            asked[rule, corpus] = processes.submit(loses_one, *rest)
    return {rule: [name for name in corpora if asked[rule, name].result()] for rule in rules}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpora", type=Path, nargs="+", metavar="CORPUS", help="a Lean file, or a folder")
    add("--timeout", type=float, default=6, help="it sets the heartbeats")
    add("--without", action="append", default=[], choices=NAMES, metavar="RULE", help="leave out")
    about = "see where leaving out each of these, or of all rules, loses a hole"
    add("--losses", nargs="*", choices=NAMES, metavar="RULE", help=about)
    args = parser.parse_args()
    corpora: dict[str, list[Searched]] = {}
    with ProcessPoolExecutor() as processes:
        for path in args.corpora:
            work = partial(search_file, args.timeout, args.without)
            holes = [hole for file in processes.map(work, sources_of(path)) for hole in file]
            corpora[path.name] = holes
            closed = sum(bool(hole.uses) for hole in holes)
            print(f"{path.name}: {closed} of {len(holes)} closed", flush=True)
        lost = {} if args.losses is None else losses(processes, corpora, args)
    holes = [hole for each in corpora.values() for hole in each]
    uses = sum((hole.uses for hole in holes), Counter[str]())
    print(f"{'rule':28}{'tries':>8}{'heartbeats':>12}{'uses':>6}", " needed in" * bool(lost))
    for rule in sorted(NAMES, key=lambda rule: -uses[rule]):
        counts = [hole.counts[rule] for hole in holes if rule in hole.counts]
        tries, spent = sum(c.tries for c in counts), sum(c.heartbeats for c in counts)
        print(f"{rule:28}{tries:8}{spent:11}k{uses[rule]:6} ", ", ".join(lost.get(rule, ())))


if __name__ == "__main__":
    main()
