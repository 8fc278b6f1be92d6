"""Adapts the proofs of similar theorems above the hole, as a person would. Pure."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lean_pool.search.moves import GRIND_BEATS, Move
from messages.lean import Precedent, Shape
from messages.tactics import NAME


def analogy(theirs: str, ours: str, text: str) -> str:
    """Change the lemma names in `text` the way that their theorem's name differs from ours."""
    old, new = (name.rpartition(".")[2].split("_") for name in (theirs, ours))
    swaps = {
        "_".join(old[a:b]): "_".join(new[c:d])
        for change, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
        if change == "replace"
    }

    def rename(found: re.Match[str]) -> str:
        space, dot, last = found[0].rpartition(".")
        if last == "_".join(old):
            return space + dot + "_".join(new)
        for before, after in swaps.items():
            if len(before) > 2:
                last = f"_{last}_".replace(f"_{before}_", f"_{after}_")[1:-1]
        return space + dot + last

    return NAME.sub(rename, text)


def renamed(variables: Sequence[tuple[str, str]], shape: Shape, text: str) -> str:
    """Give each of their variables that the goal lacks the name of one of its own of that type."""
    theirs, ours = {name for name, _ in variables}, {x.name for x in shape.locals}
    spare = [x for x in shape.locals if x.name not in theirs]
    names = {}
    for name, head in variables:
        if name not in ours and (like := next((x for x in spare if x.head == head), None)):
            spare.remove(like)
            names[name] = like.name

    def rename(found: re.Match[str]) -> str:
        first, dot, rest = found[0].partition(".")
        return names.get(first, first) + dot + rest

    return NAME.sub(rename, text)


def _without_strangers(step: str, shape: Shape) -> str:
    """Put `*` for the hypotheses in a `simp` list that this goal does not have."""
    found = re.fullmatch(r"(simp(?:_all)?(?: only)?) \[([^\[\]()]*)\]( at \S+)?", step)
    if not found:
        return step
    present = {x.name for x in shape.locals}
    items = [item.strip() for item in found[2].split(",")]
    kept = [item for item in items if len(item) > 3 or item in present]
    if kept != items and not found[1].startswith("simp_all"):
        kept.append("*")
    return f"{found[1]} [{', '.join(kept)}]"


def adapted(
    precedents: Sequence[Precedent], declaration: str, shape: Shape, *, whole: bool
) -> Iterator[Move]:
    """Their single steps and, with `whole`, their proofs and the beginnings of those."""
    for position, precedent in enumerate(precedents):
        cost = 0.4 + 0.5 * math.log1p(position)
        proof = renamed(precedent.variables, shape, textwrap.dedent(precedent.proof))
        for text in dict.fromkeys((analogy(precedent.name, declaration, proof), proof)):
            if whole:
                yield Move(text, cost - 0.3, cost + 0.2, 2 * GRIND_BEATS, kind="precedent")
                starts = [found.start() for found in re.finditer(r"\n(?=\w)", text)]
                for start in starts[:4]:
                    yield Move(text[:start], cost + 0.3, cost + 0.3, kind="precedent")
        if position < 6:
            for step in precedent.steps[:8]:
                step = renamed(precedent.variables, shape, " ".join(step.split()))
                if len(step) < 160 and not re.search(r"=>|·|\bby\b", step):
                    for text in dict.fromkeys((analogy(precedent.name, declaration, step), step)):
                        tactic = _without_strangers(text, shape)
                        yield Move(tactic, cost + 0.7, cost + 0.6, kind="precedent")
