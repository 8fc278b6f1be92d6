"""Makes a hole of each right proof of a file's theorems. Pure."""

from collections.abc import Iterator

from lean_pool.text.commands import Command, commands
from lean_pool.text.written import CLAIMS, WrittenProofs, proof_extents
from messages.lean import Hole
from messages.pool import Survey
from messages.targets import Target, chosen_declarations


def _holes_of(written: WrittenProofs, command: Command) -> Iterator[Hole]:
    """One that is within another is shortened with that."""
    first, last = (written.lines.position(at)[0] for at in (command.start, command.stop))
    for declaration in (each for each in command.declarations if each.kind in CLAIMS):
        done = 0
        for opener, start, end in proof_extents(written.text, declaration):
            if declaration.tokens[opener].text == "decreasing_by":
                break
            if start >= done:
                done, proof = end, written.at(declaration, (opener, start, end))
                yield Hole(
                    line=proof.line,
                    column=proof.column,
                    word=proof.text,
                    kind="term" if proof.is_term else "tactic",
                    declaration=declaration.name or "example",
                    first_line=first,
                    last_line=last,
                    long=proof,
                )


def all_holes(original: str) -> list[Hole]:
    """Lean has not been asked, so some of these may be wrong."""
    written = WrittenProofs(original)
    return [
        h for each in commands(written.text) if not each.holes for h in _holes_of(written, each)
    ]


def holes_to_shorten(target: Target, survey: Survey) -> tuple[dict[int, Hole], list[str]]:
    """Those asked for, by number, and a sentence for each line that has none."""
    wrong = {error.line for error in survey.errors} | {line for line, _ in survey.admissions}
    holes = {
        number: hole
        for number, hole in enumerate(all_holes(target.source.text))
        if not any(hole.first_line <= line <= hole.last_line for line in wrong)
    }
    chosen, empty = chosen_declarations(target, holes)
    return chosen, [f"{target.file}:{line} is in no theorem with a right proof." for line in empty]
