"""Finds a table's header and footer among the cells of a sheet or a text."""

import re
from dataclasses import dataclass, field

import pandas as pd

from actors.tables.loading import NO_VALUES, as_text, body

TOP_ROWS, FOOT_ROWS = 200, 8
TOTAL = re.compile(r"(?i)(grand )?(totals?|totaal|totale|sum|summe|gesamt|somme)\W*( général)?")
VALUE = re.compile(r"[-+(]?[$€£]?\d[\d.,:/ T-]*\)?")


@dataclass
class Layout:
    header: int
    """The row after which the data begins."""
    names: dict[int, str]
    units: int = 0
    footer: int = 0
    notes: list[str] = field(default_factory=list)


def unique(names: dict[int, str]) -> dict[int, str]:
    taken: dict[str, int] = {}
    for at, given in names.items():
        name = stem = " ".join(given.split()) or f"column_{at + 1}"
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}_{number}"
        taken[name] = at
    return {at: name for name, at in taken.items()}


def _header(top: pd.DataFrame) -> int:
    """The first row that is about as full as those of the table."""
    filled = (top != "").sum(axis=1)
    usual = int(filled[filled > 0].mode().max())
    first = int((filled >= max(min(2, usual), 0.75 * usual)).idxmax())
    if usual == 1 and filled.max() > 1:  # A header over rows that are mostly empty.
        return int((filled > 1).idxmax())
    # A header may leave columns unnamed, as pandas does its index.
    if first and _is_data(top.iloc[first].tolist(), top.iloc[first + 1 :]):
        above = int(filled.iloc[:first].to_numpy().nonzero()[0][-1])
        if filled[above] > 1 or (top.iat[first, 0] and not top.iat[above, 0]):
            return above
    # `Exported:,2024-01-01` over a table of two columns.
    while first + 2 < len(top) and str(top.iat[first, 0]).endswith(":"):
        first += 1 + int((filled.iloc[first + 1 :] > 0).to_numpy().argmax())
    return first


def _is_data(row: list[str], below: pd.DataFrame) -> bool:
    """Years can be headings, but not other values over more of their kind."""
    alike = [
        cell
        for at, cell in enumerate(row)
        if len(below) and all(VALUE.fullmatch(x) or not x for x in below.iloc[:, at]) and cell
    ]
    years = all(re.fullmatch(r"(19|20)\d\d(-\d\d)?", cell) for cell in alike)
    return all(map(VALUE.fullmatch, alike)) and not years


def _is_units(rows: pd.DataFrame) -> bool:
    """Whether the first row has only signs, or short words, and only over columns of values."""
    first, below = rows.iloc[0], rows.iloc[1:TOP_ROWS]
    given = [at for at, cell in enumerate(first) if cell]
    over_values = all(VALUE.fullmatch(x) or not x for at in given for x in below.iloc[:, at])
    units = (re.fullmatch(r"\D{1,12}", first.iloc[at]) for at in given)
    is_blank = all(first.iloc[at].lower() in NO_VALUES for at in given)
    return len(below) > 1 and over_values and all(units) and not is_blank


def _footer(rows: pd.DataFrame, width: int) -> int:
    """A total, and lines of remarks under a table that is otherwise well filled."""
    tail = [[cell for cell in row if cell] for row in rows.tail(FOOT_ROWS).to_numpy().tolist()]
    sparse = ((rows != "").sum(axis=1) <= 1).iloc[:-FOOT_ROWS].any()
    full = rows.head(TOP_ROWS)[(rows.head(TOP_ROWS) != "").sum(axis=1) > 1]
    words = max((len(next(filter(None, row)).split()) for row in full.to_numpy()), default=1)
    for number, cells in enumerate(reversed(tail)):
        is_remark = len(cells) == 1 and width > 1 and not sparse and len(cells[0].split()) > words
        is_remark = is_remark and not VALUE.fullmatch(cells[0])
        is_total = TOTAL.fullmatch(cells[0]) and all(re.search(r"\d", x) for x in cells[1:])
        is_total = is_total and (rows == cells[0]).to_numpy().sum() == 1 and width > 1
        if not (is_remark or is_total):
            return number
    return 0


def layout(frame: pd.DataFrame, *, is_text: bool) -> Layout | None:
    """None for a sheet with nothing on it."""
    text = frame.apply(as_text) if frame.size else frame
    filled = (text != "").any(axis=1)
    if not filled.any():
        return None
    start = int(filled.idxmax())
    header = start + _header(text.iloc[start : start + TOP_ROWS].reset_index(drop=True))
    names, notes = text.iloc[header].tolist(), []
    if header > start:
        notes.append(
            f"the lines above the header were left out ({' '.join(text.iloc[start]).strip()!r})"
        )
    counted = names in ([str(first + n) for n in range(len(names))] for first in (0, 1))
    if not counted and _is_data(names, text.iloc[header + 1 : header + TOP_ROWS]):
        header, names = header - 1, [""] * len(names)
        notes.append("the first row holds values, so the columns are numbered")
    rows = body(text, header)
    if units := int(len(rows) > 0 and _is_units(rows)):
        notes.append(f"a row of units was left out ({' '.join(filter(None, rows.iloc[0]))!r})")
        rows = rows.iloc[1:]
    footer = _footer(rows, sum(map(bool, names)) or len(names))
    if footer:
        left_out = "; ".join(" ".join(filter(None, row)) for row in rows.tail(footer).to_numpy())
        notes.append(f"the lines under the table were left out ({left_out!r})")
    used = (rows.iloc[: len(rows) - footer] != "").mean()
    kept = {at: name for at, name in enumerate(names) if name or used.iloc[at] > 0}
    last = max((at for at, name in kept.items() if name), default=len(names))
    if is_text and (beyond := [at for at in kept if at > last and used.iloc[at] < 1]):
        row = rows[rows.iloc[:, beyond[0]] != ""].iloc[0]
        raise ValueError(
            f"the row {' | '.join(row).strip(' |')[:120]!r} has more fields than the header; "
            "put quotes round a value that holds the separator"
        )
    return Layout(header, unique(kept), units, footer, notes)
