"""Finds a table's header and footer among the cells of a sheet or a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from actors.tables.loading import NO_VALUES, as_text, body
from actors.tables.totals import totals

TOP_ROWS, FOOT_ROWS = 200, 8
UNDO = "; --keep-rows changes that"
TOTAL = re.compile(r"(?i)(grand )?(totals?|totaal|totale|sum|summe|gesamt|somme)\W*( général)?")
VALUE = re.compile(r"[-+(]?[$€£]?\d[\d.,:/ T-]*\)?")


@dataclass
class Layout:
    header: int
    """The row after which the data begins."""
    names: dict[int, str]
    units: int = 0
    footer: int = 0
    totals: list[int] = field(default_factory=list)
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


def _joined(upper: list[str], lower: list[str]) -> list[str] | None:
    """The names of a header of two rows. In the upper, one heading spans several columns."""
    headings = [cell for cell in upper if cell]
    has_spans = len(set(headings)) < len(upper) and len(set(filter(None, lower))) < sum(
        map(bool, lower)
    )
    if len(set(headings)) < 2 or not has_spans or any(map(VALUE.fullmatch, lower)):
        return None
    spread = pd.Series(upper).replace("", None).ffill().fillna("")
    return [f"{above} {below}".strip() for above, below in zip(spread, lower, strict=True)]


def _shown(rows: pd.DataFrame) -> str:
    return repr("; ".join(" ".join(filter(None, row)) for row in rows.head(FOOT_ROWS).to_numpy()))


def _skipped(text: pd.DataFrame, header: int) -> Iterator[str]:
    """Notes on the rows between the data that hold none."""
    below = text.iloc[header + 1 :]
    is_filled = (below != "").any(axis=1).astype(bool)
    if empty := int((~is_filled & is_filled[::-1].cummax()).sum()):
        yield f"{empty} empty row{' was' if empty == 1 else 's were'} left out{UNDO}"
    if header >= 0 and (below == text.iloc[header]).all(axis=1).any():
        yield f"rows that repeat the header were left out{UNDO}"


def _left_out(found: Layout, rows: pd.DataFrame, width: int) -> pd.DataFrame:
    """Notes the units, footer and totals in `found`, and returns the other rows."""
    if len(rows) > 0 and _is_units(rows):
        found.notes.append(f"a row of units was left out ({_shown(rows.head(1))}){UNDO}")
        found.units, rows = 1, rows.iloc[1:]
    found.footer = _footer(rows, width)
    if found.footer:
        left_out = _shown(rows.tail(found.footer))
        found.notes.append(f"the lines under the table were left out ({left_out}){UNDO}")
    rows = rows.iloc[: len(rows) - found.footer]
    found.totals, others = totals(rows) if len(rows) else ([], [])
    if found.totals:
        left_out = _shown(rows.iloc[found.totals])
        found.notes.append(f"rows that add up others were left out ({left_out}){UNDO}")
    if others:
        found.notes.append(f"{_shown(rows.iloc[others])} is kept, since it is no sum of other rows")
    return rows


def layout(frame: pd.DataFrame, *, is_text: bool, keep_rows: bool = False) -> Layout | None:
    """None for a sheet with nothing on it."""
    text = frame.apply(as_text) if frame.size else frame
    filled = (text != "").any(axis=1)
    if not filled.any():
        return None
    start = int(filled.idxmax())
    header = start + _header(text.iloc[start : start + TOP_ROWS].reset_index(drop=True))
    names, notes = text.iloc[header].tolist(), []
    top = header
    for at in (header, header - 1):
        pair = text.iloc[max(at, 0) : at + 2].to_numpy().tolist()
        if len(pair) == 2 and at >= start and (joined := _joined(*pair)):
            top, header, names = at, at + 1, joined
            break
    if top > start:
        notes.append(
            f"the lines above the header were left out ({' '.join(text.iloc[start]).strip()!r})"
        )
    counted = names in ([str(first + n) for n in range(len(names))] for first in (0, 1))
    if not counted and _is_data(names, text.iloc[header + 1 : header + TOP_ROWS]):
        header, names = header - 1, [""] * len(names)
        notes.append("the first row holds values, so the columns are numbered")
    found, rows = Layout(header, {}, notes=notes), body(text, header, keep=keep_rows)
    if not keep_rows:
        notes += _skipped(text, header)
        rows = _left_out(found, rows, sum(map(bool, names)) or len(names))
    used = (rows != "").mean()
    kept = {at: name for at, name in enumerate(names) if name or used.iloc[at] > 0}
    last = max((at for at, name in kept.items() if name), default=len(names))
    if is_text and (beyond := [at for at in kept if at > last and used.iloc[at] < 1]):
        row = rows[rows.iloc[:, beyond[0]] != ""].iloc[0]
        raise ValueError(
            f"the row {' | '.join(row).strip(' |')[:120]!r} has more fields than the header; "
            "put quotes round a value that holds the separator"
        )
    found.names = unique(kept)
    return found
