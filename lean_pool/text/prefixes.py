"""Sorts whole proofs by the lines that they start with, so that those need run only once. Pure."""

import itertools
import os
import re
from collections.abc import Sequence

PROOF_START = re.compile(r":=\s*by\b")
COMMENT_OR_BLANK = r"(?:[ ]*(?:--[^\n]*)?\n)*"
NEXT_CODE = re.compile(rf"{COMMENT_OR_BLANK}( *)(\S*)")
# A line that starts with one of these may go on with the step above it, even in that step's column.
GOES_ON = re.compile(r"[^\w·]|(at|with|using|only|generalizing|by|from|in|then|else)$")


def statement_of(text: str) -> str:
    """Up to its first tactic proof. Texts that differ there share no step."""
    found = PROOF_START.search(text)
    return text[: found.end()] if found else text


def shared_start(texts: Sequence[str]) -> str:
    """Their common lines, as far as each text surely ends a step there."""
    common = os.path.commonprefix(texts)  # noqa: RUF071 - they are no paths
    end = common.rfind("\n") + 1
    while end and any(GOES_ON.match(_next_code(text, end)[1]) for text in texts):
        end = common.rfind("\n", 0, end - 1) + 1
    return common[:end]


def _next_code(text: str, offset: int) -> tuple[int, str]:
    """Its indentation, and its first word."""
    found = NEXT_CODE.match(text, offset)
    return (len(found[1]), found[2]) if found else (0, "")


def with_next_step(start: str, texts: Sequence[str]) -> str:
    """With a step as deep as any of theirs, so that Lean ends no block that one of them goes on."""
    depth = max(_next_code(text, len(start))[0] for text in texts)
    return f"{start}{' ' * depth}skip\n"


def branches(texts: Sequence[str]) -> list[list[str]]:
    """By the first line in which they differ. The largest comes last."""
    start = os.path.commonprefix(texts).rfind("\n") + 1  # noqa: RUF071

    def line(text: str) -> str:
        return text[start : text.find("\n", start) + 1 or None]

    return sorted(
        ([*same] for _, same in itertools.groupby(sorted(texts, key=line), line)), key=len
    )


def new_steps(start: str, before: int) -> int:
    """Roughly how many lines of tactics it has after that offset."""
    proof = start[max(before, len(statement_of(start))) :]
    return sum(
        bool(line.strip()) and not line.lstrip().startswith("--") for line in proof.split("\n")
    )
