"""Reads data sets of problems: miniF2F's and ProofNet's form, whole files, and PutnamBench's."""

import io
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lean_pool.project.sources import MAX_FILE_BYTES, check_text
from messages.base import ProofhiveError
from messages.lean import BAD_STATEMENT
from messages.targets import Posed, Row

SUFFIXES = (".jsonl", ".ndjson", ".json")
FORMS = ("formal_statement", "lean4_statement", "lean4_code")
INFORMAL = ("informal_statement", "informal_stmt", "natural_language_statement")
MAX_ROWS = 1_000_000
MAX_ARRAY_BYTES = 256 * 2**20

TRAILER = re.compile(r"(?:\s|--[^\n]*|/-(?:(?!-/).)*-/)*\Z", re.DOTALL)


def with_sorry(statement: str) -> str:
    """The statement with a `sorry` for its proof."""
    for end in reversed(list(re.finditer(r":=|\bby\b|\bsorry\b", statement))[-8:]):
        line = statement[: end.start()].rpartition("\n")[2]
        if TRAILER.match(statement, end.end()) and "--" not in line:
            tail = {":=": " by\n  sorry", "by": "\n  sorry", "sorry": ""}[end[0]]
            return f"{statement[: end.end()]}{tail}\n"
    if re.search(r"\bsorry\b", statement):
        return statement
    raise ValueError("its statement should end in `:=`, `:= by` or `:= by sorry`")


def given_statement(statement: str) -> str:
    """One that comes beside a proof, with a `sorry`. Raises ProofhiveError if it is unfit."""
    try:
        return check_text("it", with_sorry(statement.removeprefix("\ufeff")))
    except (ValueError, ProofhiveError) as error:
        raise ProofhiveError(f"{BAD_STATEMENT}: {error}") from error


def _comment(informal: str) -> str:
    """As line comments, which no text can break out of."""
    bare = re.sub(r"\A/-[-!]?|-/\Z", "", informal.strip()).strip()
    return "".join(f"-- {line}\n" for line in re.split(r"\r\n|[\r\n]", bare) if bare)


class _Object(dict[str, Any]):
    """As it was written. Only a row's own names are made uniform, not those inside its values."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


class WrittenFloat(float):
    """`0.70` says more than `0.7` does."""

    text: str

    def __new__(cls, text: str) -> "WrittenFloat":
        number = super().__new__(cls, text)
        number.text = text
        return number


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        key = re.sub(r"[\s-]+", "_", name.strip().lower())
        if fields.setdefault(key, value) != value and key in (*FORMS, "header"):
            raise ValueError(f"it has two values for `{key}`")
    return fields


def text_of(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if isinstance(value, int | float) and name in ("name", "id", "split"):
        return str(value)
    if value is not None and not isinstance(value, str):
        raise ValueError(f"its `{name}` should be text")
    if re.search("[\ud800-\udfff]", value or ""):
        raise ValueError(f"its `{name}` is not UTF-8 text")
    return value if value and value.strip() else ""


def _documentation(informal: str) -> str:
    """As prover models are shown it."""
    is_comment = not informal or re.fullmatch(r"(?s)/-.*-/|--.*", informal.strip())
    text = informal.strip() if is_comment else f"/-- {informal.strip()} -/"
    return f"{text}\n" if text else ""


class Problem(NamedTuple):
    row: Row
    text: str
    posed: Posed


def problem(number: int, fields: dict[str, Any], header: str) -> Problem:
    """Raises ValueError, which says what is wrong with the row."""
    form = next((name for name in FORMS if text_of(fields, name)), None)
    if not form:
        raise ValueError(f"it has none of {', '.join(f'`{name}`' for name in FORMS)}")
    text = text_of(fields, form).removeprefix("\ufeff")
    posed = Posed(header="", statement=text.strip())
    if form != "lean4_code":
        own = re.search(r"(?m)^import\s", text)
        informal = text_of(fields, "informal_prefix") if form == "formal_statement" else ""
        top, statement = text_of(fields, "header") or ("" if own else header), with_sorry(text)
        above = top if top.endswith("\n") or not top else f"{top}\n"
        text = above + ("" if own else _comment(informal)) + statement
        told = informal or next(filter(None, (text_of(fields, name) for name in INFORMAL)), "")
        shown = "" if own or statement.lstrip().startswith("/--") else _documentation(told)
        posed = Posed(header=top.strip(), statement=shown + statement.strip())
    name = text_of(fields, "name") or text_of(fields, "id")
    split = text_of(fields, "split").strip()
    row = Row(number=number, name=name.strip(), split=split, whole=form == "lean4_code")
    return Problem(row, text, posed)


def _open(path: Path) -> io.TextIOWrapper:
    """A byte that cannot be decoded spoils only its own row."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="surrogateescape")


def _lines(file: io.TextIOWrapper) -> Iterator[str | None]:
    """None for a line that is too long."""
    while line := file.readline(2 * MAX_FILE_BYTES):
        fits = line.endswith("\n") or len(line) < 2 * MAX_FILE_BYTES
        rest = "\n" if fits else file.readline(4 * MAX_FILE_BYTES)
        if len(rest) == 4 * MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES >> 20} MB"
            raise ProofhiveError(f"{file.name} has a line far over the limit of {limit} for a row.")
        yield line.strip().strip("\ufeff\x1a") if fits else None


def _array(path: Path, file: io.TextIOWrapper) -> list[Any] | None:
    """The rows of a file that is one JSON document, rather than one per line."""
    if path.stat().st_size > MAX_ARRAY_BYTES:
        return None
    first = next(filter(None, _lines(file)), "")
    file.seek(0)
    if not first.startswith("[") and first != "{":
        return None
    try:
        found = json.load(file, object_pairs_hook=_Object, parse_float=WrittenFloat)
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() == ".json" or first in ("[", "{"):
            raise ProofhiveError(f"{path} is not valid JSON: {error}.") from error
        return None
    return found if isinstance(found, list) else [found]


def _parse(line: str | None) -> Any:
    if line is None:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES >> 20} MB")
    try:
        return json.loads(line, object_pairs_hook=_Object, parse_float=WrittenFloat, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error.msg}: column {error.colno})") from error
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def _entries(path: Path) -> Iterator[tuple[int, Callable[[], Any]]]:
    try:
        with _open(path) as file:
            array = _array(path, file)
            file.seek(0)
            count = len(array) if array is not None else sum(line != "" for line in _lines(file))
            if count > MAX_ROWS:
                raise ProofhiveError(f"{path} is over the limit of {MAX_ROWS:,} rows; split it.")
            if not count:
                raise ProofhiveError(f"{path} holds no rows.")
            file.seek(0)
            for number, entry in enumerate(_lines(file) if array is None else array, 1):
                if array is not None:
                    yield number, lambda entry=entry: entry  # type: ignore[misc]
                elif entry != "":
                    yield number, lambda entry=entry: _parse(entry)  # type: ignore[misc]
    except OSError as error:
        raise ProofhiveError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise ProofhiveError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


def left_out(path: Path, number: int, why: object) -> str:
    return f"{path}:{number}: row {number} is left out: {why}."


def rows(path: Path, complain: Callable[[str], None]) -> Iterator[tuple[int, dict[str, Any]]]:
    """A bad row gets a complaint with its number, and the others go on."""
    for number, read in _entries(path):
        try:
            if not isinstance(row := read(), _Object):
                raise ValueError("it is not a JSON object")
            yield number, _fields(row.pairs)
        except ValueError as error:
            complain(left_out(path, number, error))


def problems(
    path: Path,
    header: str,
    split: str | None,
    complain: Callable[[str], None],
    leave_out: Callable[[str], None] | None = None,
) -> Iterator[Problem]:
    """`leave_out` hears of each row that is bad, in place of `complain`."""
    splits, leave_out = set[str](), leave_out or complain
    for number, fields in rows(path, leave_out):
        try:
            own = text_of(fields, "split").strip().casefold()
            splits.add(own)
            if split is None or split.casefold() == own:
                found = problem(number, fields, header)
                check_text(f"{path}:{number}", found.text)
                yield found
        except ValueError as error:
            leave_out(left_out(path, number, error))
        except ProofhiveError as error:
            leave_out(str(error))
    if split is not None and split.casefold() not in splits:
        others = ", ".join(sorted(filter(None, splits))) or "none"
        complain(f"{path} has no row in the split {split!r}; its splits are: {others}.")
