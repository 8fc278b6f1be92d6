"""The flags that name data files, and say how to read them."""

import codecs
from argparse import ArgumentParser, Namespace

from messages.analyst.tables import ReadOptions
from messages.base import ProofhiveError


def add_data_file_flags(parser: ArgumentParser, *, needs_file: bool = True) -> None:
    parser.add_argument(
        "files", nargs="+" if needs_file else "*", metavar="FILE", help="or a folder"
    )
    add = parser.add_argument_group("where a file can be read in two ways").add_argument
    add("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    add("--day-first", action="store_true", default=None, help="01/02/2024 is in February")
    add("--month-first", dest="day_first", action="store_false", help="it is in January")
    add("--year-first", action="store_true", help="24/01/15 is in 2024")
    add("--encoding", metavar="NAME", help="of text files")
    add("--type", action="append", metavar="COLUMN=KIND", help="text as written, number or date")
    add("--missing", action="append", metavar="WORD", help="stands for no value, in any column")
    add("--header", type=int, metavar="ROW", help="has the names; with 0, no row has")
    add("--keep-rows", action="store_true", help="totals, units and empty rows are data")
    add("--drop-rows", action="store_true", help="rows that may be such are no data")
    add("--latest-year", type=int, metavar="YEAR", help="that a year of two digits can be")
    add("--utc", action="store_true", help="turn times that have a zone into UTC")


def read_options(flags: Namespace) -> ReadOptions:
    try:
        encoding = flags.encoding and codecs.lookup(flags.encoding).name
    except LookupError:
        raise ProofhiveError(f"--encoding {flags.encoding} is not an encoding.") from None
    types = {name: kind for name, _, kind in (each.rpartition("=") for each in flags.type or ())}
    if "" in types or not {*types.values()} <= {"text", "number", "date"}:
        raise ProofhiveError("--type should be COLUMN=text, COLUMN=number or COLUMN=date.")
    if (flags.header or 0) < 0 or (flags.keep_rows and flags.drop_rows):
        raise ProofhiveError("--header counts from 0, and --keep-rows rules out --drop-rows.")
    given = {name: getattr(flags, name, None) for name in ReadOptions.model_fields}
    return ReadOptions(
        **given | {"encoding": encoding, "types": types, "missing": flags.missing or ()}
    )
