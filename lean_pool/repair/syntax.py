"""Brings old syntax and old tactics up to date, with their branches and names kept. Pure."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lean_pool.steps.runs import Failure
from lean_pool.text.blocks import Block, Span, excerpt, links
from lean_pool.text.editing import spliced
from lean_pool.text.lexer import depth_change, last_part, tokens
from messages.tactics import indent

PRIMED = re.compile(r"((?:classical )?)(cases|induction)'\s+(.*)", re.S)
CLAUSES = re.compile(r"\s+(?=(?:using|with|generalizing)\s)")
BULLET = re.compile(r"[·.]\s+")
# A last case with no bullet and more steps than this stays where it is, after a `?_`.
MAX_MOVED = 2
INACCESSIBLE = re.compile(r"(?m)^([^\s:⊢][^:\n]*) :")


def old_binders(text: str) -> list[tuple[Span, str]]:
    """Each `∑ i in s` from its sign to its comma, with the text that says the same today."""
    found, binders = list(tokens(text)), []
    for index, sign in enumerate(found[:-1]):
        if sign.text not in ("∑", "∏") or text[sign.stop] in "'ᶠ":
            continue
        rest = found[index + 1 :]
        depths = itertools.accumulate(map(depth_change, rest))
        level = (token for token, depth in zip(rest, depths, strict=True) if not depth)
        own = [sign, *itertools.takewhile(lambda token: token.text != ",", level)]
        if word := next((token for token in own if token.text == "in"), None):
            span = Span(sign.start, own[-1].stop)
            binders.append((span, f"{text[sign.start : word.start]}∈{text[word.stop : span.stop]}"))
    return binders


def with_new_binders(proof: str) -> str:
    while found := old_binders(proof):
        proof = found[0][0].replaced(proof, found[0][1])
    return proof


class OldTactic(NamedTuple):
    """A `cases'` or an `induction'`, which takes the names of all its cases in one list."""

    span: Span
    prefix: str
    tactic: str
    """Its successor, with no name."""
    names: list[str]


class Case(NamedTuple):
    tag: str
    names: list[str]


def old_tactic(failure: Failure) -> OldTactic | None:
    if not failure.link or not (found := PRIMED.fullmatch(failure.link.of(failure.proof))):
        return None
    targets, *clauses = CLAUSES.split(found[3])
    names = [name for each in clauses if each.startswith("with") for name in each.split()[1:]]
    others = (each for each in clauses if not each.startswith("with"))
    return OldTactic(failure.link, found[1], " ".join([found[2], targets, *others]), names)


def _unnamed(goal: str) -> int:
    return sum("✝" in name for line in INACCESSIBLE.findall(goal) for name in line.split())


def cases_of(old: OldTactic, before: str, goals: Sequence[str]) -> list[Case]:
    """`goals` are those that its successor makes of the goal `before`."""
    names, cases = iter(old.names), []
    for goal in goals:
        tag = re.match(r"case (\S+)", goal)
        own = list(itertools.islice(names, max(0, _unnamed(goal) - _unnamed(before))))
        cases.append(Case(last_part(tag[1]) if tag else "_", own))
    return cases


def _pattern(case: Case) -> str:
    return f"⟨{', '.join(case.names)}⟩" if len(case.names) > 1 else "".join(case.names) or "_"


def _alternative(case: Case, body: str) -> str:
    names = list(itertools.dropwhile("_".__eq__, case.names[::-1]))[::-1]
    head = " ".join(["|", case.tag, *names, "=>"])
    return f"{head}\n{indent(body, '  ')}" if "\n" in body else f"{head} {body}"


def _branches(proof: str, steps: Block, count: int) -> tuple[list[str], Span] | None:
    """The proofs of so many cases, and the span that they take. The last needs no bullet."""
    starts = [
        step.start + len(found[0]) for step in steps if (found := BULLET.match(step.of(proof)))
    ]
    bullets = len(list(itertools.takewhile(lambda step: BULLET.match(step.of(proof)), steps)))
    spans = [Span(start, step.stop) for start, step in zip(starts, steps[:bullets], strict=False)]
    if spans and bullets == count - 1 and len(steps[bullets:]) > MAX_MOVED:
        return [*(excerpt(proof, span) for span in spans), "?_"], spans[-1]
    if bullets == count - 1 and steps[bullets:]:
        spans.append(Span(steps[bullets].start, steps[-1].stop))
    if len(spans) < count:
        return None
    texts = [excerpt(proof, span) for span in spans[:count]]
    return texts, Span(steps[0].start, spans[count - 1].stop)


def _structured(failure: Failure, old: OldTactic, cases: Sequence[Case]) -> Iterator[str]:
    """With each case's proof after its name."""
    proof, (block, index) = failure.proof, failure.places[0]
    head, *chained = links(proof, block[index])
    if chained and head == old.span:
        rest = proof[chained[0].start : chained[-1].stop]
        bodies = rest[1:-1].split("; ") if rest.startswith("[") else [rest] * len(cases)
        found: tuple[list[str], Span] | None = bodies, block[index]
    else:
        found = None if chained else _branches(proof, block[index + 1 :], len(cases))
    if found and len(found[0]) == len(cases):
        alternatives = map(_alternative, cases, found[0])
        text = "\n".join([f"{old.prefix}{old.tactic} with", *alternatives])
        # After `classical` on its line, the alternatives would have to stand further right.
        text = text.replace("classical ", "classical\n", 1) if old.prefix else text
        stop = next(n for n, step in enumerate(block, 1) if step.stop == found[1].stop)
        yield spliced(proof, block, index, stop, text)


def updated(failure: Failure, old: OldTactic, cases: Sequence[Case]) -> Iterator[str]:
    """The proof with today's tactic for the old one, in the plainest way first."""
    proof = failure.proof
    if not any(name != "_" for name in old.names):
        yield old.span.replaced(proof, old.prefix + old.tactic)
    if old.tactic.startswith("cases") and " using " not in old.tactic:
        patterns = " | ".join(map(_pattern, cases))
        if len(cases) == 1 and len(cases[0].names) == 1:
            patterns = f"⟨{patterns}⟩"
        yield old.span.replaced(proof, f"{old.prefix}r{old.tactic} with {patterns}")
    yield from _structured(failure, old, cases)
    text = " ".join([f"{old.tactic} with", *(_alternative(case, "?_") for case in cases)])
    is_alone = old.span == failure.step and proof[old.span.stop :][:1] in ("", "\n")
    yield old.span.replaced(proof, old.prefix + (text if is_alone else f"({text})"))
