"""Makes the holes of a repair from what Lean found in the file with its stubs. Pure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lean_pool.repair.doubts import doubts
from lean_pool.repair.syntax import old_binders
from lean_pool.text.blocks import Span
from lean_pool.text.commands import command_with, commands
from lean_pool.text.lexer import last_part, name_parts, words
from lean_pool.text.lines import Lines
from lean_pool.text.patcher import as_lean_reads, patch
from lean_pool.text.preservation import loss
from messages.lean import BrokenProof, Fix, Hole
from messages.pool import Survey
from messages.tactics import NAME
from messages.targets import Target, chosen_declarations


def _stubs(broken: Sequence[BrokenProof]) -> Iterator[tuple[tuple[int, int], BrokenProof]]:
    """Each one's position. The stub of a very short proof moves the rest of its line."""
    line = moved = 0
    for proof in broken:
        moved = moved if proof.line == line else 0
        yield (proof.line, proof.column + moved), proof
        line, moved = proof.line, moved + max(0, len(proof.stub) - len(proof.text))


def _hint(command: str, error: str, changes: Sequence[Fix]) -> str:
    """What the user may write in a statement or a definition, which a repair never edits."""
    named = {last_part(name) for name in NAME.findall(error)} & name_parts(words(command))
    pairs = [(span.of(command), new) for span, new in old_binders(command)]
    pairs += [(x.old, x.new) for x in changes if x.old != x.new and last_part(x.old) in named]
    return ", and ".join(f"`{new}` for `{old}`" for old, new in dict(pairs).items())


def _beyond_repair(target: Target, survey: Survey) -> Iterator[Hole]:
    """One for each command that still has an error, which is therefore in no proof."""
    text = as_lean_reads(target.source.text)
    lines, seen = Lines(text), set()
    found = commands(text, {lines.offset(*each) for each in target.other_commands})
    starts = [command.start for command in found]
    errors = [(lines.offset(each.line, each.column), each.text) for each in survey.real_errors()]
    doubtful = doubts(text, found, errors)
    for error in survey.real_errors():
        offset = lines.offset(error.line, error.column)
        if found and (index := command_with(starts, offset, error.text)) not in seen:
            seen.add(index)
            command = found[index]
            declaration = command.declaration_at(max(offset, command.body))
            yield Hole(
                line=error.line,
                column=error.column,
                declaration=(declaration and declaration.name) or command.keyword.split("\n")[0],
                first_line=lines.position(command.start)[0],
                last_line=lines.position(command.stop)[0],
                word="",
                obstacle="not_repairable",
                detail=error.text,
                doubt=doubtful.get(index, ""),
                hint=_hint(text[command.start : command.stop], error.text, target.changes),
            )


def holes_to_repair(target: Target, survey: Survey) -> tuple[dict[int, Hole], list[str]]:
    """Those asked for, by number, and a sentence for each line that has none."""
    stubs = dict(_stubs(target.broken))
    lost = list(_beyond_repair(target, survey))
    holes = dict(enumerate(lost, len(survey.holes)))
    for number, hole in enumerate(survey.holes):
        broken = stubs.pop((hole.line, hole.column), None)
        if broken and not any(each.first_line <= hole.line <= each.last_line for each in lost):
            last = max(hole.last_line, broken.last_line)
            changes: dict[str, object] = {"broken": broken, "word": broken.stub, "last_line": last}
            if hole.obstacle in ("data_hole", "unreachable"):
                changes |= {"obstacle": "not_repairable"}
            elif hole.obstacle:
                changes |= {"obstacle": None}
            holes[number] = hole.model_copy(update=changes)
    for number, broken in enumerate(stubs.values(), len(survey.holes) + len(lost)):
        at = {"line": broken.line, "first_line": broken.line, "last_line": broken.last_line}
        holes[number] = Hole(**at, column=broken.column, broken=broken, obstacle="not_repairable")
    chosen, empty = chosen_declarations(target, holes)
    return chosen, [no_error_at(target.file, line) for line in empty]


def no_error_at(file: str, line: int) -> str:
    return f"{file}:{line} is in no declaration that has an error."


def unstubbed(hole: Hole) -> Hole:
    """As it stands in the user's file."""
    if not hole.broken:
        return hole
    return hole.model_copy(update={"word": hole.broken.text, "column": hole.broken.column})


def repaired(original: str, proofs: Iterable[tuple[Hole, str]]) -> str:
    """The file as it was, with these proofs in place of the broken ones."""
    return patch(original, [(unstubbed(hole), proof) for hole, proof in proofs if hole.broken]).text


def _loss(target: Target, proofs: Mapping[Hole, str]) -> str | None:
    original, lines = target.original or "", Lines(target.original or "")
    starts = ((lines.offset(h.line, h.column), h.word) for h in map(unstubbed, proofs))
    spans = [Span(start, start + len(word)) for start, word in starts]
    return loss(original, repaired(original, proofs.items()), spans, target.other_commands)


def first_loss(target: Target, proofs: Mapping[Hole, str]) -> tuple[Hole, str] | None:
    """A proof of a repair that would cost the file something else, and what that is."""
    if target.original is None or not (lost := _loss(target, proofs)):
        return None
    alone = ((hole, _loss(target, {hole: proof})) for hole, proof in proofs.items())
    return next(((hole, what) for hole, what in alone if what), (next(iter(proofs)), lost))
