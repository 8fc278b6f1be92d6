"""Gives library authors' own proofs back as candidates. Every one that is lost is a fault of ours.

Each FOLDER holds Lean files, such as the toolchain's `src/lean/Init` or a built `Batteries`. A file
in a Lake project is checked with that project.
"""

import argparse
import contextlib
import random
import textwrap
from collections.abc import Iterator
from pathlib import Path

from lean_pool.checker.checker import Checker
from lean_pool.project.sources import Projects, lean_files, read_text
from lean_pool.text.commands import column_of, commands, tactic_proof
from messages import pool
from messages.lean import Place, Source

MAX_FILE_BYTES = 40_000


def blanked(text: str, count: int, rng: random.Random) -> tuple[str, list[str]]:
    """The text with `sorry` for `count` of its tactic proofs, and those proofs, or none."""
    found = [each[1:] for command in commands(text) if (each := tactic_proof(text, command))]
    if len(found) < count or "sorry" in text or "admit" in text:
        return text, []
    proofs: list[str] = []
    for tokens in sorted(rng.sample(found, count), key=lambda each: -each[0].start):
        start, stop = tokens[0].start, tokens[-1].stop
        first, _, rest = textwrap.dedent(" " * column_of(text, start) + text[start:stop]).partition(
            "\n"
        )
        # A first step on the line of `by` can go on in lines that are further left.
        proof = f"{first.strip()}\n{textwrap.indent(rest, '  ' if first[0] == ' ' else '')}"
        proofs.insert(0, proof.rstrip())
        text = f"{text[:start]}sorry{text[stop:]}"
    return text, proofs


def losses(checker: Checker, source: Source, proofs: list[str]) -> Iterator[str]:
    def place(number: int) -> Place:
        return Place(source=source.digest(), hole=number)

    holes = checker.handle(source, pool.Open(job="j", place=place(0)))[0].holes
    screened = {}
    for number, (hole, proof) in enumerate(zip(holes, proofs, strict=True)):
        if hole.obstacle:
            yield f"{hole.declaration}: {hole.obstacle}: {hole.detail}"
            continue
        check = pool.Check(job="j", place=place(number), candidates=(proof,), seconds=300)
        (verdict,), _ = checker.handle(source, check)
        if verdict.tag:
            yield f"{hole.declaration}: the screen: {verdict.tag}: {verdict.message}"
        else:
            screened[hole] = verdict.candidate
    rulings, _ = checker.handle(source, pool.Settle(job="j", place=place(0), proofs=screened))
    yield from (f"{h.declaration}: the gate: {r.fault}" for h, r in rulings.items() if r.fault)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--backend", choices=["auto", "native", "portable"], default="auto")
    parser.add_argument("--proofs", type=int, default=300, help="in all")
    parser.add_argument("--per-file", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    projects, rng, tried, lost = Projects(flags.backend), random.Random(flags.seed), 0, 0
    for number, folder in enumerate(flags.folders, 1):
        files = [path for path in lean_files(folder) if path.stat().st_size < MAX_FILE_BYTES]
        for path in rng.sample(files, len(files)):
            if tried >= flags.proofs * number / len(flags.folders):
                break
            text, proofs = blanked(read_text(path), flags.per_file, rng)
            if not proofs:
                continue
            with contextlib.closing(Checker()) as checker:
                found = list(losses(checker, projects.source(path, text), proofs))
            tried, lost = tried + len(proofs), lost + len(found)
            print(f"{path}: {len(proofs) - len(found)} of {len(proofs)}", flush=True)
            for each in found:
                print(textwrap.indent(each[:500], "    "), flush=True)
    print(f"{tried - lost} of {tried} accepted")


if __name__ == "__main__":
    main()
