"""Finds each way to read a column as dates."""

import datetime
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from actors.tables.loading import OFFSET, Kind, convert
from messages.analyst.tables import ReadOptions

ORDERS = {"mdy": "month", "dmy": "day", "ymd": "year"}
NUMERIC = re.compile(r"\d\d?([./-])\d\d?\1(\d{4}|\d\d)(?:(,? )\d\d?:\d\d.*)?")
CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%H:%M%z", "%H:%M:%S %z")
NAMED = ("%d-%b-%y", "%d %b %y", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y")
MOST_FORMATS = 6
# A date may lie ahead, as a deadline does.
YEARS_AHEAD = 30


def _formats(value: str, order: str) -> Iterator[str]:
    if re.fullmatch(r"\d\.\d\d?\.\d\d", value):  # A version.
        return
    if found := NUMERIC.fullmatch(value):
        is_long = len(found[2]) == 4
        date = found[1].join(f"%{x.upper() if x == 'y' and is_long else x}" for x in order)
        yield from (f"{date}{found[3]}{clock}" for clock in CLOCKS) if found[3] else [date]
    elif re.match(r"\d{4}([-/.])\d\d?\1\d\d?", value):
        yield from ("ISO8601", guess_datetime_format(value) or "ISO8601")
    elif re.search(r"\d.*\d\d", value) and re.search("[A-Za-z]{3}", value) and len(value) < 45:
        with warnings.catch_warnings(action="ignore"):
            guess = guess_datetime_format(value) or ""
        yield from (form for form in (*NAMED, guess) if "%d" in form and "%y" in form.lower())


def _covering(values: pd.Series, order: str) -> tuple[str, ...] | None:
    """The formats that together read every value."""
    formats: list[str] = []
    while len(values) and len(formats) < MOST_FORMATS:
        kinds = (Kind("date", formats=(form,)) for form in _formats(values.iloc[0], order))
        if not (kind := next((k for k in kinds if convert(values[:1], k).notna().all()), None)):
            return None
        formats += kind.formats
        values = values[convert(values, kind).isna()]
    return None if len(values) else tuple(formats)


def order_of(kind: Kind) -> str | None:
    found = re.search(r"%([dmy])[./-]%([dm])[./-]%([dyY])", " ".join(kind.formats))
    return "".join(found.groups()).lower() if found else None


def _zone(values: pd.Series, options: ReadOptions) -> tuple[bool, str | None]:
    """Whether all the times have one or none has, and which."""
    if not values.str.contains(pattern := rf"\d:\d\d[\d:. ]*?{OFFSET}").any():
        return True, None
    if not values.str.contains(pattern).all():
        return False, None
    offsets = values.str.replace(rf"^.*\d:\d\d[\d:. ]*?({OFFSET})", r"\1", regex=True).unique()
    zones = {pd.Timestamp(f"2000-01-01 00:00 {x}").isoformat()[-6:] for x in offsets}
    return True, "UTC" if options.utc else zones.pop() if len(zones) == 1 else "each"


def date_kinds(column: pd.Series, values: pd.Series, options: ReadOptions) -> list[Kind]:
    """One for each order of day, month and year that reads all of `values`, the likeliest first."""
    covering = dict.fromkeys(filter(None, (_covering(values, order) for order in ORDERS)))
    is_uniform, zone = _zone(values, options) if covering else (False, None)
    kinds = [Kind("date", formats=formats, zone=zone) for formats in covering if is_uniform]
    if len(kinds) < 2:
        return kinds
    # No country writes the month first between points.
    kinds = [kind for kind in kinds if "%m.%d.%" not in " ".join(kind.formats)] or kinds
    read = {kind: convert(column, replace(kind, zone=None)).dropna() for kind in kinds}
    # Dates in a table lie close together, or on the first of each month.
    kinds.sort(key=lambda k: (not (read[k].dt.day == 1).all(), read[k].max() - read[k].min()))
    return kinds


def centuries(name: str, column: pd.Series, kind: Kind, latest: int | None) -> list[Kind]:
    """For years of two digits, the likelier reading and the other."""
    if not any("%y" in form for form in kind.formats):
        return [kind]
    if latest:
        return [replace(kind, latest_year=latest)]
    now = datetime.date.today().year
    last = convert(column, replace(kind, latest_year=2099, zone=None)).dt.year.max()
    is_ahead = last <= now + YEARS_AHEAD and not re.search("(?i)born|birth|dob|geb", name)
    years = (now, 1999) if last <= now else (int(last), now) if is_ahead else (now, 2099)
    return [replace(kind, latest_year=year) for year in years]
