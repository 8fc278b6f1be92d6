"""What a checker tells a reader of a hole: the source around it, and names like a wrong one."""

from difflib import SequenceMatcher

from lean_pool.backend.screen import Screen
from lean_pool.text.commands import commands
from lean_pool.text.excerpts import excerpt
from lean_pool.text.lexer import last_part
from lean_pool.text.patcher import as_lean_reads
from messages import pool
from messages.lean import Lemma

# The index goes by a name's words, so several times as many are ranked again by their letters.
SPELLING_CHOICE = 8
LEAST_LIKENESS = 0.6


def surroundings(screen: Screen) -> pool.Surroundings:
    hole, lines = screen.hole, as_lean_reads(screen.file.source.text).split("\n")
    definitions = tuple(screen.definitions())
    declaration = "\n".join(lines[hole.first_line - 1 : hole.last_line])
    above = "".join(f"{line}\n" for line in lines[: hole.first_line - 1])
    found = excerpt(above, declaration, definitions)
    reached = (d.name for text in definitions for c in commands(text) for d in c.declarations)
    return pool.Surroundings(
        header=found.header,
        definitions=definitions,
        above=found.above,
        comment=found.comment,
        declaration=declaration,
        before="\n".join(
            [*lines[hole.first_line - 1 : hole.line - 1], lines[hole.line - 1][: hole.column]]
        ),
        theorems=(*found.names, *(n for name in reached if name for n in (name, last_part(name)))),
    )


def _likeness(wrong: str, name: str) -> float:
    """The last parts count most."""
    last = SequenceMatcher(None, last_part(wrong).lower(), last_part(name).lower()).ratio()
    return (3 * last + SequenceMatcher(None, wrong, name).ratio()) / 4


def lemmas(screen: Screen, request: pool.Find) -> tuple[Lemma, ...]:
    query, count = request.query, request.count
    if request.is_pattern:
        return tuple(screen.matching(query, count))
    if not request.by_spelling:
        return tuple(screen.find(query, count))
    found = screen.find(query, SPELLING_CHOICE * count)
    alike = (lemma for lemma in found if _likeness(query, lemma.name) >= LEAST_LIKENESS)
    return tuple(sorted(alike, key=lambda lemma: -_likeness(query, lemma.name))[:count])
