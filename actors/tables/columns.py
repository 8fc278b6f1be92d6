"""Decides how a column is spelt: its decimal mark or its date format."""

import re
import warnings
from collections.abc import Iterator, Mapping

import pandas as pd
from pandas.api.types import infer_dtype

from actors.tables.dates import dated, settled
from actors.tables.loading import NO_VALUES, TRUTHS, UNITS, as_text, convert
from messages.analyst.tables import ReadOptions

SAMPLE = 1000
DIGITS = r"(?:[1-9]\d{{0,2}}(?:{1}\d{{2,3}})*{1}\d{{3}}|\d*)(?:{0}\d*)?(?:[eE][-+]?\d+)?"
NUMBERS = {
    mark: rf"[-+−(]?{DIGITS.format(re.escape(mark), re.escape(other))}[-)]?"
    for mark, other in (".,", ",.")
}
SIGNS = r"([$€£¥₹%]|^(?:EUR|USD|GBP|CHF)|(?:EUR|USD|GBP|CHF)$)"
CODES = {"EUR": "€", "USD": "$", "GBP": "£"}


def _written(column: pd.Series) -> pd.Series:
    """Its distinct values that are text."""
    if column.dtype == object:
        column = column[column.map(type) == str]  # noqa: E721
    text = as_text(column).drop_duplicates()
    return text[~text.str.lower().isin(NO_VALUES)]


def _fits(values: pd.Series, pattern: str) -> pd.Series:
    digits = values.str.replace(UNITS, "", regex=True)
    grouped = ~values.str.contains(r"\d[ '’]\d\d?(?:\D|$)|\d[ '’]\d{4}|\d{4}[ '’]\d")
    grouped &= ~values.str.contains(r"\d(?:\s*[\t\n]\s*|  +)\d")
    return digits.str.fullmatch(pattern) & digits.str.contains(r"\d") & grouped


def _marks(values: pd.Series) -> list[str]:
    """The decimal marks under which every value is a number. A code such as 007 is not one."""
    values = values[~values.str.lower().isin(("inf", "-inf", "infinity", "-infinity"))]
    if values.head(SAMPLE).str.contains(r"[a-df-z]").any():
        return []
    if values.str.fullmatch(r"0\d+|\d{19,}").any():
        return []
    return [mark for mark, pattern in NUMBERS.items() if _fits(values, pattern).all()]


def _units(values: pd.Series) -> list[str]:
    signed = values[values.str.contains(r"[$€£¥₹%A-Z]")]
    return sorted({CODES.get(sign, sign) for sign in signed.str.extract(SIGNS)[0].dropna()})


def _readings(column: pd.Series) -> list[str | None]:
    """Two, where the column alone does not tell: the point or the day first, and the other."""
    if not (column.dtype == object or isinstance(column.dtype, pd.StringDtype)):
        return [None]
    values = _written(column)
    typed = column.dropna()
    typed = typed[typed.map(type) != str] if column.dtype == object else typed[:0]  # noqa: E721
    native = infer_dtype(typed) if len(typed) else None
    if not native and not len(values):
        return ["text"]
    if native in ("datetime", "date", "datetime64"):
        return [dated(values, True) or "text"] if len(values) else ["date ISO8601"]
    if native in (None, "boolean"):
        has_none = as_text(column).str.lower().isin(("none", "nil")).any()  # It may be an answer.
        if values.str.lower().isin(TRUTHS).all() and (native or not has_none):
            return ["boolean"]
    elif native not in ("integer", "floating", "mixed-integer-float", "decimal"):
        return [None if native and not len(values) else "text"]
    if (marks := _marks(values)) and len(_units(values)) < 2:
        return [*marks] if values.str.contains("[.,]").any() else ["."]
    with warnings.catch_warnings(action="ignore"):
        dates = [] if native else [dated(values, True), dated(values, False)]
    return [*dict.fromkeys(filter(None, dates))] or ["text"]


def _order(kind: str | None) -> bool | None:
    found = re.search(r"%([dm])[./-]%[dm][./-]%[yY]", kind or "")
    return found and found[1] == "d"


def _mostly_numbers(name: str, column: pd.Series) -> Iterator[str]:
    values = as_text(column.head(100 * SAMPLE))
    values = values[~values.str.lower().isin(NO_VALUES)]
    fits = _fits(values, "|".join(NUMBERS.values()))
    if len(values) and 0.6 <= fits.mean() < 1:
        why = f"{values[~fits].iloc[0]!r} is not a number"
        yield f"{name} is read as text, since {why}; --type {name}=number changes that"
    elif len(values) and fits.all() and len(units := _units(values)) > 1:
        why = f"it mixes {' and '.join(units)}"
        yield f"{name} is read as text, since {why}; --type {name}=number changes that"
    elif len(values) and fits.all() and not any(_fits(values, x).all() for x in NUMBERS.values()):
        yield f"{name} is read as text, since it has both a point and a comma as the decimal mark"


def _look_alikes(name: str, column: pd.Series) -> Iterator[str]:
    """They may be one label, but only the user or the question can tell."""
    values = _written(column).head(10 * SAMPLE)
    folded = values.str.casefold().str.rstrip(".").str.replace(r"\s+", " ", regex=True)
    if len(twice := folded[folded.duplicated()]):
        one, other = values[folded == twice.iloc[0]].iloc[:2]
        yield f"{name} has both {one!r} and {other!r}, which are kept apart"


def _is_serial(name: str, column: pd.Series) -> bool:
    """`sales_to_date` is an amount, and so are numbers that are all round."""
    if not re.search(r"(?i)(?<![a-z])(?<!to[ _-])(date|datum|fecha)(?![a-z])", name):
        return False
    days = convert(column, ".").dropna()
    return bool(len(days) and days.between(20_000, 70_000).all() and (days % 100).any())


def _spellings(
    columns: Mapping[str, pd.Series], spelling: ReadOptions, sep: str | None
) -> tuple[dict[str, str | None], list[str]]:
    """Other columns settle a doubt about a decimal mark or the order of a date."""
    readings = {name: _readings(column) for name, column in columns.items()}
    sure = {name: found[0] for name, found in readings.items() if len(found) == 1}
    marked = (
        n
        for n, k in sure.items()
        if k in NUMBERS and _written(columns[n]).str.contains("[.,]").any()
    )
    marks = {spelling.decimal} if spelling.decimal else {sure[name] for name in marked}
    orders = {_order(kind) for kind in sure.values()} - {None}
    orders = orders if spelling.day_first is None else {spelling.day_first}
    chosen, notes = {}, list[str]()
    for name, found in readings.items():
        chosen[name] = found[0]
        if found == ["text"]:
            notes += (*_mostly_numbers(name, columns[name]), *_look_alikes(name, columns[name]))
        elif found == ["."] and _is_serial(name, columns[name]):
            chosen[name] = "serial"
            undo = f"--type {name}=number changes that"
            notes.append(f"{name} holds day numbers, which are read as Excel's dates; {undo}")
        if len(found) == 1:
            continue
        values = _written(columns[name])
        if found[0] in NUMBERS:
            example = values[values.str.contains("[.,]")].iloc[0]
            chosen[name] = next(iter(marks)) if len(marks) == 1 else "," if sep == ";" else "."
            if len(marks) != 1 and (sep == ";" or "," in example):
                notes.append(
                    f"{example!r} in {name} is ambiguous, and is read with {chosen[name]!r} as the "
                    "decimal mark; --decimal changes that"
                )
            continue
        # Dates in a table tend to lie close together, and the wrong order scatters them.
        spans = [(dates := convert(values, str(kind))).max() - dates.min() for kind in found]
        european = "." in str(found[0]) or sep == ";" or marks == {","}
        day_first = next(iter(orders)) if len(orders) == 1 else european or spans[0] < spans[1]
        chosen[name] = found[0 if day_first else 1]
        if len(orders) != 1 and "%d.%m" not in str(found[0]):
            first = "day" if day_first else "month"
            notes.append(
                f"{values.iloc[0]!r} in {name} is ambiguous, and is read with the {first} first; "
                "--day-first or --month-first settles that"
            )
    return chosen, notes


def _has_na(column: pd.Series) -> bool:
    return bool(isinstance(column.dtype, pd.StringDtype) and (column == "NA").any())


def kinds(
    columns: Mapping[str, pd.Series], spelling: ReadOptions, sep: str | None
) -> tuple[dict[str, str | None], list[str]]:
    """How to convert each column, and a note on each doubt."""
    free = {name: column for name, column in columns.items() if name not in spelling.types}
    chosen, notes = _spellings(free, spelling, sep)
    with_na = [name for name, column in free.items() if _has_na(column)]
    na_is_missing = any(chosen[name] != "text" for name in with_na)
    for name, kind in list(chosen.items()):
        note = ""
        if kind and kind.startswith("date "):
            chosen[name], note = settled(name, _written(columns[name]), kind, spelling)
        elif kind == "text" and name in with_na and na_is_missing:
            chosen[name] = "text NA"
            note = f"NA in {name} is read as missing, as elsewhere; --type {name}=text changes that"
        notes += [note] if note else []
    for name in spelling.types.keys() & columns.keys():
        marks = [spelling.decimal] if spelling.decimal else [*_marks(_written(columns[name])), "."]
        chosen[name] = "verbatim" if spelling.types[name] == "text" else marks[0]
    return chosen, notes
