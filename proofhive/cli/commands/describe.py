"""`proofhive describe`: the Analyzer alone, with no Ray and no model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from actors.system.announce import announce
from messages.base import ProofhiveError
from messages.kernel import without_journals
from proofhive.cli.command import Command, Topic, add_json_flag
from proofhive.cli.data_flags import add_data_file_flags, read_options
from proofhive.cli.terminal import show
from proofhive.render.descriptions import description_in_words
from proofhive.targets.data_files import gather_inputs, need_extra


def add_flags(parser: ArgumentParser) -> None:
    add_json_flag(parser)
    add_data_file_flags(parser)


def run(flags: Namespace) -> int:
    need_extra()
    from actors.analyst.inputs import describe

    status, given = 0, read_options(flags)
    for each in without_journals(gather_inputs(flags.files)):
        try:
            file = describe(Path(each.path), each.name, given)
            plain = {"tables": {"__all__": {"loading"}}, "documents": {"__all__": {"start"}}}
            show(file.model_dump_json(exclude=plain) if flags.json else description_in_words(file))
            for note in file.notes:
                announce(f"{each.name}: {note}.")
        except ProofhiveError as error:
            announce(str(error))
            status = 2
    return status


SUMMARY = "Show the tables, columns and types in data files."
EXAMPLES = "proofhive describe sales.csv"
COMMAND = Command(Topic.DATA, SUMMARY, EXAMPLES, add_flags, run)
