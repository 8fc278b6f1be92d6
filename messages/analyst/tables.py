"""What is in a data file, and how it is loaded."""

from typing import Any, Literal

from pydantic import Field

from messages.base import Message

Kind = Literal["integer", "number", "boolean", "date", "text"]


class ReadOptions(Message):
    """What the user says about values that could be read in two ways."""

    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    types: dict[str, Literal["text", "number"]] = Field(default_factory=dict)
    """By column. Text is kept just as it is written."""
    keep_rows: bool = False
    """Totals, units and empty rows below the header are data."""
    latest_year: int | None = None
    """For years of two digits."""
    utc: bool = False


class Column(Message):
    name: str
    type: Kind
    missing: int
    infinite: int = 0
    distinct: int
    min: int | float | str | None = None
    max: int | float | str | None = None
    sum: int | float | None = None
    samples: tuple[str, ...] = ()


class Table(Message):
    name: str
    rows: int
    columns: tuple[Column, ...]
    loading: dict[str, Any]
    """The arguments of `load` in actors/tables/loading.py."""


class Description(Message):
    file: str
    format: str
    tables: tuple[Table, ...] = ()
    excerpt: str | None = None
    """The start of a file that is prose."""
    encoding: str | None = None
    notes: tuple[str, ...] = ()
    """What was left out, and what could be read in another way."""
