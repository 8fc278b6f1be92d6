"""Finds what became of declarations between two versions of a project's files. Pure."""

import difflib
import functools
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from lean_pool.text.blocks import starts_line
from lean_pool.text.commands import THEOREMS, Declaration, commands
from lean_pool.text.lexer import Token, group_end, last_part
from messages.lean import Fix

# A declaration that is gone has become the new one that is most like it, if they are this alike.
ALIKE = 0.6
# Quicker than reading a file: what follows a keyword or a bar, and a field at the start of a line.
DECLARED = re.compile(
    r"(?m)(?:\b(?:theorem|lemma|def|abbrev|inductive) |\| *|^ +(?=\S+ [:({]))([^\s:]+)"
)
WITH_PARTS = ("inductive", "structure", "class")


@functools.lru_cache(maxsize=256)
def _declared(text: str) -> dict[str, Declaration]:
    return {d.name: d for command in commands(text) for d in command.declarations if d.name}


def _spelling(declaration: Declaration) -> list[str]:
    """What it says, whatever its name. A theorem's proof may have changed with it."""
    found, own = declaration.tokens, last_part(declaration.name or "")
    stop = declaration.value_index if declaration.kind in THEOREMS else len(found)
    said = (last_part(token.text) for token in found[declaration.name_index + 1 : stop])
    return ["" if word == own else word for word in said]


def _successor(old: Declaration, added: Mapping[str, Declaration]) -> Declaration | None:
    def likeness(name: str) -> float:
        is_moved = last_part(name) == last_part(old.name or "")
        matcher.set_seq1(_spelling(added[name]))
        return is_moved + (matcher.ratio() if matcher.quick_ratio() >= ALIKE else 0)

    matcher = difflib.SequenceMatcher(None, [], _spelling(old), False)
    alike = (
        name for name, new in added.items() if (new.kind in THEOREMS) == (old.kind in THEOREMS)
    )
    best = max(alike, key=likeness, default=None)
    return added[best] if best and likeness(best) >= ALIKE else None


def _explicit(signature: Sequence[Token]) -> list[str]:
    """The arguments that a use must give: each by its name or, before an arrow, by its type."""
    names, premise, index, is_binding = list[str](), list[str](), 0, True
    while index < len(signature):
        end, text = group_end(signature, index), signature[index].text
        inside = [token.text for token in signature[index:end]]
        if text in (":", ",") and is_binding:
            is_binding = False
        elif text == "∀" and not premise:
            is_binding = True
        elif text in ("→", "->"):
            names, premise = [*names, " ".join(premise)], []
        elif not is_binding:
            premise += inside
        elif text == "(" and ":" in inside:
            names += inside[1 : inside.index(":")]
        elif signature[index].kind == "word":
            names.append(text)
        index = end
    return names


def _parts(declaration: Declaration, text: str) -> Iterator[tuple[str, Sequence[Token]]]:
    """A type's constructors, or its fields that start a line, each with its signature."""
    found = declaration.tokens[declaration.name_index :]
    starts = [
        index
        for index, token in enumerate(found[:-1])
        if index and token.kind == "word" and (
            found[index - 1].text == "|" if declaration.kind == "inductive"
            else starts_line(text, token.start) and found[index + 1].text in ":({"
        )
    ]  # fmt: skip
    for start, stop in itertools.pairwise([*starts, len(found)]):
        yield f"{declaration.name}.{found[start].text}", found[start + 1 : stop]


def _signatures(text: str) -> Iterator[tuple[str, Sequence[Token]]]:
    for name, declaration in _declared(text).items():
        yield name, declaration.statement
        yield from _parts(declaration, text) if declaration.kind in WITH_PARTS else ()


def _arguments(old: Sequence[Token], new: Sequence[Token]) -> tuple[int, tuple[int | str, ...]]:
    """As in `Fix`. An argument that has only got another name stays where it is."""
    before, after = _explicit(old), _explicit(new)
    if before == after or len(set(before)) < len(before):
        return 0, ()
    others = iter(at for at, name in enumerate(before) if name not in after)
    is_renamed = len(before) == len(after)
    order = [
        before.index(x) if x in before else next(others, "_") if is_renamed else "_" for x in after
    ]
    takes = len(before)
    while order and order[-1] == takes - 1 and takes - 1 not in order[:-1]:
        takes, order = takes - 1, order[:-1]
    return takes, tuple(order)


def _renamed_parts(old: Declaration, new: Declaration) -> Iterator[Fix]:
    """A theorem's hypotheses and variables, or a type's constructors and fields."""
    if old.kind not in (*THEOREMS, *WITH_PARTS):
        return
    before, after = _spelling(old), _spelling(new)
    for tag, *ends in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        was, now = before[ends[0] : ends[1]], after[ends[2] : ends[3]]
        for first, second in zip(was, now, strict=False) if tag == "replace" else ():
            if first not in after and second not in before and first[:1].isalpha():
                yield Fix(old=first, new=second)


def changes(old: Sequence[str], new: Sequence[str], wanted: Collection[str]) -> list[Fix]:
    """From the texts of the files that differ. `wanted` are the last parts of names that matter."""
    old = [
        text for text in old if not set(map(last_part, DECLARED.findall(text))).isdisjoint(wanted)
    ]
    before, after = (
        {n: d for text in each for n, d in _declared(text).items()} for each in (old, new)
    )
    added = {name: declaration for name, declaration in after.items() if name not in before}
    signatures = dict(each for text in new for each in _signatures(text))
    found: list[Fix] = []
    for name, signature in (each for text in old for each in _signatures(text)):
        was, is_wanted = before.get(name), last_part(name) in wanted
        now = after.get(name) or (_successor(was, added) if was and is_wanted else None)
        successor = (now and now.name) or name
        if is_wanted and successor in signatures:
            takes, arguments = _arguments(signature, signatures[successor])
            found += [Fix(old=name, new=successor, takes=takes, arguments=arguments)]
            found += [Fix(old=name, new=successor)]
        if was and now and (is_wanted or was.kind in WITH_PARTS):
            found += (fix for fix in _renamed_parts(was, now) if fix.old in wanted)
    return [fix for fix in dict.fromkeys(found) if fix != Fix(old=fix.old, new=fix.old)]
