"""The parts of a model's reply. Pure."""

import re
from collections.abc import Collection

# Models put fences in the middle of a line too, but one inside a string literal closes nothing.
FENCE = re.compile(
    r"(?ms)^[^\n`]*?(```+|~~~+)[ \t]*([\w+-]*)[ \t]*\n(.*?)"
    r"""(?:^[ \t]*\1|[ \t]*(?<!["'`])\1(?![^\n]*["'])|\Z)"""
)


def without_reasoning(reply: str) -> str:
    return reply.rpartition("</think>")[2]


def code_blocks(text: str, languages: Collection[str]) -> list[str]:
    """Those in one of the languages, or marked with none."""
    return [found[3] for found in FENCE.finditer(text) if found[2].lower() in ("", *languages)]
