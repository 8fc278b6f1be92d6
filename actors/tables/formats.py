"""Finds a file's format and encoding, and the parts of it that are tables."""

import codecs
import csv
import io
import itertools
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

import chardet
import numpy as np
import pandas as pd

from actors.tables import loading

SAMPLE_BYTES = 2**18
RULE = re.compile(r"\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*")
UNSAVED = r'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(/>|>[^<]*</f>)(<v ?/>|<v></v>{})?</c>'
PERCENT_OR_CODE = re.compile(rb'numFmtId="(9|10)"|formatCode="(00|[^"]*%)')

Part = tuple[str, dict[str, Any]]
"""A table's name within its file, and the arguments of `loading.cells`."""


def _sheets(data: bytes) -> list[Part]:
    names, has_formats = pd.ExcelFile(io.BytesIO(data), engine="calamine").sheet_names, False
    packed = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if packed and {"xl/workbook.xml", "xl/styles.xml"} <= {*packed.namelist()}:
        # No reader tells these from empty cells. A writer that cannot calculate may save a 0.
        zero = "|<v>0</v>" if b'fullCalcOnLoad="1"' in packed.read("xl/workbook.xml") else ""
        for name in (name for name in packed.namelist() if name.startswith("xl/worksheets/")):
            if cell := re.search(UNSAVED.format(zero).encode(), packed.read(name)):
                why = f"its formulas, as in cell {cell[1].decode()}, have no saved value"
                raise ValueError(f"{why}; open it in a spreadsheet program, and save it again")
        has_formats = bool(PERCENT_OR_CODE.search(packed.read("xl/styles.xml")))
    return [(name, {"format": "excel", "part": name, "has_formats": has_formats}) for name in names]


def binary_parts(file: str, data: bytes) -> list[Part] | None:
    """None if it is in no binary format that is known."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _sheets(data)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return [("", {"format": "parquet"})]
    if data.startswith(b"\x93NUMPY"):
        shape = np.load(io.BytesIO(data), allow_pickle=False).shape
        return [("", {"format": "array", "dimensions": shape})]
    if data.startswith(b"SQLite format 3\0"):
        own = "type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
        names = loading.query(file, data, f"SELECT name FROM sqlite_master WHERE {own}")["name"]
        return [(name, {"format": "sqlite", "part": name}) for name in names]
    return None


def encoding_of(data: bytes) -> str:
    if data.isascii() and b"\0" not in data[:999]:
        return "utf-8"
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=2**28)
    if not found["encoding"]:
        raise ValueError("it is in no known format, or is text with NUL bytes or colour codes")
    return codecs.lookup(found["encoding"]).name


def _separator(lines: list[str]) -> str:
    candidates = [each for each in ",;\t|" if any(each in line for line in lines)]
    candidates = [each for each in candidates if all(each in line for line in lines)] or candidates
    if len(candidates) < 2:
        return "".join(candidates)
    import clevercsv  # Not at the top: it is slow to import.

    return str(getattr(clevercsv.Detector().detect("\n".join(lines), candidates), "delimiter", ","))


def _delimited(data: bytes, *, is_named_so: bool) -> Iterator[Part]:
    """Unless its name says that it is one, text is a table only if nearly all rows are alike."""
    sample = data[:SAMPLE_BYTES].decode(errors="ignore")
    said = re.match(r'"?sep=(.)"?\n', sample)
    comments = re.match(r"(?:#(?:[^,;\t\n]*| [^\n]*: [^\n]*)\n)*", sample)
    skip = 1 if said else comments[0].count("\n") if comments else 0
    sample = sample.split("\n", skip)[-1]
    lines = [line for line in sample[:20_000].split("\n")[:100] if line.strip()] or [""]
    sep = said[1] if said else _separator(lines)
    if not sep and all(re.fullmatch(r" *\S+( +\S+)* +[-\d.,]+ *", line) for line in lines[1:]):
        sep = " " if len({len(line.split()) for line in lines}) == 1 < len(lines) else ""
    csv.field_size_limit(loading.MAX_BYTES)
    rows = csv.reader(io.StringIO(sample), delimiter=sep or "\t", skipinitialspace=sep != "\t")
    widths = Counter(len(row) for row in rows if row) or Counter([1])
    ((usual, number),) = widths.most_common(1)
    is_alike = usual > 1 and number >= max(3, 0.8 * widths.total())
    if not is_named_so and (not is_alike or (sep == "," and ", " in lines[0])):
        return
    # Under a name with no comma, those in `Paris, Texas` and in `1,5` separate nothing.
    is_one_value = (re.fullmatch(r"-?[\d.]+,\d+|[^,]*(, \D[^,]*)*", line) for line in lines[1:])
    is_stray = sep != "," and not any(sep in a and sep in b for a, b in itertools.pairwise(lines))
    is_stray = is_stray and sep not in lines[0]
    if not sep or is_stray or (sep == "," and "," not in lines[0] and all(is_one_value)):
        sep, widths = "\x1f", Counter([1])
    yield "", {"format": "csv", "part": skip, "sep": sep, "width": max(widths)}


def _markdown_tables(text: str) -> Iterator[Part]:
    lines, number = text.split("\n"), 0
    for at in range(1, len(lines)):
        if "|" in lines[at] and "|" in lines[at - 1] and RULE.fullmatch(lines[at]):
            end = next((n for n in range(at, len(lines)) if "|" not in lines[n]), len(lines))
            number += 1
            yield f"table {number}", {"format": "markdown", "part": (at - 1, end)}


def _shape(value: Any) -> str | None:
    """How a JSON value holds a table, if it does."""
    rows = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(rows, list):
        return None
    are_records = all(isinstance(row, dict) for row in rows)
    are_flat = all(isinstance(r, list) and not any(isinstance(x, dict) for x in r) for r in rows)
    if isinstance(value, list):
        return "records" if are_records else "rows" if are_flat and len(rows) > 1 else None
    if {"columns", "data"} <= value.keys() <= {"columns", "data", "index"}:
        return "split"
    if not (rows and all(rows) and (are_records or are_flat)):
        return None
    if are_flat or all(key.isdigit() for row in rows for key in row):
        return "columns" if are_records or len(set(map(len, rows))) == 1 else None
    has_tables = any(x and isinstance(x, list) and _shape(x) for x in rows[0].values())
    return "keyed" if rows[1:] and set.intersection(*map(set, rows)) and not has_tables else None


def _json_tables(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if shape := _shape(value):
        yield path, shape
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _json_tables(each, (*path, key))


def _json_parts(data: bytes, format: str) -> Iterator[Part]:
    try:
        value = loading.json_value(data, format)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and format == "json":
            return _json_parts(data, "jsonl")
        line = (
            data.split(b"\n").index(error.doc.encode()) + 1 if format == "jsonl" else error.lineno
        )
        raise ValueError(f"line {line} is not valid JSON ({error.msg})") from error
    tables = [*_json_tables(value)] or [((), "records")]
    return ((".".join(path), {"format": format, "part": path, "shape": x}) for path, x in tables)


def text_parts(data: bytes, suffix: str) -> Iterator[Part]:
    if b"\0" in data or b"\x1b" in data:
        raise ValueError("it has NUL bytes or colour codes; save it as plain text")
    if not data or data.isspace():
        return iter(())
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json_parts(data, "json")
    if suffix in (".md", ".markdown"):
        return _markdown_tables(data.decode())
    return _delimited(data, is_named_so=suffix in (".csv", ".tsv", ".tab", ".psv"))
