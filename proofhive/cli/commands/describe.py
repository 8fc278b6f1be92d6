"""`proofhive describe`: the Analyzer alone, with no Ray and no model."""

import argparse
import codecs
from pathlib import Path

from messages.analyst.tables import Column, Description, ReadOptions
from messages.base import ProofhiveError
from proofhive.cli.terminal import say, show
from proofhive.render.results import count
from proofhive.targets.data_files import gather_inputs, need_extra


def spelling(flags: argparse.Namespace) -> ReadOptions:
    try:
        encoding = flags.encoding and codecs.lookup(flags.encoding).name
    except LookupError:
        raise ProofhiveError(f"--encoding {flags.encoding} is not an encoding.") from None
    return ReadOptions(decimal=flags.decimal, day_first=flags.day_first, encoding=encoding)


def _column(column: Column, width: int) -> str:
    facts = [
        f"{column.min} to {column.max}" if column.min is not None else "",
        f"sum {column.sum}" if column.sum is not None else f"{column.distinct} distinct",
        ", ".join(map(repr, column.samples)) if column.type == "text" else "",
        f"{column.missing} missing" if column.missing else "",
    ]
    return f"    {column.name:{width}}  {column.type:7}  {'; '.join(filter(None, facts))}"


def _words(file: Description) -> str:
    lines = [f"{file.file} ({file.format})"]
    for table in file.tables:
        lines.append(f"  {table.name}: {count(table.rows, 'row')}")
        width = max((len(column.name) for column in table.columns), default=0)
        lines += (_column(column, width) for column in table.columns)
    if not file.tables:
        lines.append(f"  It begins: {file.excerpt[:200]!r}" if file.excerpt else "  It is empty.")
    return "\n".join(lines)


def run(flags: argparse.Namespace) -> int:
    need_extra()
    from actors.tables.describe import describe

    status, given = 0, spelling(flags)
    for each in gather_inputs(flags.files):
        try:
            if not each.name.endswith(("-wal", "-shm")):
                file = describe(Path(each.path), each.name, given)
                plain = {"tables": {"__all__": {"loading"}}}
                show(file.model_dump_json(exclude=plain) if flags.json else _words(file))
                for note in file.notes:
                    say(f"{each.name}: {note}.")
        except ProofhiveError as error:
            say(str(error))
            status = 2
    return status
