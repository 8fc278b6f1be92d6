"""Builds a text for Lean, and remembers where its pieces went. Pure."""

from collections.abc import Iterable

from messages.tactics import indent

Span = tuple[int, int]

# Prints every constant by its full name, in front of its arguments.
PLAIN = ("pp.notation false", "pp.fieldNotation false", "pp.fullNames true")


def with_options(options: Iterable[str], code: str) -> str:
    """For a command or a tactic."""
    return "".join(f"set_option {option} in " for option in options) + code


def copies(count: int) -> str:
    """A tactic that turns a goal into `count` equal ones. It fails unless the goal is a `Prop`."""
    return f"refine (fun {{p : Prop}} (a{' _' * (count - 1)} : p) => a){' ?_' * count}"


def bracketed(proof: str) -> str:
    """One tactic, which can end in a comment and cannot swallow what follows."""
    return f"{indent(proof, '(')}\n)"


class Draft:
    def __init__(self, text: str = "") -> None:
        self._pieces, self.length = [text], len(text)

    def __str__(self) -> str:
        return "".join(self._pieces)

    def add(self, text: str) -> Span:
        self._pieces.append(text)
        self.length += len(text)
        return self.length - len(text), self.length

    def line(self, text: str, margin: int = 0) -> Span:
        """On a new line, with each of its lines moved right by `margin`."""
        return self.add("\n" + indent(text, " " * margin))
