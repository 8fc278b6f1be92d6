"""What the solvers find, as Lean's text. The rules import this, and not the solvers themselves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Certificate:
    """Proofs of facts from which the goal follows by linear arithmetic."""

    hints: tuple[str, ...]
    negation: str = ""
    """The name under which they cite the negated target, if they do."""
    is_cast: bool = False
    """They are about the goal's natural numbers as integers."""


@dataclass(frozen=True)
class Consequence:
    """An equation that follows from the hypotheses: a value, or a product that is 0."""

    claim: str
    factors: int
    """Of the product. A value has one."""
    is_variable: bool = False
    is_cast: bool = False


@dataclass(frozen=True)
class Bound:
    variable: str
    claim: str
