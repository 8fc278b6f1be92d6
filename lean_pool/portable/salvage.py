"""Turns the failing step of a proof into a hole, going by its lines and their indentation. Pure."""

import re


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip(" ·"))


def _block_end(lines: list[str], start: int, margin: int) -> int:
    """The first line from `start` on that is left of the margin."""
    outside = (
        n for n in range(start, len(lines)) if len(lines[n]) - len(lines[n].lstrip()) < margin
    )
    return next(outside, len(lines))


def with_hole(proof: str, offset: int, *, unfinished: bool) -> str | None:
    """With `unfinished`, the block that starts at `offset` left goals. None if nothing changes."""
    lines, number = proof.split("\n"), proof.count("\n", 0, offset)
    line, column = lines[number], offset - proof.rfind("\n", 0, offset) - 1
    margin = _margin(line)
    inner = _block_end(lines, number + 1, margin + 1)
    openers = [m for m in re.finditer(r"(:=|=>)\s*(by\b)?", line) if m.start() <= column]
    if unfinished and line[column : column + 1] == "·":
        end = _block_end(lines, number + 1, margin)
        lines.insert(end, " " * margin + "all_goals sorry")
    elif unfinished and inner > number + 1:
        below = lines[number + 1]
        lines.insert(inner, " " * (len(below) - len(below.lstrip())) + "all_goals sorry")
    elif openers and re.match(r"(have|let|obtain|case|next|\|)", line[margin:]):
        lines[number:inner] = [line[: openers[0].end()].rstrip() + " sorry"]
    else:
        lines[number : _block_end(lines, number + 1, margin)] = [line[:margin] + "all_goals sorry"]
    mended = "\n".join(lines)
    return mended if mended != proof else None
