"""What the native worker says of a goal's terms. Its Lean sources explain the fields."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Instance:
    """A general fact at the goal's own terms: worker/Hive/Suggest/Instances.lean."""

    term: str
    head: str
    is_local: bool
    score: float
    missing: str


@dataclass(frozen=True)
class Unknown:
    text: str
    is_variable: bool
    is_cast: bool


@dataclass(frozen=True)
class Relation:
    proof: str
    kind: Literal["=", "≠", "≤", "<"]
    left: Any
    right: Any
    type: str
    is_ring: bool
    is_field: bool


@dataclass(frozen=True)
class Arithmetic:
    """The goal's equations and inequalities: worker/Hive/Arithmetic.lean."""

    unknowns: tuple[Unknown, ...] = ()
    relations: tuple[Relation, ...] = ()
