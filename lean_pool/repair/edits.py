"""The small changes that may mend a failing step, the likeliest first. Pure."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from lean_pool.repair import uses
from lean_pool.repair.uses import PROJECTIONS, Application
from lean_pool.steps.runs import Failure, Place
from lean_pool.steps.stepper import GAP
from lean_pool.text.blocks import Span, blocks, links
from lean_pool.text.editing import lists, spliced, without, without_items
from lean_pool.text.lexer import last_part, tokens, words
from messages.lean import Fix
from messages.tactics import NAME, unknown_name

MISSING_CASE = re.compile(r"(?i)alternative [`']([^`'\s]+)[`'] has not been provided")
STALE_CASE = re.compile(r"(?i)(invalid|unused|redundant) alternative")
WRONG_CASE = re.compile(r"(?i)invalid alternative name [`']([^`\s]+)[`'](.*)", re.S)
TOO_MANY_NAMES = re.compile(r"(?i)too many variable names")
NO_GOALS = re.compile(r"(?i)no goals")
IDLE = re.compile(r"(?i)no goals|no progress|failed to simplify")
IDLE_PLACE = re.compile(r"no progress (?:at `([^`]+)`|on the goal)")
LOCATIONS = re.compile(r"(?s)(.*\S)\s+at\s+([^()\[\]*]+)")
WRAPPED = re.compile(r"(?s)(\()?((classical|try|all_goals|any_goals)\s+)*(?P<inner>.*)(?(1)\))")
AMBIGUOUS = re.compile(r"(?i)ambiguous|overloaded")
# Another way to say a tactic, which asks less of the goal's exact form or does what it once did.
VARIANTS = (
    (r"(?s)^(simpa\b.*?\s)using\b(?!!)", r"\1using!"),
    (r"^convert(_to)?\b(?!!)", r"convert\1!"),
    (r"^simp(_all)?_arith\b", r"simp\1 +arith"),
    (r"(?s)^(simp\w*)\?.*\bsays\s+", ""),
    (r"(?s)^(simp\w*)\?(.*?)\s+says\b.*", r"\1\2"),
    (r"^field_simp\b", "simp"),
    (r"^field_simp \[", "simp [field, "),
    (r"(?s)^field_simp( \[.*\])?( at .*)?$", r"simp (disch := positivity)\1\2 <;> field_simp\2"),
    (r"(?s)^field_simp( \[.*\])?( at .*)?$", r"field_simp\1\2 <;> norm_num\2"),
    (r"^(d?simp|simpa|simp_all)\b(?![?!])", r"\1 +instances"),
    (r"^(simpa?) only\b", r"\1"),
    (r"^rw\b", "simp only"),
    (r"^rw\b", "erw"),
    (r"^rw\b", "simp"),
    (r"^simp_rw\b", "simp only"),
    (r"^(simp_rw|simp only)\b", "rw"),
    (r"^simp_rw\b", "simp"),
    (r"^rwa (\[.*\])$", r"simp_all \1"),
    (r"^simp(?=( only)?( \[[^\]]*\])?$)", "simp_all"),
    (r"^(exact|apply)\b", "simpa using"),
    (r"^(exact|apply)\b", "simpa using!"),
    (r"^exact\b", "apply"),
    (r"^exact\b", "exact_mod_cast"),
    (r"^(exact|apply|refine)\b", "convert!"),
    (r"^(exact_mod_cast|apply)\b", "exact"),
    (r"^congr$", "congr 1"),
    (r"^congr\b(?!!)", "congr!"),
    (r"^ext\b", "ext1"),
    (r"^(contrapose|by_contra|by_cases)!", r"\1"),
    (r"^(contrapose|by_contra)\b(?!!)", r"\1!"),
    (r"^(contrapose!|push_neg|by_contra!)", r"\1 +distrib"),
    (r"^linarith\b", "nlinarith"),
    (r"^ring$", "ring_nf"),
    (r"^ring(_nf)?$", "field"),
    (r"^norm_num(?= at| \[|$)", "norm_num only"),
    (r"( at .*\S) ⊢(?=\)*$)", r"\1"),
    (r" at .* ⊢(?=\)*$)", ""),
)
# A lemma that is now stated the other way round needs the one for the other.
OPPOSITES = (
    (r"\.1\b", ".2"), (r"\.2\b", ".1"), (r"\.mp\b", ".mpr"), (r"\.mpr\b", ".mp"),
    (r"\.symm\b", ""), (r"← ?", ""), (r"\.ne'", ".ne"), (r"\.ne\b(?!')", ".ne'"),
    (r"(?<=_)left", "right"), (r"(?<=_)right", "left"),
)  # fmt: skip
# For the many goals of a chain, which no search can take one by one.
CHAIN_ENDS = ("omega", "simp_all", "norm_num", "linarith", "grind", "nlinarith", "aesop")
EARLIER_LINKS, APPLICATIONS = 5, 3


def with_gaps(proof: str) -> str:
    """Each `sorry` becomes a step that fails."""
    starts = {step.start for block in blocks(proof) for step in block}
    for token in reversed([t for t in tokens(proof) if t.text in ("sorry", "admit")]):
        gap = GAP if token.start in starts else f"(by {GAP})"
        proof = proof[: token.start] + gap + proof[token.stop :]
    return proof


def earlier_links(failure: Failure) -> list[tuple[Place, Span]]:
    """The tactics that made the failing one's goal, the nearest first, each with its step's place.

    A bullet or a `have` before it proves something else.
    """
    found = []
    end = failure.link.start if failure.link else len(failure.proof)
    for block, index in failure.places:
        for at in range(min(index, len(block) - 1), -1, -1):
            if not re.match(r"·|(have|case)\b", block[at].of(failure.proof)):
                before = (link for link in links(failure.proof, block[at]) if link.start < end)
                found += [((block, at), link) for link in list(before)[::-1]]
    return found


def known_fixes(failure: Failure, fixes: Iterable[Fix]) -> Iterator[str]:
    """At the failing tactic or, since a failure may show late, at one before it."""
    proof, gone = failure.proof, last_part(missing_name(failure) or "")
    spans = [*filter(None, [failure.link]), *(link for _, link in earlier_links(failure))]
    for fix in fixes:
        name = last_part(fix.old)
        rearranges = bool(fix.takes or fix.arguments)
        if name == gone or rearranges:
            yield from uses.fixed(proof, fix)
        for span in [s for s in spans if name in s.of(proof) and (rearranges or not gone)][
            :EARLIER_LINKS
        ]:
            yield from uses.fixed(proof, fix, span)


def is_idle(failure: Failure) -> bool:
    """The tactic fails only because there is nothing for it to do."""
    is_one_rewrite = failure.link and failure.link.of(failure.proof).startswith("simp_rw")
    return not is_one_rewrite and bool(IDLE.search(failure.error.message.partition("\n")[0]))


def _locations(failure: Failure) -> tuple[str, list[str]]:
    """The failing tactic without its `at`, and the places after that if there are several."""
    found = failure.link and LOCATIONS.fullmatch(failure.link.of(failure.proof))
    return (found[1], found[2].split()) if found and found[2].split()[1:] else ("", [])


def _at(tactic: str, places: Sequence[str]) -> str:
    return tactic if list(places) == ["⊢"] else f"{tactic} at {' '.join(places)}"


def without_idle_place(failure: Failure) -> Iterator[str]:
    """Some tactics have come to fail at each place where they have nothing to do."""
    (tactic, places), idle = _locations(failure), IDLE_PLACE.search(failure.error.message)
    if failure.link and places and idle:
        others = [place for place in places if place != (idle[1] or "⊢")]
        yield failure.link.replaced(failure.proof, _at(tactic, others))


def place_by_place(failure: Failure) -> Iterator[str]:
    """For a tactic that closes the goal at one place, and then fails at the next."""
    tactic, places = _locations(failure)
    if failure.link and places and NO_GOALS.search(failure.error.message):
        texts = [_at(tactic, places[:1])] if places[1:] == ["⊢"] else []
        texts += [" <;> ".join(_at(tactic, [place]) for place in places), _at(tactic, ["*"])]
        yield from (failure.link.replaced(failure.proof, text) for text in texts)


def dropped_steps(failure: Failure) -> Iterator[str]:
    """Steps that have nothing left to do."""
    proof, (block, index), link = failure.proof, failure.places[0], failure.link
    if not link:
        return
    chain, has_no_goals = links(proof, block[index]), NO_GOALS.search(failure.error.message)
    if has_no_goals and index and link == chain[0]:
        yield without(proof, block, index, len(block))
    if len(chain) > 1:
        yield without(proof, chain, chain.index(link), chain.index(link) + 1)
        if is_idle(failure):
            yield link.replaced(proof, f"(try {link.of(proof)})")
    elif len(block) > 1:
        yield without(proof, block, index, index + 1)


def dropped_facts(failure: Failure) -> Iterator[str]:
    """Without a `have` that the failure is in, and that the proof may not need."""
    for block, index in failure.places:
        if index + 1 < len(block) and block[index].of(failure.proof).startswith("have"):
            yield without(failure.proof, block, index, index + 1)


def with_gap_for_term(failure: Failure) -> Iterator[str]:
    """With a proof that is still to be found for the failing argument, or for one around it."""
    found = uses.applications(failure.proof, failure.link) if failure.link else []
    parts = [part for each in found for part in (*each.arguments, each.span)]
    parts += [item for each in lists(failure.proof, failure.link, "⟨") for item in each.items]
    around = {part for part in parts if part.start <= failure.error.offset < part.stop}
    for part in sorted(around, key=lambda part: part.stop - part.start)[:APPLICATIONS]:
        is_enclosed = (
            failure.proof[part.start - 1] + failure.proof[part.stop : part.stop + 1] == "()"
        )
        yield part.replaced(failure.proof, f"by {GAP}" if is_enclosed else f"(by {GAP})")


def _items(failure: Failure) -> list[Span]:
    """The failing item of a `[…]` list, or else all of the tactic's."""
    found = list(lists(failure.proof, failure.link)) if failure.link else []
    items = [item for each in found for item in each.items]
    return [item for item in items if item.start <= failure.error.offset < item.stop][:1] or items


def dropped_items(failure: Failure) -> Iterator[str]:
    return (without_items(failure.proof, [item]) for item in _items(failure))


def shorter_lists(proof: str, link: Span) -> Iterator[str]:
    return (without_items(proof, [item]) for each in lists(proof, link) for item in each.items)


def changed_cases(failure: Failure) -> Iterator[str]:
    """For a type that has gained a constructor, or lost or renamed one."""
    proof, step = failure.proof, failure.step
    offset, message = failure.error.offset, failure.error.message
    if not step:
        return
    start = proof.rfind("|", step.start, offset + 1)
    if missing := MISSING_CASE.search(message):
        bar = re.search(r"\n *\|", step.of(proof))
        case = f"{bar[0] if bar else ' |'} {missing[1]} => {GAP}"
        yield proof[: step.stop] + case + proof[step.stop :]
    elif TOO_MANY_NAMES.search(message) and start >= 0:
        yield proof[:start] + re.sub(r"^\| *", "| @", proof[start:])
    elif wrong := WRONG_CASE.search(message):
        taken = re.findall(r"\| *@?(\S+)", step.of(proof))
        names = [name for name in re.findall(r"`([^`\s]+)`", wrong[2]) if name not in taken]
        for name in sorted(names, key=lambda name: -uses.likeness(wrong[1], name))[:1]:
            yield proof[:start] + proof[start:].replace(wrong[1], name, 1)
    line = proof.rfind("\n", 0, offset)
    if STALE_CASE.search(message) and (bar := re.compile(r"\n *\|").match(proof, max(line, 0))):
        following = proof.find(bar[0], bar.end(), step.stop)
        yield proof[:line] + proof[step.stop if following < 0 else following :]


def variants(proof: str, link: Span) -> Iterator[str]:
    found = WRAPPED.fullmatch(link.of(proof))
    tactic = (
        Span(link.start + found.start("inner"), link.start + found.end("inner")) if found else link
    )
    for pattern, other in VARIANTS:
        yield tactic.replaced(proof, re.sub(pattern, other, tactic.of(proof), count=1))


def earlier_variants(failure: Failure) -> Iterator[str]:
    for _, link in earlier_links(failure)[:EARLIER_LINKS]:
        yield from variants(failure.proof, link)


def suspects(failure: Failure) -> list[Application]:
    """The lemmas that the failing tactic applies, those nearest to the error first."""
    found = uses.applications(failure.proof, failure.link) if failure.link else []
    offset, named = failure.error.offset, set(map(last_part, NAME.findall(failure.error.message)))
    around = [each for each in found[::-1] if each.span.start <= offset <= each.span.stop]
    later = [each for each in found if each.span.start > offset]
    later.sort(key=lambda each: last_part(uses.name_of(failure.proof, each)) not in named)
    return (around + later)[:APPLICATIONS]


def turned(failure: Failure) -> Iterator[str]:
    """With a lemma or a hypothesis used the other way round."""
    proof, link = failure.proof, failure.link
    for item in _items(failure):
        yield item.replaced(proof, f"← {item.of(proof)}")
    for pattern, other in OPPOSITES:
        for found in re.compile(pattern).finditer(proof, *link or (0, 0)):
            yield Span(*found.span()).replaced(proof, other)
        yield link.replaced(proof, re.sub(pattern, other, link.of(proof))) if link else proof
    for each in suspects(failure):
        text = each.span.of(proof)
        yield each.span.replaced(proof, f"({text}).symm" if each.arguments else f"{text}.symm")
        yield from (part.replaced(proof, f"{part.of(proof)}.symm") for part in each.arguments)
        for end in (".1", ".2") if each.arguments else ():
            yield each.head.replaced(proof, each.head.of(proof) + end)
        yield each.head.replaced(proof, re.sub(r"\.(1|2|mp|mpr)$", "", each.head.of(proof)))


def swapped_patterns(failure: Failure) -> Iterator[str]:
    """For a constructor whose fields have changed places: in a case's names, or in a `⟨…⟩`."""
    proof = failure.proof
    spans = [*filter(None, [failure.link]), *(link for _, link in earlier_links(failure))]
    for span in spans[:EARLIER_LINKS]:
        own = Span(
            span.start, min(span.stop, max(failure.error.offset, (failure.link or span).stop))
        )
        heads = [
            each
            for each in uses.applications(proof, own)
            if proof[: each.head.start].endswith("| ")
        ]
        groups = [each.arguments for each in heads[-1:]]
        for items in (*groups, *(each.items for each in lists(proof, own, "⟨"))):
            for a, b in itertools.pairwise(items):
                yield a.replaced(b.replaced(proof, a.of(proof)), b.of(proof))


def qualified(failure: Failure) -> Iterator[str]:
    """For a name that another one in an open namespace has come to hide."""
    proof, message = failure.proof, failure.error.message
    listed = NAME.findall(message) if AMBIGUOUS.search(message) else []
    for each in suspects(failure):
        name = uses.name_of(proof, each)
        others = (full for full in listed if full.endswith(f".{name}"))
        for full in (*others, f"_root_.{name}"):
            yield each.head.replaced(proof, each.head.of(proof).replace(name, full, 1))


def chain_ends(failure: Failure) -> Iterator[str]:
    """With another end for a chain that fails, or that leaves goals."""
    proof, (block, index), link = failure.proof, failure.places[0], failure.link
    step = block[min(index, len(block) - 1)]
    if len(chain := links(proof, step)) < 2 or link == chain[0]:
        return
    for closer in CHAIN_ENDS:
        if link:
            yield Span(link.start, step.stop).replaced(proof, closer)
        elif any(each.of(proof).startswith("try") for each in chain):
            yield spliced(proof, block, index, index, f"all_goals {closer}")
        else:
            yield step.replaced(proof, f"{step.of(proof)} <;> {closer}")


def missing_name(failure: Failure) -> str | None:
    """The name that Lean does not know, in full if Lean says so."""
    name = unknown_name(failure.error.message)
    if name and "identifier" in failure.error.message.partition("`")[0]:
        # What follows a lemma or a hypothesis is a field of that.
        name = re.sub(r"((?:^|\.)[a-z][^.]*)\..*", r"\1", name)
    return name and PROJECTIONS.sub("", name)


def nearest(name: str, others: Iterable[str], count: int) -> Sequence[str]:
    found = dict.fromkeys(other for other in others if other != name and words(other))
    return sorted(found, key=lambda other: -uses.likeness(name, other))[:count]
