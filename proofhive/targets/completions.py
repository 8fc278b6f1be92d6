"""Reads replies that were made elsewhere, and makes an evaluation's attempts of its rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lean_pool.text.answers import first_hole
from messages.base import ProofhiveError
from messages.targets import Completion, Target
from proofhive.targets import datasets
from proofhive.targets.selection import Complain

# What providers and local servers call the end of a reply that was cut off.
CUT_OFF = ("length", "max_tokens", "truncated")
NAMED = 3

Completions = Mapping[str, Sequence[Completion]]


def _completions(fields: dict[str, Any]) -> list[Completion]:
    """A null is a reply with nothing in it."""
    if "completion" not in fields:
        raise ValueError("it has no `completion`")
    given = fields["completion"]
    texts = [each or "" for each in (given if isinstance(given, list) else [given])]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("its `completion` should be text, or a list of texts")
    is_cut = str(fields.get("finish_reason")).strip().lower() in CUT_OFF
    plain = (text.encode(errors="replace").decode() for text in texts)
    return [Completion(text=text, is_truncated=is_cut) for text in plain]


def read_completions(path: Path, complain: Complain) -> Completions:
    """By name, in the file's order."""
    found: dict[str, list[Completion]] = defaultdict(list)
    for number, fields in datasets.rows(path, complain):
        try:
            if not (name := datasets.text_of(fields, "name").strip()):
                raise ValueError("it has no `name`")
            found[name] += _completions(fields)
        except ValueError as error:
            complain(datasets.left_out(path, number, error))
    return dict(found)


def _name(row: Target) -> str:
    """A row with no name goes by its theorem's."""
    assert row.row
    hole = None if row.row.name else first_hole(row.source.text)
    return hole.declaration if hole else row.row.name


def _attempt(row: Target, number: int, completion: Completion | None = None) -> Target:
    """All of a row's attempts have one source, so Lean reads its statement once."""
    assert row.row
    numbered = row.row.model_copy(update={"attempt": number})
    return row.model_copy(update={"row": numbered, "completion": completion})


def asked(rows: Sequence[Target], attempts: int) -> Iterator[Target]:
    """Every row has its first attempt before any has its second, in case the budget runs out."""
    return (_attempt(row, number) for number in range(1, attempts + 1) for row in rows)


def answered(
    rows: Sequence[Target], completions: Completions, attempts: int | None
) -> Iterator[Target]:
    """With `attempts`, each row has just that many. Those that it lacks are missing."""
    names = list(map(_name, rows))
    for name in (name for name, number in Counter(names).items() if number > 1):
        raise ProofhiveError(f"Two rows are named {name!r}, so completions cannot be matched.")
    for row, name in zip(rows, names, strict=True):
        own = completions.get(name, ())
        for number in range(attempts or max(len(own), 1)):
            yield _attempt(row, number + 1, own[number] if number < len(own) else None)


def strangers(rows: Iterable[Target], completions: Completions) -> str | None:
    """A sentence on the names that are no row's."""
    names = set(map(_name, rows))
    if not (others := [repr(name) for name in completions if name not in names]):
        return None
    more = f" and {len(others) - NAMED} more" if len(others) > NAMED else ""
    return f"No row that can be used has the completions' name {', '.join(others[:NAMED])}{more}."
