"""Finds the tables among the cells of a sheet or a text: each one's header, and its rows."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from actors.tables.columns import NO_VALUES
from actors.tables.loading import is_empty
from actors.tables.totals import totals
from messages.analyst.tables import Doubt, ReadOptions

TOP_ROWS, FOOT_ROWS = 50, 8
STYLES = {
    "year": r"(19|20)\d\d",
    "date": r"\d{1,4}([-./])\d\d?\1\d{1,4}([ T][\d:.+Z-]+)?|\d{4}-\d\d",
    "number": r"[-+−(]?[$€£]?\d[\d.,:'’ e-]*[%€)]?",
}
UNIT = re.compile(r"[(\[].*[)\]]|[$€£¥%‰]|°[CF]?|[µmck]?[gmlsWV][23²³]?(/[a-zL]+)?|EUR|USD|GBP|min")
REMARK = re.compile(r"(?i)([*#©†].*|source|quelle|notes?|exported|generated|printed|created):? .")

Rows = Sequence[Sequence[str]]


@dataclass
class Layout:
    names: dict[int, str]
    rows: list[Any]
    skip: list[int] = field(default_factory=list)
    keep_empty: bool = False
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


def unique(names: dict[int, str]) -> dict[int, str]:
    taken: dict[str, int] = {}
    for at, given in names.items():
        stem = " ".join(given.split()) or f"column_{at + 1}"
        numbered = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        taken[next(name for name in numbered if name not in taken)] = at
    return {at: name for name, at in taken.items()}


def _style(cell: str) -> str:
    return next((name for name, pattern in STYLES.items() if re.fullmatch(pattern, cell)), "word")


def _over_values(row: Sequence[str], below: Rows) -> dict[int, bool]:
    """For each cell above a column of numbers or dates, whether it is of another style."""
    found = {}
    for at, cell in enumerate(row):
        styles = [_style(each[at]) for each in below if each[at].lower() not in NO_VALUES]
        if cell.lower() not in NO_VALUES and styles.count("word") * 2 < len(styles):
            usual, own = max(set(styles), key=styles.count), _style(cell)
            found[at] = own != usual and (own, usual) != ("number", "year")
            found[at] &= own != "year" or "year" not in styles
    return found


def _shown(rows: Rows) -> str:
    text = "; ".join(" ".join(dict.fromkeys(filter(None, row))) for row in rows[:4])
    return text and repr(text[:200])


def _header(top: Rows) -> int:
    """The first row that is no title. A merged title has one text in several cells."""
    filled = [at for at, row in enumerate(top) if any(row)]
    width = max(sum(map(bool, row)) for row in top)
    for at, following in itertools.pairwise(filled):
        texts, values = [*filter(None, top[at])], _over_values(top[following], top[following + 1 :])
        is_label = texts[0].endswith(":") and not texts[-1].endswith(":")
        is_title = is_label or (texts == top[at][:1] and width > 1)
        is_short = len(texts) < 0.75 * width or len({*texts}) == 1
        is_apart = any(values.values()) or (following > at + 1 and width > 1)
        if not (is_title or (is_short and is_apart)):
            return at
    return filled[-1]


def _joined(upper: Sequence[str], lower: Sequence[str], below: Rows) -> list[str] | None:
    """The names of a header of two rows. In the upper, one heading spans several columns."""
    given = [cell for cell in lower if cell]
    has_spans = len({*upper} - {""}) in range(2, len(upper)) and len(set(given)) < len(given)
    if not has_spans or not all(_over_values(lower, below).values() or [False]):
        return None
    spread = pd.Series(upper).replace("", None).ffill().fillna("")
    return [" ".join(dict.fromkeys(pair)).strip() for pair in zip(spread, lower, strict=True)]


def _names(found: Layout, top: Rows, options: ReadOptions) -> tuple[list[str], int]:
    """And the place in `top` of the first row of data."""
    if options.header is not None:
        return list(top[0]) if options.header else [""] * len(top[0]), min(options.header, 1)
    first = _header(top)
    pairs = (at for at in (first, first - 1) if 0 <= at < len(top) - 2)
    joined = {at: names for at in pairs if (names := _joined(top[at], top[at + 1], top[at + 2 :]))}
    first = min(joined, default=first)
    if title := _shown([row for row in top[:first] if any(row)]):
        found.notes.append(f"the lines above the header were left out ({title})")
    row, values = top[first], _over_values(top[first], top[first + 1 :])
    if joined or not values or any(values.values()):
        return joined.get(first, list(row)), first + 1 + bool(joined)
    # Headings such as doses rise from left to right.
    numbers = [float(row[at]) for at in values if re.fullmatch(r"\d+(\.\d+)?", row[at])]
    rises, at = (
        len(numbers) == len(values) > 1 and numbers == sorted({*numbers}),
        found.rows[0] + first,
    )
    text = f"the row {_shown([row])} is read as {'the header' if rises else 'data'}, but may not be"
    found.doubts.append(
        Doubt(text=f"{text}; --header {at + 1} or --header 0 settles that", rows=[at])
    )
    return (list(row), first + 1) if rises else ([""] * len(row), first)


def _remarks(rows: pd.DataFrame, above: Rows) -> Iterator[tuple[int, bool]]:
    """The last rows that have one text and may be no data, each with whether that is sure."""
    above = [row for row in above if len({*row} - {""}) > 1]
    for place, *row in rows.tail(FOOT_ROWS)[::-1].itertuples():
        if len(texts := {*row} - {""}) != 1 or not above or _style(text := texts.pop()) != "word":
            return
        is_sure = bool(REMARK.match(text)) or bool(row[0] and _over_values(row, above).get(0))
        if is_sure or len(text.split()) > max(2, *(len(each[0].split()) for each in above)):
            yield place, is_sure


def _leave_out(found: Layout, rows: pd.DataFrame, names: list[str], options: ReadOptions) -> None:
    """Only what can be nothing else is left out. What may be data is kept, with a doubt."""

    def settle(what: str, sure: Sequence[int], unsure: Sequence[int] = ()) -> None:
        sure, unsure = ([*sure, *unsure], []) if options.drop_rows else (sure, unsure)
        shown = [_shown([rows.loc[at].tolist() for at in each[:4]]) for each in (sure, unsure)]
        found.skip += sure
        if len(sure):
            found.notes.append(f"{what} were left out ({shown[0]}); --keep-rows changes that")
        if len(unsure):
            column = names[(rows.loc[unsure[0]] != "").argmax()] or "the first column"
            text = f"{shown[1]} in {column} is read as data, but may be {what}"
            flags = "--keep-rows or --drop-rows settles that"
            found.doubts.append(Doubt(text=f"{text}; {flags}", rows=unsure))

    if count := int((empty := is_empty(rows)).sum()):
        text, rows = f"{count} empty row{' was' if count == 1 else 's were'} left out", rows[~empty]
        if len(names) == 1 and not options.drop_rows and count < len(rows):
            found.keep_empty, found.skip = True, [*found.skip, *empty.index[empty]]
            text += f", but may be gaps in {names[0]}; --keep-rows or --drop-rows settles that"
            found.doubts.append(Doubt(text=text, rows=empty.index[empty].tolist()))
        else:
            found.notes.append(f"{text}; --keep-rows changes that")
    if any(names[1:]) and (rows[0] == names[0]).any():
        settle("repeats of the header", rows.index[(rows == names).all(axis=1)].tolist())
    first, *below = rows.head(TOP_ROWS).to_numpy().tolist() or [[]]
    given = [at for at, cell in enumerate(first) if cell.lower() not in (*NO_VALUES, "unit")]
    over_values = _over_values(first, below)
    if given and all(UNIT.fullmatch(first[at]) and over_values.get(at) for at in given):
        settle("units", [rows.index[0]])
    remarks = dict(_remarks(rows, [first, *below]))
    settle("remarks", *([at for at in remarks if remarks[at] == sure] for sure in (True, False)))
    settle("totals", *totals(rows, {*found.skip, *remarks}))


def _layout(text: pd.DataFrame, options: ReadOptions, is_csv: bool) -> Layout:
    start, stop = int(text.index[0]), int(text.index[-1]) + 1
    found = Layout({}, [start, stop], keep_empty=options.keep_rows)
    names, first = _names(found, text[:TOP_ROWS].to_numpy().tolist(), options)
    if first:  # The header's last row stays within reach, for the reading in which it is data.
        found.rows[0], found.skip = start + first - 1, [start + first - 1]
    if not options.keep_rows:
        _leave_out(found, text[first:], names, options)
    rows = text[first:].drop(found.skip, errors="ignore") if "" in names else text
    kept = {at: name for at, name in enumerate(names) if name or (rows[at] != "").any()}
    last = max((at for at, name in kept.items() if name), default=len(names))
    if is_csv and (beyond := [at for at in kept if at > last]):
        row = " | ".join(rows[rows[beyond[0]] != ""].iloc[0]).strip(" |")[:120]
        why = f"the row {row!r} has more fields than the header"
        raise ValueError(f"{why}; name each column, and quote a value that holds the separator")
    found.names = unique(kept)
    return found


def _starts(text: pd.DataFrame, filled: pd.Index) -> Iterator[int]:
    """Where further tables begin: at other names over values, after a gap or under one label."""
    top = text[filled[0] :][:TOP_ROWS].to_numpy().tolist()
    names, last = top[_header(top)], filled[0] + _header(top)
    after_gaps = filled[1:][np.diff(filled) > 1] if len(filled) < len(text) else []
    again = text.index[text[0] == names[0]] if names[0] else []
    for at in sorted({*after_gaps[:200], *again[:200]}):
        header = _header(block := text[at : at + FOOT_ROWS].to_numpy().tolist())
        values = _over_values(block[header], block[header + 1 :]).values()
        if at > last + 1 and block[0] != names and any(names[1:]) and all(values or [False]):
            last = at + header
            yield at


def layouts(text: pd.DataFrame, options: ReadOptions, *, is_csv: bool) -> list[Layout]:
    """There are none on an empty sheet."""
    filled = text.index[~empty] if (empty := is_empty(text)).any() else text.index
    if not len(filled):
        return []
    if (options.header or 0) > filled[-1] + 1:
        raise ValueError(f"it has no row {options.header} (--header)")
    start = options.header - 1 if options.header else filled[0]
    edges = [start, *(_starts(text, filled) if options.header is None else ()), len(text)]
    blocks = (
        text.loc[a : filled[bisect.bisect_left(filled, b) - 1]]
        for a, b in itertools.pairwise(edges)
    )
    return [_layout(block, options, is_csv) for block in blocks]
