"""Loads each table as it was described."""

import datetime
import gzip
import io
import json
import re
import shutil
import sqlite3
import tarfile
import tempfile
import unicodedata
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

MAX_BYTES = 200 * 2**20
# Where Arrow is installed, it parses several times as fast.
ARROW = "[pyarrow]" if find_spec("pyarrow") else ""
AS_IT_IS, YEARS = {"header": None, "na_filter": False}, range(1900, 2101)
SIGNS = "[$€£¥₹%]|^(?:EUR|USD|GBP|CHF)|(?:EUR|USD|GBP|CHF)$"
GROUP_MARKS = "'’ \u00a0\u202f"
OFFSET = r"(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Kind:
    """How a column's cells become values. `own` leaves them as the file has typed them."""

    type: Literal["own", "text", "number", "boolean", "date", "day_number"]
    missing: Sequence[str] = ()
    decimal: str = "."
    formats: Sequence[str] = ()
    latest_year: int | None = None
    zone: str | None = None
    """An offset such as `+01:00`, or `each` if the times have several."""


def contents(file: str, member: str | None = None) -> bytes:
    """Unpacked, and at most one byte more than the limit."""
    with Path(file).open("rb") as stream:
        if member and zipfile.is_zipfile(stream):
            data = zipfile.ZipFile(stream).read(member)
        else:
            part: Any = member and tarfile.open(file).extractfile(member)  # noqa: SIM115
            data = (part or stream).read(MAX_BYTES + 1)
    return gzip.open(io.BytesIO(data)).read(MAX_BYTES + 1) if data[:2] == b"\x1f\x8b" else data


def as_utf8(data: bytes, encoding: str) -> bytes:
    """With one spelling of accents and of line ends, and without the fence that a chat adds."""
    if encoding != "utf-8" or not data.isascii():
        data = unicodedata.normalize("NFC", data.decode(encoding).replace("\ufeff", "")).encode()
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    if data.startswith(b"```") and data.rstrip().endswith(b"\n```") and data.count(b"\n```") == 1:
        data = data.rstrip().removesuffix(b"```").partition(b"\n")[2]
    return data.rstrip(b"\x1a")


def read_text(file: str, encoding: str, member: str | None = None) -> str:
    return as_utf8(contents(file, member), encoding).decode()


def query(file: str, data: bytes, sql: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy").write_bytes(data)
        if Path(f"{file}-wal").exists():  # An open database's latest changes.
            shutil.copyfile(f"{file}-wal", f"{folder}/copy-wal")
        with closing(sqlite3.connect(f"{folder}/copy")) as database:
            cursor = database.execute(sql)
            names = [column[0] for column in cursor.description]
            return pd.DataFrame(cursor.fetchall(), columns=names, dtype=object)


def _shown(value: Any, number_format: str) -> Any:
    """A workbook's number, as text where its format makes it a percentage or a code."""
    bare = re.sub(r'"[^"]*"|\\[^-]|\[[^]]*]|\\|;.*', "", number_format)
    if re.fullmatch("00[0 -]*", bare) and value == int(value) >= 0:
        digits = str(int(value)).zfill(zeros := bare.count("0"))
        return digits[:-zeros] + bare.replace("0", "{}").format(*digits[-zeros:])
    return f"{100 * value:.15g}%" if "%" in bare else value


def _sheet(data: bytes, name: str, has_formats: bool) -> pd.DataFrame:
    book = pd.ExcelFile(io.BytesIO(data), engine="calamine")
    grid = pd.read_excel(book, name, dtype=object, **AS_IT_IS)
    sheet = book.book.get_sheet_by_name(name)
    if has_formats:
        styled = pd.ExcelFile(io.BytesIO(data), engine="openpyxl").book[name]
        for cell in (cell for row in styled.iter_rows(1, len(grid)) for cell in row):
            if type(cell.value) in (int, float) and cell.number_format != "General":
                grid.iat[cell.row - 1, cell.column - 1] = _shown(cell.value, cell.number_format)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for value in (area := grid.iloc[top : bottom + 1, left : right + 1]).to_numpy().flat[:1]:
            # A label holds for each of its cells, but an amount must not count several times.
            if type(value) not in (int, float) or value in YEARS or left == sheet.start[1]:
                grid.loc[area.index, area.columns] = value
    return grid


def json_value(data: bytes, format: str) -> Any:
    if format == "json":
        return json.loads(data, strict=False)
    return [json.loads(line, strict=False) for line in data.split(b"\n") if line.strip()]


def _flat(record: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(record, dict) or (prefix and not record):
        return {prefix[:-1] or "value": record}
    inner = (_flat(value, f"{prefix}{key}.") for key, value in record.items())
    return {name: value for fields in inner for name, value in fields.items()}


def _records(value: Any, shape: str) -> pd.DataFrame:
    if shape == "split":
        return pd.DataFrame(value["data"], columns=value["columns"], dtype=object)
    if shape == "keyed":
        frame = _records(list(value.values()), "records")
        frame.insert(0, "key", list(value), allow_duplicates=True)
        return frame
    listed = value if isinstance(value, list) else [value]
    cells = [_flat(record) for record in listed] if shape == "records" else value
    return pd.DataFrame(cells, dtype=object).reset_index(drop=True)


def _may_be_padded(data: bytes, sep: bytes) -> bool:
    """Stripping is slow. Quotes may hide a line break, and Unicode's spaces have these bytes."""
    if any(x in data for x in {b'"', b"\t", b"\xa0", b"\xe2", b"\xe3"} - {sep}):
        return True
    codes = np.frombuffer(data, np.uint8)
    spaces = np.flatnonzero(codes == ord(" ")) if b" " in data else np.zeros(0, int)
    return bool(np.isin(codes.take([spaces - 1, spaces + 1], mode="clip"), [*b" \n", *sep]).any())


def cells(file: str, data: bytes, format: str, part: Any = None, **how: Any) -> pd.DataFrame:
    """The cells of one part of the file, as they stand. Text comes as UTF-8."""
    if format == "parquet":
        from pyarrow.parquet import read_table

        frame = read_table(io.BytesIO(data)).to_pandas(integer_object_nulls=True)
        return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    if format == "array":
        array = np.load(io.BytesIO(data), allow_pickle=False)
        return pd.DataFrame(array if array.dtype.names else array.reshape(*array.shape[:1], -1))
    if format == "sqlite":
        return query(file, data, 'SELECT * FROM "{}"'.format(part.replace('"', '""')))
    if format == "excel":
        return _sheet(data, part, how["has_formats"])
    if format == "csv":
        dialect = {"sep": how["sep"], "skipinitialspace": how["sep"] != "\t", "skiprows": part}
        typed = {"names": range(how["width"]), "dtype": f"large_string{ARROW}" if ARROW else str}
        stream = file if how.get("is_plain") else io.BytesIO(data)  # A file is parsed in parallel.
        frame = pd.read_csv(
            stream, compression=None, skip_blank_lines=False, **dialect | AS_IT_IS, **typed
        )
        return (
            frame if _may_be_padded(data, how["sep"].encode()) else frame.fillna("").astype("str")
        )
    if format == "markdown":
        head, _, *lines = data.decode().split("\n")[part[0] : part[1]]
        rows = (re.split(r"(?<!\\)\|", x.strip().removeprefix("|")) for x in (head, *lines))
        return pd.DataFrame(
            [[cell.replace("\\|", "|") for cell in row] for row in rows], dtype=object
        )
    value = json_value(data, format)
    for key in part:
        value = value[key]
    return _records(value, how["shape"])


def as_text(column: pd.Series) -> pd.Series:
    """A column of pandas' own `str` has been through here already."""
    text = (column.astype("string").fillna("") if column.hasnans else column).astype("str")
    return text if column.dtype == "str" and column.dtype != object else text.str.strip()


def typed_cells(column: pd.Series) -> pd.Series:
    """Those that the file has as something else than text."""
    cells = column.dropna() if column.dtype == object else column[:0].astype(object)
    return cells[cells.map(type) != str]  # noqa: E721


def narrow(text: pd.Series) -> pd.Series:
    """With ASCII for full-width digits and for the minus sign."""
    is_wide = text.str.contains("[−\uff01-\uff5e]").any()
    return text.str.normalize("NFKC").str.replace("−", "-") if is_wide else text


def _cast(text: pd.Series) -> pd.Series:
    """Whole numbers stay exact, even beside a gap."""
    given = text[text != ""] if (text == "").any() else text
    with suppress(ValueError, OverflowError):
        _, whole = (x.astype(f"int64{ARROW}").astype("int64") for x in (given.head(999), given))
        is_large = len(given) < len(text) and whole.abs().max() >= 2**53
        return (whole.astype("Int64") if is_large else whole).reindex(text.index)
    return given.astype(f"float64{ARROW}").astype("float64").reindex(text.index)


def _numbers(text: pd.Series, decimal: str) -> pd.Series:
    if decimal == ",":
        text = text.str.replace(".", "") if text.str.contains(".", regex=False).any() else text
        text = text.str.replace(",", ".")
    with suppress(ValueError):
        return _cast(text)
    text = narrow(text).str.replace(f"{SIGNS}|[{GROUP_MARKS},]", "", regex=True)
    text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True).str.lstrip("+")
    return _cast(text.where(text.str.fullmatch(r"(?i)-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf)"), ""))


def _dates(text: pd.Series, kind: Kind) -> pd.Series:
    places, distinct = pd.factorize(text)
    text = narrow(pd.Series(distinct))
    dates = pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")
    for form in kind.formats:
        found = pd.to_datetime(text.where(dates.isna()), format=form, errors="coerce", utc=True)
        if kind.latest_year and "%y" in form:
            century = pd.DateOffset(years=100)
            found = found.mask(found.dt.year + 100 <= kind.latest_year, found + century)
            found = found.mask(found.dt.year > kind.latest_year, found - century)
        dates = dates.fillna(found.dt.as_unit("us"))
    if kind.zone == "each":
        offsets = text.str.extract(f"({OFFSET})")[0]
        zones = {x: pd.Timestamp(f"2000-01-01 00:00 {x}").tz for x in offsets.dropna().unique()}
        own = (x.tz_convert(zones.get(zone)) for x, zone in zip(dates, offsets, strict=True))
        dates = pd.Series(list(own), dtype=object)
    else:
        dates = dates.dt.tz_convert(kind.zone)
    return dates.take(places)


def convert(column: pd.Series, kind: Kind) -> pd.Series:
    if kind.type == "own":
        found = pd.api.types.infer_dtype(column) if column.dtype == object else ""
        if found == "integer" and column.hasnans and column.dropna().abs().max() < 2**63:
            return column.astype("Int64" if column.dropna().abs().max() >= 2**53 else float)
        return pd.to_datetime(column) if found == "date" else column.infer_objects()
    text, typed = as_text(column), typed_cells(column)
    if kind.type == "text":
        return text.mask(gaps) if (gaps := text.isin(["", *kind.missing])).any() else text
    if kind.type == "boolean":
        return text.str.lower().map({"true": True, "false": False}).astype("boolean")
    if kind.type == "date":
        dates = _dates(text, kind).set_axis(column.index)
        own = typed[[isinstance(cell, datetime.date) for cell in typed]]
        return dates.mask(dates.index.isin(own.index), pd.to_datetime(own)) if len(own) else dates
    text = text.mask(text.isin(kind.missing), "") if kind.missing else text
    if len(typed):
        text[typed.index] = text[typed.index].str.replace(".", kind.decimal)
    numbers = _numbers(text, kind.decimal)
    if kind.type == "day_number":
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
    return numbers


def is_empty(frame: pd.DataFrame) -> pd.Series:
    """For each row."""
    empty = pd.Series(True, frame.index)
    for _, column in frame.items():
        empty = empty & (as_text(column) == "") if empty.any() else empty
    return empty


def body(frame: pd.DataFrame, rows: list[Any], skip: list[int], keep_empty: bool) -> pd.DataFrame:
    """From the first of `rows` up to the second, without those in `skip`."""
    frame = frame.iloc[slice(*rows)]
    left_out = np.zeros(len(frame), bool) if keep_empty else is_empty(frame).to_numpy(copy=True)
    left_out[[at - rows[0] for at in skip if at - rows[0] < len(frame)]] = True
    first = int(left_out.argmin()) if len(frame) else 0  # A slice copies nothing.
    frame = frame[~left_out] if left_out[first:].any() else frame.iloc[first:]
    return frame.reset_index(drop=True)


def load(
    file: str, source: dict[str, Any], columns: dict[str, tuple[int, dict[str, Any]]], **place: Any
) -> pd.DataFrame:
    """`columns` gives each one's place, and its `Kind`."""
    data = contents(file, source.get("member"))
    data = as_utf8(data, source["encoding"]) if "encoding" in source else data
    frame = body(cells(file, data, **source), **place)
    return pd.DataFrame(
        {name: convert(frame.iloc[:, at], Kind(**kind)) for name, (at, kind) in columns.items()}
    )
