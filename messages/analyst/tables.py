"""What is in a data file, and how it is loaded."""

from typing import Any, Literal

from pydantic import Field

from messages.base import Message

ColumnType = Literal["integer", "number", "boolean", "date", "text"]


class ReadOptions(Message):
    """What the user says about values that could be read in two ways."""

    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    year_first: bool = False
    encoding: str | None = None
    types: dict[str, Literal["text", "number", "date"]] = Field(default_factory=dict)
    """By column. Text is kept just as it is written."""
    missing: tuple[str, ...] = ()
    """Words that stand for no value, in any column."""
    header: int | None = Field(default=None, ge=0)
    """The row with the names, from 1. With 0, there is none."""
    keep_rows: bool = False
    """Totals, units, remarks and empty rows below the header are data."""
    drop_rows: bool = False
    """Rows that may be such are no data."""
    latest_year: int | None = None
    """For years of two digits."""
    utc: bool = False


class Column(Message):
    name: str
    type: ColumnType
    missing: int
    infinite: int = 0
    distinct: int
    min: int | float | str | None = None
    max: int | float | str | None = None
    sum: int | float | None = None
    samples: tuple[str, ...] = ()


class Doubt(Message):
    """Something in a table that can be read in more ways than one."""

    text: str
    """It names the column or the rows, and the flag that settles it."""
    column: str | None = None
    kinds: tuple[dict[str, Any], ...] = ()
    """The column's other readings."""
    rows: tuple[int, ...] = ()
    """These are left out if they are now kept, and the other way round."""
    changes_type: bool = False
    """Code that fails under the other reading then has no use for it."""


class Table(Message):
    name: str
    rows: int
    columns: tuple[Column, ...]
    loading: dict[str, Any]
    """The arguments of `load` in actors/tables/loading.py."""
    doubts: tuple[Doubt, ...] = ()


class Document(Message):
    """A file, or a member of an archive, that is prose."""

    name: str
    member: str | None = None
    encoding: str
    length: int
    start: str


class Description(Message):
    file: str
    format: str
    tables: tuple[Table, ...] = ()
    documents: tuple[Document, ...] = ()
    excerpt: str | None = None
    """The start of its first document."""
    encoding: str | None = None
    notes: tuple[str, ...] = ()
    """What was left out, and each doubt."""
