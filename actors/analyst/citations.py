"""Checks that each number in a report's text is one that a cited part computed. Pure."""

import re
from collections.abc import Iterator, Sequence

from actors.analyst.values import is_number, leaves, rounds_to
from messages.analyst.events import Part

CITATION = re.compile(r"\[(\d{1,4}(?:, ?\d{1,4})*)\]")
MARKER = re.compile(r"\s*(#+|[-*•]|\d\d?[.)]) +")
SENTENCE = re.compile(r".+?(?:[.!?]+(?: *\[[\d, ]+\])*(?=\s+[^a-z\s]|$)|$)")
SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
NUMBER = re.compile(
    r"(?i)(?P<letters>[^\W\d]*)(?P<sign>(?<![\w%)-])[-−])?[$€£]?"
    r"(?P<digits>(?:\d+(?:,\d{3}(?!\d))*)?\.\d+|\d+(?:,\d{3}(?!\d))*)"
    rf"(?P<unit> ?%| ?(?:percent|per cent|pp|points?|{'|'.join(SCALES)})\b)?"
)
COUNTING = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
WORDS = {
    **{word: str(n) for n, word in enumerate(COUNTING.split(), 2)},
    **{word: str(10 * n) for n, word in enumerate(TENS.split(), 2)},
    **{"twice": "2", "double": "2", "triple": "3", "half": "50%", "½": "50%"},
}
WORD = re.compile(rf"(?i)\b(?:{'|'.join(WORDS)})\b")


def cited(text: str) -> list[int]:
    return [int(number) for found in CITATION.findall(text) for number in found.split(",")]


def _in_digits(text: str) -> str:
    return WORD.sub(lambda found: WORDS[found[0].lower()], text)


def _tokens(text: str) -> set[str]:
    """The 3 of `Q3` is not the number 3."""
    found = NUMBER.finditer(text)
    return {f"{each['letters']}{each['digits'].lstrip('0')}".casefold() for each in found}


def _labels(part: Part, asked: str) -> set[str]:
    """Numbers in its texts and keys, and those of the questions that its code worked with."""
    texts = [x for path, leaf in leaves(part.answer) for x in (*path, leaf) if isinstance(x, str)]
    worked_with = _tokens(f"{asked} {part.question}") & _tokens(part.code)
    return _tokens(_in_digits(" ; ".join(texts))) | worked_with


def _matches(number: re.Match[str], part: Part) -> bool:
    """To the places that it is written with. Without a sign, it may be the size of a fall."""
    unit, values = (number["unit"] or "").strip().lower(), [x for _, x in leaves(part.answer)]
    scales = [1 / SCALES[unit]] if unit in SCALES else [1, 100] if unit else [1]
    sizes = [abs(x) for x in values if is_number(x) and (x < 0 or not number["sign"])]
    sizes += [len(part.answer)] if isinstance(part.answer, list | dict) and not unit else []
    return any(rounds_to(x * n, number["digits"].replace(",", "")) for x in sizes for n in scales)


def _faults(sentence: str, parts: Sequence[Part], asked: str) -> Iterator[str]:
    known = {at: part for at, part in enumerate(parts, 1) if part.is_answered}
    yield from (f"[{at}] is no part with an answer" for at in cited(sentence) if at not in known)
    sources = [known[at] for at in cited(sentence) if at in known]
    labels = [_labels(part, asked) for part in sources]
    for number in NUMBER.finditer(_in_digits(CITATION.sub(" ", sentence))):
        is_label = any(_tokens(number[0]) <= each for each in labels)
        if not sources:
            yield f"{number[0]} cites no part"
        elif not is_label and not any(_matches(number, part) for part in sources):
            yield f"{number[0]} is no value of the parts that it cites"


def checked(draft: str, parts: Sequence[Part], asked: str) -> tuple[str, tuple[str, ...]]:
    """The draft without the sentences that fail, and what is wrong with each of those.

    Each of its lines is a paragraph, or starts with `# ` or `- `.
    """
    lines, faults = [], []
    joined = re.sub(r"(?m)^([^#\n].*)\n(?![\s#*•-]|\d\d?[.)] |$)", r"\1 ", draft)
    for line in joined.replace("**", "").splitlines():
        marker, kept = MARKER.match(line), []
        for sentence in map(str.strip, SENTENCE.findall(line[marker.end() :] if marker else line)):
            wrong = list(_faults(sentence, parts, asked))
            faults += [f"In {sentence!r}, {'; '.join(wrong)}."] if wrong else []
            kept += [] if wrong else [sentence]
        start = "" if not marker else "# " if "#" in marker[1] else "- "
        lines += [start + " ".join(kept)] if any(kept) else []
    return "\n".join(lines), tuple(faults)
