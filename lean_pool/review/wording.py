"""Says how a declaration has changed. Pure."""

import difflib
import textwrap
from collections.abc import Collection, Iterator, Sequence

from lean_pool.review.declarations import Declarations, is_example, shown
from lean_pool.review.matching import Matching
from lean_pool.summary.facts import Reference
from lean_pool.text.lexer import Token, last_part

CONTEXT_WORDS, EXCERPT_LENGTH, NAMED = 6, 120, 3


def _excerpt(text: str, words: Sequence[Token], start: int, stop: int) -> str:
    start, stop = max(start - CONTEXT_WORDS, 0), min(stop + CONTEXT_WORDS, len(words))
    code = text[words[start].start : words[stop - 1].stop] if start < stop else ""
    whole = f"{'… ' if start else ''}{code}{' …' if stop < len(words) else ''}"
    return f"`{textwrap.shorten(whole, EXCERPT_LENGTH, placeholder=' …')}`"


def _edit(matching: Matching, old: Reference) -> str:
    """The first place where its two texts differ."""
    new = matching.later[old]
    matcher = difflib.SequenceMatcher(None, matching.respelt(old), matching.new.spelling(new))
    _, *span = next(each for each in matcher.get_opcodes() if each[0] != "equal")
    was = _excerpt(matching.old.modules[old.module].unit.text, matching.old.words(old), *span[:2])
    now = _excerpt(matching.new.modules[new.module].unit.text, matching.new.words(new), *span[2:])
    return f"{was} is now {now}"


def listed(keys: Collection[Reference], others: Collection[Reference] = ()) -> str:
    """A name that is among the `others` too is given with its module."""
    twice = {key.name for key in others}
    names = [f"`{k.name}`" + (f" of {k.module}" if k.name in twice else "") for k in sorted(keys)]
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more


def _members(side: Declarations, whole: Reference) -> dict[str, str]:
    """By name, whether each is a constructor or a field."""
    written = (key for key in side.parts[whole] if key != whole and side.facts[key].extent)
    return {
        last_part(key.name): "constructor" if key.name in side.facts[whole].members else "field"
        for key in sorted(written, key=side.offset)
    }


def _changes_of_type(matching: Matching, old: Reference) -> Iterator[str]:
    new = matching.later[old]
    was, now = _members(matching.old, old), _members(matching.new, new)
    yield from (f"has a new {kind}, `{name}`" for name, kind in now.items() if name not in was)
    yield from (f"has lost its {kind} `{name}`" for name, kind in was.items() if name not in now)
    before, after = matching.old.facts[old].defaults, matching.new.facts[new].defaults
    for name in (name for name in before | after if (name in was) == (name in now)):
        if before.get(name) != after.get(name):
            yield f"has another default for its field `{name}`"


def what_changed(
    matching: Matching, old: Reference, added: Collection[Reference], removed: Collection[Reference]
) -> str:
    """`added` and `removed` are what it has begun and ceased to mention."""
    name = shown(old.name)
    if old in matching.renamed:
        return f"{name} is now called `{matching.renamed[old].name}`"
    if old not in matching.later:
        words, text = matching.old.words(old), matching.old.modules[old.module].unit.text
        stated = f": {_excerpt(text, words, 0, len(words))}" if is_example(old.name) else ""
        return f"{name} is missing{stated}"
    was, now = matching.old.facts[old], matching.new.facts[matching.later[old]]
    if now.is_private and not was.is_private:
        return f"{name} is now private"
    if was.kind == now.kind == "type" and (changes := list(_changes_of_type(matching, old))):
        return f"{name} {', and '.join(changes)}"
    if not matching.has_same_text(old):
        how = "has another statement" if was.is_claim else "has changed"
        return f"{name} {how}: {_edit(matching, old)}"
    if added and removed:
        how = f"it uses {listed(added, removed)} in place of {listed(removed, added)}"
    elif added or removed:
        how = f"it now uses {listed(added)}" if added else f"it no longer uses {listed(removed)}"
    else:
        how = "a `variable`, a notation, an option or a file that it reads has changed"
    return f"{name} has the same text, but means something else: {how}"
