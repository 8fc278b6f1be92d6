"""Searches the holes of a corpus, on every core and with no Ray, for the scripts beside this one.

A corpus is a Lean file or a folder of them. One in a Lake project must have its imports built.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lean_pool.backend.process import Kills
from lean_pool.backend.screen import Screen
from lean_pool.native.backend import Native
from lean_pool.project.sources import Projects, lean_files, read_text
from lean_pool.search.engine import costs
from lean_pool.search.engine.loop import Search
from lean_pool.search.explore import rulebook
from lean_pool.search.proof.script import Script
from messages import pool
from messages.lean import Place, Source
from messages.pool import HEARTBEATS_PER_SECOND


def files_of(corpus: Path) -> list[Path]:
    return [path.resolve() for path in (lean_files(corpus) if corpus.is_dir() else [corpus])]


def sources_of(corpus: Path) -> list[Source]:
    projects = Projects("native")
    return [projects.source(path, read_text(path)) for path in files_of(corpus)]


@functools.cache
def _backend() -> Native:
    """One for each process. Its workers end with that."""
    return Native(Kills())


@contextmanager
def screen_for(source: Source, request: pool.Request) -> Iterator[Screen]:
    screen = _backend().screen(source, request, lambda: False)
    try:
        yield screen
    finally:
        screen.release()


def holes_of(source: Source) -> dict[int, Place]:
    """By number, those that can be searched."""
    place = Place(source=source.digest(), hole=0)
    with screen_for(source, pool.Open(job="", place=place)) as screen:
        holes = enumerate(screen.file.survey.holes)
    usable = (number for number, hole in holes if hole.goals and not hole.obstacle)
    return {number: place.model_copy(update={"hole": number}) for number in usable}


def searched(
    source: Source,
    place: Place,
    seconds: float,
    steering: pool.Steering,
    table: costs.Table = costs.FITTED,
) -> tuple[Search, list[Script]]:
    """With the heartbeats of that `--timeout`. The steps of its proof, unpolished, or none."""
    budget = int(HEARTBEATS_PER_SECOND * seconds)
    request = pool.Explore(
        job="", place=place, heartbeats=budget, seconds=2 * seconds, steering=steering
    )
    with screen_for(source, request) as screen:
        search = Search(screen, request, rulebook(screen, steering, is_before_search=False), table)
        return search, [step for script in search.run() or () for step in script.steps()]
