"""Loads each table as it was described."""

import gzip
import io
import json
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

BLANKS = ["", "n/a", "#n/a", "nan", "null", "\\n", "<na>"]
NO_VALUES = [
    *BLANKS,
    "na",
    "none",
    "nil",
    "n.a.",
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
    "#div/0!",
    "#value!",
]
AS_IT_IS = {"header": None, "na_filter": False}
TRUTHS = {"true": True, "false": False, "yes": True, "no": False}
UNITS = r"[$€£¥₹%'’\s\u00a0\u202f]|^(?:EUR|USD|GBP|CHF)|(?:EUR|USD|GBP|CHF)$"
ZONE = r"(\d:\d\d(?::\d\d(?:\.\d+)?)?)\s?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"


def decoded(file: str, encoding: str) -> str:
    data = Path(file).read_bytes()
    text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")


def is_fenced(text: str) -> bool:
    """As a chat shows a file."""
    return text.startswith("```") and text.rstrip().endswith("\n```") and text.count("\n```") == 1


def read_text(file: str, encoding: str) -> str:
    text = decoded(file, encoding)
    text = text.rstrip().removesuffix("```").partition("\n")[2] if is_fenced(text) else text
    return text.replace("\0", "") if text.count("\0") * 500 < len(text) else text


def query(file: str, sql: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        address = f"{Path(file).resolve().as_uri()}?immutable=1"
        if Path(f"{file}-wal").exists():  # An open database's latest changes.
            shutil.copyfile(f"{file}-wal", f"{folder}/copy-wal")
            address = Path(shutil.copyfile(file, f"{folder}/copy")).as_uri()
        with closing(sqlite3.connect(address, uri=True)) as database:
            cursor = database.execute(sql)
            names = [column[0] for column in cursor.description]
            return pd.DataFrame(cursor.fetchall(), columns=names, dtype=object)


def json_value(text: str, form: str) -> Any:
    if form == "json":
        return json.loads(text, strict=False)
    return [json.loads(line, strict=False) for line in text.split("\n") if line.strip()]


def records(value: Any, shape: str = "") -> pd.DataFrame:
    """`shape` is `rows` for arrays of cells, or `keyed` for records under their names."""
    if shape == "rows":
        return pd.DataFrame(value, dtype=object)
    if shape == "keyed":
        frame = pd.json_normalize(list(value.values()))
        frame.insert(0, "key", list(value), allow_duplicates=True)
        return frame
    if isinstance(value, dict) and "columns" in value and "data" in value:
        return pd.DataFrame(value["data"], columns=value["columns"], dtype=object)
    if isinstance(value, dict):
        return pd.DataFrame(value, dtype=object).reset_index(drop=True)
    return pd.json_normalize([row if isinstance(row, dict) else {"value": row} for row in value])


def cells(
    file: str,
    form: str,
    part: Any = None,
    encoding: str = "utf-8",
    sep: str = ",",
    width: int = 1,
    shape: str = "",
) -> pd.DataFrame:
    """The file's cells as they stand."""
    if form == "parquet":
        frame = pd.read_parquet(file)
        return frame.reset_index(drop=not any(frame.index.names))
    if form == "sqlite":
        return query(file, 'SELECT * FROM "{}"'.format(part.replace('"', '""')))
    if form == "excel":
        return pd.read_excel(file, part, engine="calamine", dtype=object, **AS_IT_IS)
    text = read_text(file, encoding)
    if form == "csv":
        how = {"names": range(width), "dtype": str, **AS_IT_IS}
        body = io.StringIO(text.split("\n", part or 0)[-1])
        how |= {"skipinitialspace": sep != "\t", "skip_blank_lines": width > 1}
        return pd.read_csv(body, sep=sep, **how)
    if form == "markdown":
        head, _, *lines = text.split("\n")[part[0] : part[1]]
        rows = (re.split(r"(?<!\\)\|", x.strip().removeprefix("|")) for x in (head, *lines))
        return pd.DataFrame([[cell.replace("\\|", "|") for cell in row] for row in rows])
    value = json_value(text, form)
    for key in part or ():
        value = value[key]
    return records(value if part is not None else [value], shape)


def as_text(column: pd.Series) -> pd.Series:
    text = column.astype("string").str.strip().fillna("")
    if text.str.contains("[\u0300-\u036f\uff01-\uff5e]").any():  # Loose accents, wide letters.
        text = text.str.normalize("NFC").str.translate({n + 0xFEE0: n for n in range(0x21, 0x7F)})
    return text


def convert(column: pd.Series, kind: str) -> pd.Series:
    """`kind` is text, boolean, serial (Excel's days), a decimal mark, or `date ` and formats.

    `verbatim` is text in which only an empty cell is missing, and in `text NA` that word is too.
    Before a date's kind, `local ` keeps the clock of each time, and `until YEAR ` is the last year.
    """
    if isinstance(column.dtype, pd.StringDtype) and not column.is_unique:
        places, distinct = pd.factorize(column, use_na_sentinel=False)
        return convert(pd.Series(distinct), kind).take(places).set_axis(column.index)
    text = as_text(column)
    if kind.startswith("local "):
        return convert(text.str.replace(ZONE, r"\1", regex=True), kind[6:])
    if kind.startswith("until "):
        _, year, inner = kind.split(" ", 2)
        dates = convert(column, inner)
        dates = dates.mask(dates.dt.year + 100 <= int(year), dates + pd.DateOffset(years=100))
        return dates.mask(dates.dt.year > int(year), dates - pd.DateOffset(years=100))
    missing = {"text": BLANKS, "text NA": [*BLANKS, "na"], "verbatim": [""]}
    blank = text.str.lower().isin(missing.get(kind, NO_VALUES))
    if kind in missing:
        return text.astype(object).mask(blank).infer_objects()
    if kind == "boolean":
        return text.str.lower().map(TRUTHS).astype("boolean")
    typed = column.notna() & (column.map(type) != str if column.dtype == object else False)  # noqa: E721
    if kind == "serial":
        return pd.to_datetime(convert(column, "."), unit="D", origin="1899-12-30").dt.round("s")
    if kind.startswith("date "):
        dates = pd.to_datetime(column.where(typed), errors="coerce", utc=True)
        for form in kind[5:].split("|"):
            written = text.where(dates.isna() & ~blank)
            dates = dates.fillna(pd.to_datetime(written, format=form, errors="coerce", utc=True))
        return dates.dt.tz_localize(None)
    digits = text.str.replace(UNITS, "", regex=True).str.replace("−", "-")
    digits = digits.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    digits = digits.str.replace(r"^(.*\d)-$", r"-\1", regex=True)
    digits = digits.str.replace("." if kind == "," else ",", "").str.replace(",", ".")
    return pd.to_numeric(digits.mask(typed, text).astype(object).mask(blank), errors="coerce")


def body(
    frame: pd.DataFrame,
    header: int | None = None,
    units: int = 0,
    footer: int = 0,
    totals: Any = (),
    keep: bool = False,
) -> pd.DataFrame:
    """The rows below the header, without empty rows, repeats of the header, units or footer.

    `totals` are the places of more rows to leave out, among those. With `keep`, none is left out.
    """
    if header is None:
        return frame
    text = frame.apply(as_text)
    is_filled = (text != "").any(axis=1).astype(bool)
    if keep:
        return frame.iloc[header + 1 : is_filled[::-1].idxmax() + 1].reset_index(drop=True)
    is_header = (text == text.iloc[header]).all(axis=1) if header >= 0 else is_filled & False
    kept = frame[is_filled & ~is_header & (text.index > header)]
    kept = kept.iloc[units : len(kept) - footer].reset_index(drop=True)
    return kept.drop(index=list(totals)).reset_index(drop=True) if len(totals) else kept


def load(
    file: str,
    columns: dict[str, tuple[int, str | None]],
    header: int | None = None,
    units: int = 0,
    footer: int = 0,
    totals: Any = (),
    keep: bool = False,
    **how: Any,
) -> pd.DataFrame:
    """`columns` gives each one's place, and how to convert it if the file has not typed it."""
    frame = body(cells(file, **how), header, units, footer, totals, keep)
    return pd.DataFrame(
        {
            name: convert(frame.iloc[:, at], kind) if kind else frame.iloc[:, at].infer_objects()
            for name, (at, kind) in columns.items()
        }
    )
