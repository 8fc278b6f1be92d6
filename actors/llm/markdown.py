"""The parts of a model's reply. Pure."""

import re
from collections.abc import Collection

# Models put fences in the middle of a line too, but one inside a string literal closes nothing.
FENCE = re.compile(
    r"(?ms)^[^\n`]*?(```+|~~~+)[ \t]*([\w+-]*)[ \t]*\n(.*?)"
    r"""(?:^[ \t]*\1|[ \t]*(?<!["'`])\1(?![^\n]*["'])|\Z)"""
)


CLOSED = re.compile(r"(```|~~~)\Z")


def without_reasoning(reply: str) -> str:
    return reply.rpartition("</think>")[2]


def code_blocks(text: str, languages: Collection[str]) -> list[str]:
    """Those in one of the languages, or marked with none."""
    return [found[3] for found in FENCE.finditer(text) if found[2].lower() in ("", *languages)]


def last_block(reply: str, languages: Collection[str]) -> str | None:
    """None if the reply ends inside that, or inside its reasoning. With no block, it is all code.

    A reply that goes on from a prompt's open block has only the fence that closes it.
    """
    if "<think>" in without_reasoning(reply):
        return None
    if reply.count("```") == 1 and reply.rstrip().endswith("```"):
        return without_reasoning(reply).rstrip().removesuffix("```")
    blocks = [found for found in FENCE.finditer(reply) if found[2].lower() in ("", *languages)]
    if not blocks:
        return without_reasoning(reply)
    return blocks[-1][3] if CLOSED.search(blocks[-1][0]) else None
