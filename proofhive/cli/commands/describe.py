"""`proofhive describe`: the Analyzer alone, with no Ray and no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.analyst.tables import Column, Description
from messages.base import ProofhiveError
from messages.tactics import indent
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_data_file_flags, add_json_flag, read_options
from proofhive.cli.terminal import show
from proofhive.render.results import count
from proofhive.render.tables import table
from proofhive.targets.data_files import gather_inputs, need_extra


def _column(column: Column) -> tuple[str, str, str]:
    facts = [
        f"{column.min} to {column.max}" if column.min is not None else "",
        f"sum {column.sum}" if column.sum is not None else f"{column.distinct} distinct",
        ", ".join(map(repr, column.samples)) if column.type == "text" else "",
        f"{column.missing} missing" if column.missing else "",
    ]
    return column.name, column.type, "; ".join(filter(None, facts))


def _words(file: Description) -> str:
    lines = [f"{file.file} ({file.format})"]
    for each in file.tables:
        lines.append(f"  {each.name}: {count(each.rows, 'row')}")
        lines.append(indent(table(map(_column, each.columns)), "    "))
    if not file.tables:
        lines.append(f"  It begins: {file.excerpt[:200]!r}" if file.excerpt else "  It is empty.")
    return "\n".join(lines)


def add_flags(parser: ArgumentParser) -> None:
    add_json_flag(parser)
    add_data_file_flags(parser)


def run(flags: Namespace) -> int:
    need_extra()
    from actors.tables.describe import describe

    status, given = 0, read_options(flags)
    for each in gather_inputs(flags.files):
        try:
            if not each.name.endswith(("-wal", "-shm")):
                file = describe(Path(each.path), each.name, given)
                plain = {"tables": {"__all__": {"loading"}}}
                show(file.model_dump_json(exclude=plain) if flags.json else _words(file))
                for note in file.notes:
                    announce(f"{each.name}: {note}.")
        except ProofhiveError as error:
            announce(str(error))
            status = 2
    return status


SUMMARY = "Show the tables, columns and types in data files."
EXAMPLES = "proofhive describe sales.csv"
COMMAND = Command(Topic.DATA, SUMMARY, EXAMPLES, add_flags, run)
