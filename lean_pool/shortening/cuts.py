"""The edits that make a proof shorter, and that may leave it right. Pure."""

import re
from collections.abc import Iterator

from lean_pool.search.proof.tidy import fewer
from lean_pool.steps.runs import Place, Run, places
from lean_pool.text.blocks import Block, Span, blocks, excerpt, links, steps_around
from lean_pool.text.commands import column_of
from lean_pool.text.editing import lists, spliced, without, without_items
from lean_pool.text.lexer import count_tokens, depth_change, tokens

# Each says the same as a link of a chain, or nearly, in fewer tokens.
PLAINER = (
    (r"(?s)^\((.*)\)$", r"\1"),
    (r"(?s)^\(?try \{?\s*(.*?)\s*\}?\)?$", r"\1"),
    (r"(?s)^\(?try (.*)\)$", r"\1"),
    (r"(?s)^(try|all_goals)\s+", ""),
    (r"(?s) at [^\n]*?(?=\)*$)", ""),
    (r"( at .*\S) ⊢(?=\)*$)", r"\1"),
    (r"( at) \S+ \S+[^\n)]*", r"\1 *"),
    (r"(?s)^have( [^\s:(]+)?\s*:(?!=).*?:=\s*by\s+(?:exact|apply)\b", r"have\1 :="),
    (r"(?s)^have( [^\s:(]+)?\s*:(?!=).*?:=(?!\s*by\b)", r"have\1 :="),
    (r"(?s)^(have\b.*?:=)\s*by\s+exact\b", r"\1"),
    (r"(?s)^(simpa?)\b.*\busing\b", "exact"),
)
# These would make a step that others follow depend on the whole set of `simp` lemmas.
PLAINER_CLOSERS = (
    (r"^(simp|simpa|simp_all) only\b", r"\1"),
    (r"(?s)^(simp\w*) only \[.*\]", r"\1"),
)
MAX_ENDINGS = 6


def rest_of(place: Place) -> Span:
    block, index = place
    return Span(block[index].start, block[-1].stop)


def _parts(proof: str) -> Iterator[tuple[list[Span] | Block, int]]:
    """Each link of a chain and each step, with those beside it, from the last to the first."""
    for block, index in reversed(places(proof)):
        chain = links(proof, block[index])
        yield from ((chain, at) for at in range(len(chain) - 1, 0, -1))
        yield block, index


def without_idle(run: Run) -> str:
    """Without every step and link that does nothing, and every fact that is not used."""
    proof, done = run.proof, len(run.proof) + 1
    idle = sorted(
        (parts[at] for parts, at in _parts(proof) if len(parts) > 1 and run.is_idle(parts[at])),
        key=lambda span: (-span.stop, span.start),
    )
    for span in idle:
        found = ((parts, at) for parts, at in _parts(proof) if parts[at].start == span.start)
        parts, at = next(found, ((), 0))
        if span.stop <= done and len(parts) > 1:
            proof, done = without(proof, parts, at, at + 1), span.start
    return proof


def unwrapped(proof: str, place: Place) -> Iterator[str]:
    """With the proof of a fact in place of the fact and all after it, which may only repeat it."""
    (block, index), found = place, blocks(proof)
    inner = next(
        (each for each in found if block[index].covers(rest_of((each, 0))) and each != block), None
    )
    is_last_bullet = (
        index + 1 == len(block)
        and block[index].of(proof).startswith("·")
        and not (index and block[index - 1].of(proof).startswith("·"))
    )
    if inner and (is_last_bullet or re.match(r"have\b|exact by\b", block[index].of(proof))):
        yield spliced(proof, block, index, len(block), excerpt(proof, rest_of((inner, 0))))


def endings(proof: str, place: Place) -> list[str]:
    """The tactics that end the blocks and the chains from a place on, the shortest first."""
    rest = rest_of(place)
    last = (block[-1] for block in blocks(proof) if rest.covers(block[-1]))
    texts = {excerpt(proof, span) for step in last for span in (step, links(proof, step)[-1])}
    return sorted(texts, key=lambda text: (count_tokens(text), text))[:MAX_ENDINGS]


def fewer_steps(proof: str, place: Place) -> Iterator[str]:
    """Without the step at a place, or without some of its links."""
    block, index = place
    if index + 1 < len(block):
        yield without(proof, block, index, index + 1)
    chain = links(proof, block[index])
    for start in range(1, len(chain) - 1):
        yield without(proof, chain, start, len(chain))
    for at in range(len(chain))[::-1] if len(chain) > 1 else ():
        yield without(proof, chain, at, at + 1)


def _own_lists(proof: str, link: Span) -> Iterator[tuple[Span, ...]]:
    """The items of its lists, but for those of the blocks within it."""
    for span, items in lists(proof, link):
        block, index = steps_around(blocks(proof), span.start)[0]
        yield from [items] if block[index].covers(link) else ()


def _subterms(proof: str, link: Span) -> list[str]:
    """What an `exact` has in brackets, the shortest first."""
    found = lists(proof, link, "(") if link.of(proof).startswith("exact ") else ()
    return sorted((each.span.of(proof)[1:-1] for each in found), key=len)


def plainer_steps(proof: str, place: Place) -> Iterator[str]:
    """With fewer lemmas or fewer words in the step at a place."""
    block, index = place
    for link in links(proof, block[index])[::-1]:
        is_closer = link.stop == block[-1].stop
        for pattern, other in (*PLAINER, *(PLAINER_CLOSERS if is_closer else ())):
            text = re.sub(pattern, other, link.of(proof), count=1)
            if not sum(map(depth_change, tokens(text))):
                yield link.replaced(proof, text)
        for part in _subterms(proof, link):
            yield link.replaced(proof, f"exact {part}")
        for items in _own_lists(proof, link):
            for kept in ((), *fewer(items)):
                yield without_items(proof, set(items).difference(kept))


def without_warning(proof: str, span: Span) -> Iterator[str]:
    """For the text that a linter warns of."""
    if span.of(proof) == "<;>" and (around := steps_around(blocks(proof), span.start)):
        margin = " " * column_of(proof, around[0][0][0].start)
        yield f"{proof[: span.start].rstrip()}\n{margin}{proof[span.stop :].lstrip()}"
    yield without_items(proof, [span])
    yield span.replaced(
        proof, re.sub(r"(?s)^simpa\b(.*?)(\s+using\b.*)?$", r"simp\1", span.of(proof))
    )
    for parts, at in _parts(proof):
        if len(parts) > 1 and parts[at].covers(span) and count_tokens(parts[at].of(proof)) < 20:
            yield without(proof, parts, at, at + 1)
            break
