"""What a broken proof suggests to the search that mends it. Pure."""

import re
from collections.abc import Collection

from lean_pool.text.blocks import Block, Span, blocks, excerpt
from lean_pool.text.lexer import last_part
from messages.pool import Hints
from messages.tactics import NAME

MAX_STEPS, MAX_LEMMAS, MAX_ENDINGS = 12, 12, 3
LISTS = re.compile(r"\b(?:simp\w*|rw|rewrite|grind)\b[^\[\n]*\[([^\[\]]*)\]")


def hints_from(proof: str, block: Block, index: int, unknown: Collection[str]) -> Hints:
    """For the goal before one of a block's steps. `unknown` are names that do not exist."""
    rest = block[index:]
    start = rest[0].start if rest else block[-1].stop
    inside = [s for each in blocks(proof) for s in each if start <= s.start < block[-1].stop]
    texts = [excerpt(proof, step) for step in sorted(inside)]
    heads = [re.split(r" <;>| with\n", text)[0] for text in texts]
    parts = [part.strip() for text in texts if "\n" not in text for part in text.split("<;>")]
    lists = LISTS.findall(proof[start : block[-1].stop]) or LISTS.findall(proof[:start])[-1:]
    items = (item.strip() for listed in lists for item in listed.split(","))
    items = (item for item in items if not any(last_part(name) in item for name in unknown))
    steps = (
        text for text in (*heads, *texts, *parts) if text and not text.startswith(("·", "fail"))
    )
    return Hints(
        endings=tuple(excerpt(proof, Span(s.start, block[-1].stop)) for s in rest[:MAX_ENDINGS]),
        steps=tuple(dict.fromkeys(steps))[:MAX_STEPS],
        lemmas=tuple(dict.fromkeys(filter(NAME.fullmatch, items)))[:MAX_LEMMAS],
    )
