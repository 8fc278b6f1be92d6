"""What a broken proof suggests to the search that mends it. Pure."""

import re
from collections.abc import Collection, Iterator

from lean_pool.search.moves import GRIND_BEATS, TYPED_BEATS, Move, Path, has_facts, rank_cost
from lean_pool.text.blocks import Block, Span, blocks, excerpt
from lean_pool.text.lexer import last_part
from messages.lean import Shape
from messages.pool import Hints
from messages.tactics import NAME, grind, own_definitions, using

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


def hinted_moves(hints: Hints, shape: Shape, path: Path) -> Iterator[Move]:
    """The old proof's ending comes first, so that as much of it is kept as can be."""
    for position, ending in enumerate(hints.endings):
        yield Move(ending, 0.01 + 0.02 * position, heartbeats=TYPED_BEATS, kind="hint")
    if hints.endings and shape.head == "forall":
        # A statement that gained a premise may need no other change.
        yield Move(f"intro {' '.join(shape.binders)}", 0.07, 0.0, kind="hint")
    for position, step in enumerate(hints.steps):
        cost = 0.3 + rank_cost(position)
        yield Move(step, cost, cost - 0.15, 2 * GRIND_BEATS, kind="hint")
    if hints.lemmas:
        local = {x.name for x in shape.locals}
        lemmas = tuple(name for name in hints.lemmas if name not in local)
        names = (*path.carried, *own_definitions(shape), *lemmas)
        yield Move(using("simp", hints.lemmas), 0.2, 0.3, kind="simp", carries=lemmas)
        if has_facts(shape):
            yield Move(using("simp_all", names), 0.3, 0.4, kind="simp", carries=lemmas)
        yield Move(grind(shape, names), 0.5, heartbeats=2 * GRIND_BEATS, kind="grind")
