"""Finds where a proof uses a name, and changes the name or its arguments there. Pure."""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lean_pool.text.blocks import Span
from lean_pool.text.lexer import Token, depth_change, group_end, last_part, tokens, words
from messages.lean import Fix

PROJECTIONS = re.compile(r"(\.(mp|mpr|symm|trans|left|right|le|ne'?|elim|\d+))+$")
KEYWORDS = frozenset({
    "at", "with", "using", "using!", "by", "fun", "if", "then", "else", "generalizing", "from",
    "only", "show", "have", "let", "exact", "apply", "refine", "try", "all_goals", "in", "calc",
})  # fmt: skip
PREFIXES = frozenset({"↑", "@", "?", "⇑", "."})
MAX_PERMUTED = 4


class Application(NamedTuple):
    head: Span
    arguments: tuple[Span, ...]

    @property
    def span(self) -> Span:
        return Span(self.head.start, (self.arguments or (self.head,))[-1].stop)


def _atom_end(found: Sequence[Token], index: int) -> int | None:
    """The index after the term that starts here and has no space outside its brackets."""
    index += found[index].text in PREFIXES and index + 1 < len(found)
    token = found[index]
    is_plain = token.kind in ("word", "number", "string") and token.text not in KEYWORDS
    if not is_plain and depth_change(token) <= 0:
        return None
    while True:
        index = group_end(found, index) if depth_change(found[index]) > 0 else index + 1
        if index == len(found) or found[index].start > found[index - 1].stop:
            return index
        if depth_change(found[index]) < 0 or found[index].text in (",", ";", ":"):
            return index


def applications(proof: str, link: Span) -> list[Application]:
    """Of each name in a tactic that is no argument itself, the outermost first."""
    found = [t._replace(start=t.start + link.start) for t in tokens(link.of(proof))]
    result, arguments = [], {0}
    for index, token in enumerate(found):
        if token.kind != "word" or token.text in KEYWORDS or index in arguments:
            continue
        ends = [index]
        while ends[-1] < len(found) and (end := _atom_end(found, ends[-1])):
            ends.append(end)
        depths = itertools.accumulate(map(depth_change, found[index : ends[-1]]))
        arguments.update(at for at, depth in enumerate(depths, index) if not depth)
        head, *rest = (Span(found[a].start, found[b - 1].stop) for a, b in itertools.pairwise(ends))
        result.append(Application(head, tuple(rest)))
    return result


def name_of(proof: str, application: Application) -> str:
    return PROJECTIONS.sub("", words(application.head.of(proof))[0])


def with_arguments(
    proof: str, application: Application, takes: int, arguments: Sequence[int | str]
) -> str:
    """As in `Fix`."""
    head, old = application
    texts = (each if isinstance(each, str) else old[each].of(proof) for each in arguments)
    span = Span(head.stop, old[takes - 1].stop if takes else head.stop)
    edited = span.replaced(proof, "".join(f" {text}" for text in texts))
    is_bare = edited[head.start - 1 : head.start] + edited[head.stop : head.stop + 1] == "()"
    return (
        Span(head.start - 1, head.stop + 1).replaced(edited, head.of(proof)) if is_bare else edited
    )


def rearranged(proof: str, application: Application, fillers: Sequence[str]) -> Iterator[str]:
    """With two arguments swapped, one dropped, one added or replaced, or in any other order.

    Each change is made at this use of the lemma, and then at all.
    """
    kept = list[int | str](range(count := len(application.arguments)))
    orders = [
        [*kept[:a], b, *kept[a + 1 : b], a, *kept[b + 1 :]]
        for a, b in itertools.combinations(range(count), 2)
    ]
    orders += [kept[:at] + kept[at + 1 :] for at in range(count)]
    orders += [kept[at:] for at in range(2, count + 1)]
    for filler in fillers:
        orders += [[*kept[:at], filler, *kept[at:]] for at in range(count, -1, -1)]
    orders += [[*kept[:at], "_", *kept[at + 1 :]] for at in range(count)]
    orders += [["_", "_", *kept]]
    orders += map(list, itertools.permutations(kept)) if count <= MAX_PERMUTED else ()
    name = name_of(proof, application)
    for order in (each for each in orders if each != kept):
        takes = count
        while order and order[-1] == takes - 1:
            takes, order = takes - 1, order[:-1]
        yield with_arguments(proof, application, takes, order)
        yield next(fixed(proof, Fix(old=name, new=name, takes=takes, arguments=tuple(order))))


def renamed(proof: str, old: str, new: str, within: Span | None = None) -> Iterator[str]:
    """With each use of a name replaced: its last part alone, as after a dot, then ever more."""
    last = rf"(?<![\w'!?]){re.escape(last_part(old))}(?![\w'!?])"
    start, stop = within or (0, len(proof))
    uses = [t for t in tokens(proof[start:stop]) if t.kind == "word" and re.search(last, t.text)]
    parts = new.split(".")
    endings = [(rf"^(.*\.)?{last}", ".".join(parts[-n:])) for n in range(1, len(parts) + 1)]
    for pattern, put in ((last, parts[-1]), *endings):
        text = proof
        for token in reversed(uses):
            word = re.sub(pattern, put.replace("\\", r"\\"), token.text, count=1)
            text = text[: start + token.start] + word + text[start + token.stop :]
        yield text


def fixed(proof: str, fix: Fix, within: Span | None = None) -> Iterator[str]:
    """With a fix made at each use. Those among the arguments of another come first."""
    text, (start, stop) = proof, within or (0, len(proof))
    limit = stop
    while fix.takes or fix.arguments:
        found = applications(text, Span(start, stop + len(text) - len(proof)))
        found = [
            each for each in found if each.head.start < limit and len(each.arguments) >= fix.takes
        ]
        found = [each for each in found if last_part(name_of(text, each)) == last_part(fix.old)]
        if not found:
            break
        text, limit = (
            with_arguments(text, found[-1], fix.takes, fix.arguments),
            found[-1].head.start,
        )
    return renamed(text, fix.old, fix.new, Span(start, stop + len(text) - len(proof)))


def undotted(proof: str, application: Application, new: str) -> str:
    """`x.name a` as `new x a`."""
    receiver = application.head.of(proof).rpartition(".")[0]
    is_argument = bool(re.search(r"[\w)] $", proof[: application.head.start]))
    text = f"{new} {receiver}"
    return application.head.replaced(
        proof, f"({text})" if is_argument and not application.arguments else text
    )


def fix_between(old: str, new: str, link: Span) -> Fix | None:
    """The one that turns a proof into the other, if there is one. `link` is the old failing one."""
    before, after = ([token.text for token in tokens(text)] for text in (old, new))
    changed = {(a, b) for a, b in zip(before, after, strict=False) if a != b}
    if len(before) == len(after) and len(changed) == 1:
        names = [PROJECTIONS.sub("", name) for name in changed.pop()]
        return Fix(old=names[0], new=names[1]) if names[0] != names[1] else None
    edited = applications(new, Span(link.start, link.stop + len(new) - len(old)))
    for was, now in zip(applications(old, link), edited, strict=False):
        texts, name = [each.of(old) for each in was.arguments], name_of(old, was)
        arguments = [each.of(new) for each in now.arguments]
        order = tuple(texts.index(text) if text in texts else text for text in arguments)
        fix = Fix(old=name, new=name, takes=len(texts), arguments=order)
        if texts != arguments and new in (*fixed(old, fix, link), *fixed(old, fix)):
            return fix
    return None


def _name_words(name: str) -> list[str]:
    return re.findall(r"[A-Z]?[^\W_A-Z]+|[A-Z]+", name.replace("_root_.", ""))


def likeness(a: str, b: str) -> float:
    """Of two names, from 0 to 1. The order of their words and their namespaces count for little."""

    def ratio(first: Sequence[str], second: Sequence[str]) -> float:
        return difflib.SequenceMatcher(None, first, second).ratio()

    own = last_part(a), last_part(b)
    parts = [sorted(word.lower() for word in _name_words(name)) for name in own]
    letters = max(ratio(*own), ratio(*map("".join, parts)) - 0.02)
    return 0.6 * letters + 0.3 * ratio(*parts) + 0.1 * ratio(a, b)
