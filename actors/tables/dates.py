"""Finds the formats of a column of dates, and settles their century and their time zone."""

import datetime
import re
from collections.abc import Iterator

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from actors.tables.loading import ZONE, convert
from messages.analyst.tables import ReadOptions

NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)(?:(,? )\d{1,2}:\d\d(.*))?")
OTHER_DATES = ("%d-%b-%y", "%d %b %y", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y")
# A date may lie ahead, as a deadline does. One that is further ahead is taken for a century early.
YEARS_AHEAD = 15


def _formats(value: str, day_first: bool) -> Iterator[str]:
    if found := NUMERIC_DATE.fullmatch(value):
        order = ("%d", "%m") if day_first else ("%m", "%d")
        date = found[2].join([*order, "%Y" if len(found[4]) == 4 else "%y"])
        clocks = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
        yield from (f"{date}{found[5]}{clock}" for clock in clocks) if found[5] else [date]
    elif re.match(r"\d{4}([-/.])\d\d?\1\d\d?", value):
        yield from ("ISO8601", guess_datetime_format(value) or "ISO8601")
    elif re.search(r"\d.*\d\d", value) and re.search("[A-Za-z]{3}", value) and len(value) < 45:
        yield from filter(None, (guess_datetime_format(value), *OTHER_DATES))


def dated(values: pd.Series, day_first: bool) -> str | None:
    """The formats that together read every value."""
    formats: list[str] = []
    while len(values) and len(formats) < 6:
        first = values.head(1)
        tried = _formats(first.iloc[0], day_first)
        if not (
            form := next((f for f in tried if convert(first, f"date {f}").notna().all()), None)
        ):
            return None
        formats.append(form)
        values = values[convert(values, f"date {form}").isna()]
    return None if len(values) else f"date {'|'.join(formats)}"


def _with_century(name: str, values: pd.Series, kind: str, latest: int | None) -> tuple[str, str]:
    if latest:
        return f"until {latest} {kind}", ""
    now, last = datetime.date.today().year, convert(values, kind).dt.year.max()
    if not last > now:
        return kind, ""
    until = now if last > now + YEARS_AHEAD else int(last)
    note = f"the years in {name} have two digits, and are read as {until} at the latest"
    return f"until {until} {kind}", f"{note}; --latest-year changes that"


def _with_zone(name: str, values: pd.Series, kind: str) -> tuple[str, str]:
    clocks = values.str.replace(ZONE, r"\1", regex=True)
    zones = {value[len(clock) :].strip() for value, clock in zip(values, clocks, strict=True)}
    if not any(re.search("[1-9]", zone) for zone in zones):
        return kind, ""
    listed = ", ".join(sorted(filter(None, zones))[:4])
    note = f"the times in {name} keep their local clock, without their zone ({listed})"
    return f"local {re.sub(r' ?%[zZ]', '', kind)}", f"{note}; --utc changes that"


def settled(name: str, values: pd.Series, kind: str, options: ReadOptions) -> tuple[str, str]:
    """A date column's kind in full, and a note if something was assumed."""
    if "%y" in kind:
        return _with_century(name, values, kind, options.latest_year)
    has_zones = not options.utc and values.str.contains(r"\d:\d\d.*[-+]\d\d(?::?\d\d)?$").any()
    return _with_zone(name, values, kind) if has_zones else (kind, "")
