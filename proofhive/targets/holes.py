"""Lists the holes of targets with one checker in this process, with no Ray."""

import contextlib
from collections.abc import Iterable, Iterator

from lean_pool.checker.checker import Checker
from lean_pool.project.sources import cannot_check
from lean_pool.text.hidden import with_hidden
from messages import pool
from messages.lean import Hole, Place
from messages.settings import Settings
from messages.targets import Target, chosen_holes

Surveyed = tuple[Target, pool.Survey | None, dict[int, Hole], list[str]]
"""A target; what Lean found, if it could open it; the holes asked for; and the complaints."""


def surveyed(targets: Iterable[Target], settings: Settings) -> Iterator[Surveyed]:
    with contextlib.closing(Checker()) as checker:
        for target in targets:
            place = Place(source=target.source.digest(), hole=0)
            request = pool.Open(**pool.common("", place, settings))
            try:
                survey, _ = checker.handle(target.source, request)
            except pool.LeanError as error:
                yield target, None, {}, [cannot_check(target.label, error)]
            else:
                yield target, survey, *chosen_holes(target, with_hidden(target.source.text, survey))
