"""Decides each column's kind, and says where another would fit it too."""

import functools
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype, is_string_dtype

from actors.tables.dates import ORDERS, centuries, date_kinds, order_of
from actors.tables.loading import GROUP_MARKS, SIGNS, Kind, as_text, convert, narrow, typed_cells
from messages.analyst.tables import Doubt, ReadOptions

SAMPLE = 1000
GAP_WORDS = ("na", "n/a", "#n/a", "n.a.", "nan", "null", "\\n", "<na>", "#div/0!", "#value!")
NO_VALUES = ("", *GAP_WORDS, "-", "--", "–", "—", "?", ".", "..")
SPELLINGS = {style(word) for word in NO_VALUES for style in (str, str.upper, str.title)} | {"NaN"}
WHOLE = r"(?:0|[1-9]\d{0,17})"
DIGITS = r"(?:(?:[1-9]\d{{0,2}}(?:{1}\d\d\d?)*{1}\d\d\d|{2})(?:[{0}]\d*)?|[{0}]\d+)(?:e[-+]?\d+)?"
NUMBERS = {
    mark: rf"(?i:[-+(]?{DIGITS.format(mark, f'[{other}{GROUP_MARKS}]', WHOLE)}[-)]?|-?inf)"
    for mark, other in (".,", ",.")
}
IDENTIFIER = re.compile(
    r"(?i)(?<![a-z])(id|ip|code|zip|postcode|plz|phone|sku|isbn|version|release)$"
)
DATE_NAME = re.compile(r"(?i)(?<![a-z])(?<!to[ _-])(date|day|datum|fecha)(?![a-z])")
TEXT = Kind("text")
# Arrow and NumPy let go of the interpreter's lock, so columns are worked on side by side.
THREADS = ThreadPoolExecutor(8)

Choice = tuple[list[Kind], str]
"""The kinds that fit, the likeliest first, and the flag that chooses among them."""


@dataclass
class Reading:
    """What a column says by itself."""

    kinds: list[Kind]
    values: pd.Series
    """Its cells that are text, other than those in `missing`."""
    missing: tuple[str, ...] = ()
    shows_mark: bool = False


def fields_of(kind: Kind) -> dict[str, Any]:
    return {k: v for k, v in vars(kind).items() if k == "type" or v != getattr(TEXT, k)}


def _all(values: pd.Series, pattern: str) -> bool:
    return all(each.str.fullmatch(pattern).all() for each in (values.head(SAMPLE), values))


def _marks(values: pd.Series) -> list[str]:
    """The decimal marks under which every value is a number. Neither 007 nor +4930123456 is one."""
    for mark in ".,":  # The usual case, in one pass.
        is_decimal = values.head(SAMPLE).str.contains(rf"[{mark}](?:\d\d?|\d{{4,}})$").any()
        if is_decimal and _all(values, rf"-?{WHOLE}(?:[{mark}]\d+)?"):
            return [mark]
    if len(values) > SAMPLE and not _marks(values.head(SAMPLE)):
        return []
    values = narrow(values.drop_duplicates())
    signs = values.str.extract(f"({SIGNS})")[0].replace({"EUR": "€", "USD": "$", "GBP": "£"})
    has_two_scales = (signs == "%").any() and (signs.isna() & (values != "0")).any()
    if signs.nunique() > 1 or has_two_scales or values.str.fullmatch(r"\+\d[\d ]{7,}|\d-").any():
        return []
    bare = values.str.replace(f"[ \u00a0\u202f]?(?:{SIGNS})[ \u00a0]?", "", regex=True)
    return [mark for mark, pattern in NUMBERS.items() if _all(bare, pattern)]


def _reading(name: str, column: pd.Series, format: str, options: ReadOptions) -> Reading:
    wanted, is_text = options.types.get(name), is_string_dtype(column.dtype)
    if not is_text or (format in ("parquet", "array") and not wanted):
        return Reading([TEXT if wanted == "text" else Kind("own")], as_text(column[:0]), ())
    typed, text = typed_cells(column), as_text(column)
    text, own = (text.drop(typed.index), infer_dtype(typed)) if len(typed) else (text, None)
    if len(text) > 100 * SAMPLE and text.head(20 * SAMPLE).nunique() < 5 * SAMPLE:
        text = pd.Series(text.unique())  # Each spelling need be looked at only once.
    is_missing = text.isin([*SPELLINGS, *options.missing])
    values = text[~is_missing] if is_missing.any() else text
    missing = tuple(filter(None, text[is_missing].unique())) if len(values) < len(text) else ()
    found, number = Reading([TEXT], values, missing), Kind("number", missing)
    is_numeric = own in (None, "integer", "floating", "mixed-integer-float")
    is_code = bool(IDENTIFIER.search(name)) and not wanted
    is_declared = not wanted and (format == "sqlite" or (format.startswith("json") and is_code))
    has_two_scales = own and not wanted and text.str.endswith("%").any()
    if wanted == "text" or not (own or len(values)) or has_two_scales:
        return found
    if own in ("date", "datetime") and not len(values):
        found.kinds = [Kind("date")]
    elif own and column.count() == len(typed) and not wanted and format != "excel":
        found.kinds = [Kind("own")]
    elif is_declared and not _all(values, r"\d{4}-\d\d-\d\d.*"):
        return found
    elif own in (None, "boolean") and _all(values, "(?i)true|false"):
        found.kinds = [Kind("boolean")]
    elif is_numeric and _all(values, f"-?{WHOLE}"):
        found.kinds = [number]
    elif is_numeric and not is_code and (marks := _marks(values)):
        found.shows_mark = len(marks) == 1 or bool(values.str.contains("[.,]").any())
        found.kinds = [replace(number, decimal=mark) for mark in marks[: 1 + found.shows_mark]]
    elif wanted == "number":
        usual = max(NUMBERS, key=lambda mark: values.str.fullmatch(NUMBERS[mark]).sum())
        found.kinds = [replace(number, decimal=options.decimal or usual)]
    elif own in (None, "date", "datetime") and values.head(1).str.contains(r"\d").all():
        found.kinds = date_kinds(column, narrow(pd.Series(values.unique())), options) or [TEXT]
    return found


def _has_versions(values: pd.Series) -> bool:
    """3.10 beside 3.9 is no number, which would be written with as many decimals as the other."""
    if not values.head(100 * SAMPLE).str.contains(r"\.\d0$").any():
        return False
    short, padded = (values[values.str.contains(end)] for end in (r"\.\d$", r"\.\d0$"))
    is_beside = len(short) > 0 and padded.str[:-3].isin(short.str[:-2]).any()
    return is_beside and _all(values, r"\d+\.\d\d?")


def _number(name: str, found: Reading, marks: set[str], sep: str, wanted: str | None) -> Choice:
    first, values = found.kinds[0], found.values
    if len(found.kinds) > 1:
        example = values[has_mark := values.str.contains("[.,]")].iloc[0]
        # Whoever writes three decimals writes them always. Commas as separators go with a point.
        is_point = "." in example and has_mark.all()
        marks = marks or ({"."} if (is_point and sep == ",") or "$" in example else marks)
        is_comma = sep == ";" if "," in example else not is_point and sep != ","
        kinds = [kind for kind in found.kinds if len(marks) != 1 or kind.decimal in marks]
        return kinds[::-1] if is_comma else kinds, "--decimal"
    days = replace(first, type="day_number")
    if wanted:
        return [days if wanted == "date" else first], ""
    is_list = first.decimal == "," and len(marks) > 1 and sep != ";"
    if is_list or (found.shows_mark and _has_versions(values)):
        return [TEXT, first], f"--type {name}=text (or number)"
    return [first], ""


def _days(name: str, column: pd.Series, kind: Kind) -> Choice:
    """A spreadsheet's dates are numbers of days. Amounts are often round."""
    numbers = convert(column, kind).dropna()
    if len(numbers) and numbers.between(20_000, 70_000).all() and (numbers % 100).any():
        return [replace(kind, type="day_number"), kind], f"--type {name}=date (or number)"
    return [kind], ""


def _text(name: str, found: Reading, gaps: set[str], options: ReadOptions) -> Choice:
    """A word such as NA is no value only if the file uses it so among numbers or dates."""
    words = [x for x in found.missing if x.lower() in GAP_WORDS and (x in gaps or x[0] in "#\\<")]
    kept, without = Kind("text", options.missing), Kind("text", (*{*options.missing, *words},))
    may_be_code = words == ["NA"] and kept != without and _all(found.values, "[A-Z]{2,}")
    return [kept, without] if may_be_code else [without], f"--type {name}=text or --missing NA"


def _notes(name: str, found: Reading, kind: Kind) -> Iterator[str]:
    if kind.zone == "each":
        yield f"each time in {name} keeps its own offset, so `.dt` fails on it; --utc changes that"
    if found.kinds[0].type != "text":
        return
    values = found.values.head(10 * SAMPLE)
    for word in [word for word in found.missing if word.lower() in GAP_WORDS][:1]:
        if word in kind.missing:
            yield f"{word} in {name} is read as missing; --type {name}=text changes that"
        elif not _all(values, "[A-Z]{2,}"):
            yield f"{word} in {name} is kept as text; --missing {word} changes that"
    is_value = values.str.fullmatch(rf"(?:{SIGNS})?[-+]?[1-9][\d.,/ -]*(?:{SIGNS})?|0(\.\d+)?")
    if len(values) and is_value.mean() >= 0.5 and not IDENTIFIER.search(name):
        why = [f"{word!r} is not a number" for word in values[~is_value][:1]]
        why.append("the file has it so, or it is spelt in several ways")
        yield f"{name} is read as text, since {why[0]}; --type {name}=number changes that"
    values = values.drop_duplicates()
    folded = values.str.casefold().str.rstrip(".").str.replace(r"\s+", " ", regex=True)
    for twice in folded[folded.duplicated()][:1]:
        one, other = values[folded == twice].iloc[:2]
        yield f"{name} has both {one!r} and {other!r}, which are kept apart"


def _doubt(name: str, column: pd.Series, kinds: list[Kind], flag: str) -> Doubt:
    """It shows a cell under each reading."""
    cells = column.head(10 * SAMPLE).drop_duplicates()
    read = [convert(cells, kind).map(str).str.removesuffix(" 00:00:00") for kind in kinds]
    at = (read[0] != read[1]).idxmax()
    shown = zip((each[at].replace("nan", "no value") for each in read), kinds, strict=True)
    first, *others = ("text" if kind == TEXT else value for value, kind in shown)
    text = f"{cells[at]!r} in {name} is read as {first}, but may be {' or '.join(others)}"
    more = {"kinds": map(fields_of, kinds[1:]), "changes_type": kinds[0].type != kinds[1].type}
    return Doubt(text=f"{text}; {flag} settles that", column=name, **more)


def decided(
    columns: Mapping[str, pd.Series], source: Mapping[str, Any], options: ReadOptions
) -> Iterator[tuple[Kind, list[str], list[Doubt]]]:
    """The user's flags settle a doubt, and so does a column that has only one reading."""
    read = functools.partial(_reading, format=source["format"], options=options)
    found = dict(zip(columns, THREADS.map(read, columns, columns.values()), strict=True))
    sure = [each for each in found.values() if len(each.kinds) == 1]
    marks = {each.kinds[0].decimal for each in sure if each.shows_mark}
    orders = {order_of(each.kinds[0]) for each in sure} - {None}
    if options.year_first or options.day_first is not None:
        orders = {"ymd" if options.year_first else "dmy" if options.day_first else "mdy"}
    gaps = {word for each in found.values() if each.kinds[0] != TEXT for word in each.missing}
    for name, each in found.items():
        column, wanted, choices = columns[name], options.types.get(name), [(each.kinds, "")]
        if each.kinds[0].type == "number":
            given = {str(options.decimal)} if options.decimal else marks
            choices = [_number(name, each, given, source.get("sep", ""), wanted)]
            if DATE_NAME.search(name) and not wanted and len(choices[0][0]) == 1:
                choices = [_days(name, column, choices[0][0][0])]
        elif each.kinds[0].type == "date":
            fitting = [kind for kind in each.kinds if order_of(kind) in orders]
            kinds = fitting if len(fitting) == 1 else each.kinds
            years = [centuries(name, column, kind, options.latest_year) for kind in kinds]
            flags = " or ".join(f"--{ORDERS.get(order_of(kind) or '')}-first" for kind in kinds)
            choices = [([x[0] for x in years], flags), (years[0], "--latest-year")]
        elif each.kinds[0] == TEXT and not wanted:
            choices = [_text(name, each, gaps, options)]
        kind, doubts = choices[0][0][0], [_doubt(name, column, *x) for x in choices if x[0][1:]]
        yield kind, [] if wanted else list(_notes(name, each, kind)), doubts
