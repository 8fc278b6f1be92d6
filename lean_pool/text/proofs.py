"""Takes the proof out of a theorem's text, and the steps out of a proof. Pure."""

import re

from lean_pool.text.commands import THEOREMS, column_of, commands


def proof_in(text: str) -> tuple[str, bool]:
    """With its first line indented as it is in the text, and whether it is a term.

    It is empty unless the text is one theorem with a `:=`.
    """
    found = [command for command in commands(text) if command.keyword in THEOREMS]
    if len(found) != 1 or found[0].holes:
        return "", False
    theorem = found[0].declarations[0]
    value = theorem.tokens[theorem.value_index :]
    is_term = len(value) < 3 or value[1].text != "by"
    if len(value) < 2 or value[0].text != ":=":
        return "", False
    start = value[1 if is_term else 2].start
    return " " * column_of(text, start) + text[start : value[-1].stop], is_term


def steps_of(proof: str) -> list[str]:
    """The tactics of a block, at any depth, as far as its lines tell."""
    joined = re.sub(r"(?<=[,\[])\n\s*", " ", proof)
    parts = re.split(r"\n|;\s|<;>|=>|·|\bby\b", joined)
    return [part.strip() for part in parts if part.strip() and not part.strip().startswith("|")]
