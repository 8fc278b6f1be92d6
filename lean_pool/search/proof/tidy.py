"""Drops the lemmas and steps that a proof does not need, and tidies the names of its helpers."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from lean_pool.backend.screen import Screen
from lean_pool.text.blocks import Span
from lean_pool.text.editing import without_items
from messages.tactics import NAME, using

ItemT = TypeVar("ItemT")

HEARTBEATS, ONE_TRY = 8000, 4000
# Warnings are removed even from a proof that is too slow to be shortened.
LINTING_S = 20.0
OPTION = r" \(\w+ := \d+\)| \+zetaDelta"
LISTS = re.compile(rf"\b(simp|simp_all|simpa|grind|rw)((?:{OPTION})*(?: only)?) \[([^\[\]()⟨⟩]*)\]")
BULLETS = re.compile(r"(?m)^(?P<margin>[ ·]*)\S.*(?P<cases>(?:\n *· .*(?:\n *  [^·\n ].*)*){2,})$")
# Where `simp` alone would do, Lean warns.
SIMPA = re.compile(r"\bsimpa\b(.*?) using .*")
HELPER = re.compile(r"\bhave (key\d+) :")


def _items(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",") if item.strip()]


def fewer(items: Sequence[ItemT]) -> Iterator[tuple[ItemT, ...]]:
    """Without all of them, without a half or a quarter, and then without one."""
    sizes = dict.fromkeys((len(items), -(-len(items) // 2), -(-len(items) // 4), 1))
    for size in sizes if len(items) > 3 else (1,):
        for start in range(0, len(items), size)[:: -1 if size > 1 else 1]:
            yield (*items[:start], *items[start + size :])


def _merged_cases(proof: str) -> Iterator[str]:
    """`t <;> s` for a run of bullets."""
    for found in BULLETS.finditer(proof):
        steps = [line.lstrip(" ·") for line in found["cases"].split("\n") if line]
        names = [item for step in steps for m in LISTS.finditer(step) for item in _items(m[3])]
        names = [name for name in names if name != "*"]
        # `grind` knows arithmetic, and refuses a lemma such as `Nat.add_zero` that has no pattern.
        others = [name for name in names if not name.startswith(("Nat.", "Int."))]
        merged = using("simp_all", names), using("grind", names), using("grind", others)
        for step in dict.fromkeys((*steps[::-1], *merged)):
            yield f"{proof[: found.start('cases')]} <;> {step}{proof[found.end() :]}"


def _fewer_steps(proof: str) -> Iterator[str]:
    lines = proof.split("\n")
    for at, line in enumerate(lines[:-1]):
        step = line.lstrip(" ·")
        margin = line[: len(line) - len(step)]
        below = lines[at + 1]
        if not below.startswith(" " * len(margin)) or below[len(margin) :][:1] in " ·|":
            continue
        yield "\n".join([*lines[:at], margin + below[len(margin) :], *lines[at + 2 :]])
        first, second = LISTS.fullmatch(step), LISTS.fullmatch(below.strip())
        if first and second:
            both = using(second[1] + (second[2] or ""), _items(first[3]) + _items(second[3]))
            yield "\n".join([*lines[:at], margin + both, *lines[at + 2 :]])


def _fewer_lemmas(proof: str, is_linted: bool) -> Iterator[str]:
    for found in LISTS.finditer(proof):
        if is_linted and found[1].startswith("simp") and found[2].endswith("only"):
            continue
        for kept in fewer(_items(found[3])):
            if kept or found[1] != "rw":
                tactic = using(found[1] + (found[2] or ""), kept)
                yield proof[: found.start()] + tactic + proof[found.end() :]


def shorter(proof: str, *, is_linted: bool = False) -> Iterator[str]:
    """Shorter texts that may still be proofs. Pure.

    With `is_linted`, the long lists of `simp only` are left to the linter, which takes one run.
    """
    plainer = (
        re.sub(r" generalizing( [^\s<]+)+", "", proof, count=1),
        proof.replace("all_goals ", "", 1),
        *(proof.replace(option, "", 1) for option in re.findall(OPTION, proof)),
        proof.replace("<;> try ", "<;> ", 1),
        re.sub(r" <;> clear \w+", "", proof, count=1),
    )
    lemmas = _fewer_lemmas(proof, is_linted)
    for text in (*_merged_cases(proof), *_fewer_steps(proof), *lemmas, *plainer):
        if len(text) < len(proof):
            yield text


def renumbered(proof: str) -> str:
    """The search numbers helper lemmas as it guesses them, and most guesses are not used. Pure."""
    helpers = dict.fromkeys(HELPER.findall(proof))
    taken = {name.partition(".")[0] for name in NAME.findall(proof)} - helpers.keys()
    numbered = (f"key{number}" for number in itertools.count(1))
    wanted = itertools.chain(["key"] if len(helpers) == 1 else [], numbered)
    names = dict(zip(helpers, (name for name in wanted if name not in taken), strict=False))
    return re.sub(r"(?<![\w.'])key\d+(?![\w'])", lambda old: names.get(old[0], old[0]), proof)


def _can_replace(screen: Screen, proof: str, text: str, heartbeats: int | None) -> bool:
    """Whether the text closes the hole, citing no more open holes than the proof."""

    def cites(text: str, heartbeats: int | None) -> set[str] | None:
        verdicts = screen.verdicts([text], heartbeats, first=False, detailed=False)
        return set(verdicts[0].rests_on) if verdicts and not verdicts[0].tag else None

    cited = cites(text, heartbeats)
    return cited is not None and (not cited or cited <= (cites(proof, None) or set()))


def linted(proof: str, warnings: Callable[[str], set[Span]], works: Callable[[str], bool]) -> str:
    """Without the terms and lemmas that Lean calls unused."""
    for found in list(SIMPA.finditer(proof))[::-1]:
        plain = f"{proof[: found.start()]}simp{found[1]}{proof[found.end() :]}"
        proof = plain if works(plain) else proof
    while "[" in proof:
        spans = warnings(proof)
        # An unused `← lemma` may be needed all the same: it turns off the other direction.
        texts = dict.fromkeys(without_items(proof, some) for some in (spans, *zip(sorted(spans))))
        if (text := next((text for text in texts if text != proof and works(text)), None)) is None:
            break
        proof = text
    return proof


def _shortest(screen: Screen, proof: str, tried: set[str]) -> str:
    limit = screen.heartbeats + HEARTBEATS
    while screen.heartbeats < limit and screen.seconds_left > 0:
        texts = shorter(proof, is_linted=screen.has_linters)
        if (text := next((text for text in texts if text not in tried), None)) is None:
            break
        tried.add(text)
        if _can_replace(screen, proof, text, ONE_TRY):
            proof = text
    return proof


def tidied(screen: Screen, proof: str, polished_beats: int | None = None) -> str:
    """The shortest version found that closes the hole and cites no more open holes.

    Each try runs the whole proof, so what was done step by step is not done again.
    """

    def warnings(text: str) -> set[Span]:
        goals = screen.roots() if screen.seconds_left > 0 else ()
        found = [screen.warnings(goal, text) for goal in goals]
        return set.intersection(*found) if found else set()

    def works(text: str) -> bool:
        return _can_replace(screen, proof, text, None)

    if polished_beats is None:
        short = _shortest(screen, proof, set())
    else:
        tried = set(_fewer_lemmas(proof, is_linted=False))
        short = _shortest(screen, proof, tried) if polished_beats < ONE_TRY else proof
    is_linted = polished_beats is not None and short == proof
    with screen.overtime(LINTING_S):
        if (text := renumbered(short)) != short and works(text):
            short = text
        return short if is_linted else linted(short, warnings, works)
