"""Finds a file's format, its encoding, and the tables in it."""

import codecs
import csv
import functools
import gzip
import io
import itertools
import operator
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardet
import clevercsv
import pandas as pd

from actors.tables import loading

MAX_BYTES = 200 * 2**20
SEPARATORS = ",;\t|"
SAMPLE_ROWS = 200
RULE = re.compile(r"\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*")

Part = tuple[str, dict[str, Any]]
"""A table's name within its file, and the arguments of `loading.cells`."""


def binary_form(path: Path) -> str | None:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB")
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "excel"
    return (
        {b"PAR1": "parquet", b"SQLi": "sqlite"}.get(start[:4])
        if b"\0" in start or start[:4] == b"PAR1"
        else None
    )


def encoding_of(path: Path) -> tuple[str, bool]:
    """And whether that is a guess."""
    data = path.read_bytes()
    if data[:2] == b"\x1f\x8b":
        with gzip.open(path) as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ValueError(f"unpacked, it is over the limit of {MAX_BYTES >> 20} MB")
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MAX_BYTES)
    if not found["encoding"]:
        raise ValueError("it is neither text nor a format that is known")
    name = codecs.lookup(found["encoding"]).name.replace("ascii", "utf-8")
    return name, not name.startswith("utf")


def _rows(text: str, sep: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    return csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=sep != "\t")


def _fit(text: str, sep: str) -> tuple[float, int]:
    """The commonest width of a row, after the share of the rows that have it."""
    widths = [len(row) for row in itertools.islice(_rows(text, sep), SAMPLE_ROWS) if any(row)]
    width, rows = max(
        Counter(w for w in widths if w > 1).items(), key=lambda x: x[::-1], default=(1, 0)
    )
    return rows / max(1, len(widths)), width


def _separator(sample: str) -> str:
    """Only those that split the most rows alike are candidates: a title or a decimal comma can
    mislead the library."""
    shares = {each: _fit(sample, each)[0] for each in SEPARATORS}
    best = [each for each in SEPARATORS if shares[each] == max(shares.values())]
    start = "\n".join(sample[:20_000].split("\n")[:SAMPLE_ROWS])
    dialect = clevercsv.Detector().detect(start, delimiters=best) if len(best) > 1 else None
    return dialect.delimiter if dialect and dialect.delimiter in best else best[-1]


def _is_one_column(lines: list[str]) -> bool:
    """Of numbers with a comma, under a heading that has none."""
    numbers = (re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:])
    return len(lines) > 1 and "," not in lines[0] and all(numbers)


def delimited(text: str, *, sure: bool) -> dict[str, Any] | None:
    """Unless its name says that it is one, text is a table only if nearly all rows are alike."""
    said = re.match(r'"?sep=(.)"?\n', text)
    comments = re.match(r"(?:#(?:[^,;\t\n]*| [^\n]*: [^\n]*)\n)*", text)
    skip = 1 if said else comments[0].count("\n") if comments else 0
    text = text.split("\n", skip)[-1]
    sample = text[: 2**20]
    sep = said[1] if said else _separator(sample)
    share, width = _fit(sample, sep)
    lines = [line.strip() for line in sample.split("\n")[:SAMPLE_ROWS] if line.strip()]
    if not sure and (share < 0.8 or len(lines) < 3 or (sep == "," and ", " in lines[0])):
        return None
    if not said and _is_one_column(lines):
        sep, width = "\t", 1
    elif not said and share < 0.3 and (spaced := _fit(sample, " "))[0] == 1 and len(lines) > 2:
        sep, width = " ", spaced[1]
    widest = max(map(len, _rows(text, sep)), default=1)
    return {"form": "csv", "part": skip, "sep": sep, "width": max(widest, width)}


def markdown_tables(text: str) -> Iterator[Part]:
    lines, number = text.split("\n"), 0
    for at in range(1, len(lines)):
        if "|" in lines[at] and "|" in lines[at - 1] and RULE.fullmatch(lines[at]):
            end = next((n for n in range(at, len(lines)) if "|" not in lines[n]), len(lines))
            number += 1
            yield f"table {number}", {"form": "markdown", "part": (at - 1, end)}


def _shape(value: Any) -> str:
    """For `loading.records`. An object whose inner keys are numbers holds columns."""
    rows = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(rows, list) or len(rows) < 2:
        return ""
    if isinstance(value, list):
        is_flat = (
            isinstance(r, list) and not any(isinstance(x, dict | list) for x in r) for r in rows
        )
        return "rows" if all(is_flat) else ""
    if not all(isinstance(row, dict) and row for row in rows):
        return ""
    has_tables = any(isinstance(x, list) and x and isinstance(x[0], dict) for x in rows[0].values())
    shared = set.intersection(*map(set, rows))
    return "keyed" if shared and not has_tables and not all(map(str.isdigit, shared)) else ""


def _json_paths(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, list):
        if not path or all(isinstance(row, dict) for row in value) or _shape(value):
            yield path
    elif isinstance(value, dict) and value:
        inner = list(value.values())
        lists = all(isinstance(x, list) and not any(isinstance(y, dict) for y in x) for x in inner)
        keyed = all(isinstance(x, dict) and x and all(map(str.isdigit, x)) for x in inner)
        split = {"columns", "data"} <= value.keys() <= {"columns", "data", "index"}
        if (
            split
            or keyed
            or _shape(value)
            or (lists and len(set(map(len, inner))) == 1 and inner[0])
        ):
            yield path
        else:
            for key, each in value.items():
                yield from _json_paths(each, (*path, key))


def json_tables(text: str) -> Iterator[Part]:
    form = "json"
    try:
        value = loading.json_value(text, form)
    except ValueError as error:
        if "Extra data" not in str(error):
            raise ValueError(f"it is not valid JSON ({error})") from error
        form, value = "jsonl", []
        for number, line in enumerate(text.split("\n"), 1):
            try:
                value += loading.json_value(line, form)
            except ValueError:
                raise ValueError(f"line {number} is not valid JSON") from None
    paths: list[tuple[str, ...] | None] = [*_json_paths(value, ())]
    for path in paths or [None]:
        shape = _shape(functools.reduce(operator.getitem, path, value)) if path is not None else ""
        yield (
            ".".join(path or ()),
            {"form": form, "part": path} | ({"shape": shape} if shape else {}),
        )


def binary_tables(file: str, form: str) -> Iterator[Part]:
    names: list[Any] = [None]
    if form == "excel":
        with pd.ExcelFile(file, engine="calamine") as book:
            names = book.sheet_names
    elif form == "sqlite":
        own = "type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
        names = list(loading.query(file, f"SELECT name FROM sqlite_master WHERE {own}")["name"])
    for name in names:
        yield name or "", {"form": form, "part": name}
