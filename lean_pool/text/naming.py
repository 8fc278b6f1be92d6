"""Puts a person's words into those that the names of Lean's and Mathlib's lemmas use. Pure."""

import re

FILLERS = frozenset({
    "a", "an", "the", "of", "is", "are", "for", "with", "two", "order", "lemma", "theorem", "law",
    "rule", "inequality", "property", "value", "than", "times",
})  # fmt: skip
# By the start of a word.
SPELLINGS = {
    "absolute": "abs", "addition": "add", "associat": "assoc", "cardinalit": "card",
    "commut": "comm", "concatenat": "append", "difference": "sub", "distribut": "distrib",
    "divide": "dvd", "divisib": "dvd", "division": "div", "equal": "eq", "exchang": "comm",
    "extensional": "ext", "greater": "lt", "injectiv": "injective", "interchang": "comm",
    "intersection": "inter", "inverse": "inv", "less": "lt", "maximum": "max", "member": "mem",
    "minimum": "min", "minus": "sub", "multipl": "mul", "negat": "neg", "nonnegative": "nonneg",
    "plus": "add", "positive": "pos", "power": "pow", "product": "prod", "remainder": "mod",
    "square": "sq", "subtract": "sub", "sums": "sum", "swap": "comm", "symmetr": "symm",
    "transitiv": "trans", "triangle": "abs add le",
}  # fmt: skip


def as_named(query: str) -> str:
    """A query of one word, and any word that looks like a name, stay as they are."""
    words = query.split()
    if len(words) == 1:
        return query

    def spelt(word: str) -> str:
        starts = (start for start in SPELLINGS if word.lower().startswith(start))
        return SPELLINGS.get(next(starts, ""), word) if re.fullmatch("[A-Z]?[a-z]+", word) else word

    return " ".join(spelt(word) for word in words if word.lower() not in FILLERS) or query
