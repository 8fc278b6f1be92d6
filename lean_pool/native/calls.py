"""The worker's requests, each with the type of its answer. `worker/Main.lean` has the other side.

A request's `op` is the name of its class in lower case.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from pydantic import TypeAdapter

from lean_pool.backend import questions, terms
from lean_pool.backend.questions import Suggesting, Suggestion
from messages import lean

AnswerT = TypeVar("AnswerT")
Json = dict[str, Any]
NESTED = (list, dict)
State = int | tuple[str, tuple[int, int]]
"""A goal that `Run` saved; or a file's key, with the numbers of a hole and of one of its goals."""


@functools.cache
def _snake(key: str) -> str:
    return re.sub("(?=[A-Z])", "_", key).lower()


def _snake_keys(value: Any) -> Any:
    """Most items are plain values, which are not worth a call each."""
    if type(value) is list:
        return [_snake_keys(x) if type(x) in NESTED else x for x in value]
    if type(value) is dict:
        return {_snake(k): _snake_keys(x) if type(x) in NESTED else x for k, x in value.items()}
    return value


@functools.cache
def _adapter(base: Any) -> TypeAdapter[Any]:
    return TypeAdapter(get_args(base)[0])


@dataclass
class Call(Generic[AnswerT]):
    def answer(self, result: Any) -> AnswerT:
        (base,) = vars(type(self))["__orig_bases__"]
        answer: AnswerT = _adapter(base).validate_python(_snake_keys(result))
        return answer


@dataclass
class Open(Call[Json]):
    key: str
    source: Json
    base: str | None
    last: int | None
    messages: bool = False


@dataclass
class Imports(Call[dict[str, list[str]]]):
    key: str


@dataclass
class Index(Call[Any]):
    key: str
    cache: str


@dataclass
class Close(Call[None]):
    key: str


class Interrupt(Call[None]):
    pass


class Release(Call[None]):
    pass


@dataclass
class AtGoal(Call[AnswerT]):
    state: State


@dataclass
class Run(AtGoal[Any]):
    tactics: Sequence[str]
    limits: Json
    milliseconds: int
    keep: bool = False
    detailed: bool = False
    first: bool = False


@dataclass
class Advance(AtGoal[Any]):
    path: Sequence[str]
    tactics: Sequence[str]
    limits: Json


@dataclass
class Parses(AtGoal[list[str]]):
    tactics: Sequence[str]


class Key(AtGoal[int]):
    pass


class Facts(AtGoal[lean.GoalFacts]):
    pass


class PlainFacts(AtGoal[lean.GoalFacts]):
    pass


@dataclass
class Evidence(AtGoal[list[questions.Evidence]]):
    count: int


@dataclass
class Lemmas(AtGoal[list[lean.Lemma]]):
    names: Sequence[str]
    detailed: bool


@dataclass
class Find(AtGoal[list[lean.Lemma]]):
    query: str
    spelt: str
    count: int


@dataclass
class Matching(AtGoal[list[lean.Lemma]]):
    query: str
    count: int


@dataclass
class Precedents(AtGoal[list[lean.Precedent]]):
    count: int


@dataclass
class Warm(AtGoal[int]):
    """The answer is the number of the same goal, saved with a cache of instances."""

    tactics: Sequence[str]
    milliseconds: int


class Definitions(AtGoal[list[str]]):
    pass


@dataclass
class Declaration(AtGoal[str | None]):
    name: str


@dataclass
class Counted(Generic[AnswerT]):
    found: list[AnswerT]
    heartbeats: int


@dataclass
class Suggest(AtGoal[Counted[Suggestion]]):
    method: Suggesting
    lemmas: Sequence[str]
    hidden: Sequence[str]
    heartbeats: int
    milliseconds: int


@dataclass
class Instances(AtGoal[Counted[terms.Instance]]):
    lemmas: Sequence[str]
    tactics: Sequence[str]
    heartbeats: int
    milliseconds: int


class Arithmetic(AtGoal[terms.Arithmetic]):
    pass


@dataclass
class Existing(AtGoal[list[str]]):
    names: Sequence[str]


@dataclass
class Relatives(AtGoal[list[str]]):
    name: str


class IsFalse(AtGoal[bool]):
    pass


@dataclass
class Counterexample(AtGoal[Json | None]):
    limits: Json


@dataclass
class Salvage(AtGoal[str | None]):
    text: str
    limits: Json


@dataclass
class Trace(AtGoal[Json]):
    text: str
    closing: Sequence[int]
    goesOn: bool
    limits: Json


@dataclass
class Measure(AtGoal[Json]):
    text: str
    lint: bool


@dataclass
class HolesBehind(AtGoal[list[str]]):
    text: str
    names: Sequence[str]
    limits: Json


@dataclass
class Warnings(AtGoal[list[dict[str, int]]]):
    """Each has the `start` and `stop` of a range of the text's bytes."""

    text: str
    limits: Json


@dataclass
class Load(Call[None]):
    source: Json


@dataclass
class Share(Call[None]):
    key: str
    candidate: Json


@dataclass
class Verify(Call[Json]):
    key: str
    candidate: Json
    detailed: bool


class Fork(Call[int]):
    pass


class Exit(Call[None]):
    pass


@dataclass
class Patch(Call[Json]):
    source: Json
    text: str
    policy: Json
    patches: list[Json]
    brief: bool


@dataclass
class Refute(Call[Json]):
    source: Json
    claims: list[Json]
