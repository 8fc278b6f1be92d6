"""Tactics as data. Rules build them, and each becomes text in one place: its `text`. Pure."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

from messages.lean import GoalFacts
from messages.tactics import NAME, uses_any, using

# Core Lean's tactics that an older release lacks, each as a use that parses where it exists.
NEWER_TACTICS = (
    "grind", "omega", "ext1", "solve_by_elim", "exact?", "bv_omega", "constructor!",
    "fun_induction x", "fun_cases x",
)  # fmt: skip
# After these, `<;> t` runs `t` on each goal that they leave.
BRANCHING = ("fun_induction", "induction", "cases", "split", "constructor", "apply", "refine")


@dataclass(frozen=True)
class Tactic(ABC):
    @property
    @abstractmethod
    def name(self) -> str:
        """Its first word."""

    @abstractmethod
    def _printed(self) -> str: ...

    @cached_property
    def text(self) -> str:
        return self._printed()

    def __str__(self) -> str:
        return self.text

    @property
    def family(self) -> str:
        """Where one tactic of a family has failed, the others tend to fail too."""
        return self.name.removesuffix("_all")

    @property
    def lemma_count(self) -> int:
        return 0

    @property
    def branches(self) -> bool:
        """Whether `<;>` can follow it, and then applies to each goal that it leaves."""
        return False

    @property
    def last(self) -> "Tactic":
        return self

    def with_last(self, last: "Tactic") -> "Tactic":
        return last

    def uses(self, names: Collection[str]) -> bool:
        return self.name in names


@dataclass(frozen=True)
class WithLemmas(Tactic):
    """A tactic that takes a list in brackets. An item may start with a mark, such as `←`."""

    lemmas: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def lemma_count(self) -> int:
        return len(self.lemmas)

    def given(self, *lemmas: Iterable[str]) -> Self:
        """With these lemmas too, each once."""
        added = (name for names in lemmas for name in names)
        return replace(self, lemmas=tuple(dict.fromkeys((*self.lemmas, *added))))

    def without(self, lemma: str) -> Self:
        return replace(self, lemmas=tuple(other for other in self.lemmas if other != lemma))


@dataclass(frozen=True)
class Raw(WithLemmas):
    """Any tactic without a type of its own: `Raw("apply", "h")`, or `Raw("omega")`."""

    word: str
    arguments: str = ""
    at: str = ""

    @property
    def name(self) -> str:
        return self.word

    @property
    def branches(self) -> bool:
        return self.word in BRANCHING and "by" not in NAME.findall(self.arguments)

    def _printed(self) -> str:
        return _at(using(f"{self.word} {self.arguments}".strip(), self.lemmas), self.at)


@dataclass(frozen=True)
class Simp(WithLemmas):
    all: bool = False
    """It is `simp_all`."""
    only: bool = False
    asks: bool = False
    """It is `simp?`, and so goes into the proof as `simp only` with the lemmas that it used."""
    options: tuple[str, ...] = ()
    at: str = ""

    @property
    def name(self) -> str:
        return ("simp_all" if self.all else "simp") + ("?" if self.asks else "")

    def _printed(self) -> str:
        return _at(using(_head(self.name, self.options, self.only), self.lemmas), self.at)


@dataclass(frozen=True)
class Grind(WithLemmas):
    only: bool = False
    options: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "grind"

    def _printed(self) -> str:
        return using(_head("grind", self.options, self.only), self.lemmas)

    def lemma_at(self, distance: int) -> str | None:
        """The one that is printed this many characters before the end."""
        stop = len("]")
        for lemma in reversed(self.lemmas):
            if stop < distance <= stop + len(lemma):
                return lemma
            stop += len(lemma) + len(", ")
        return None


@dataclass(frozen=True)
class Rewrite(Tactic):
    lemma: str
    backwards: bool = False

    @property
    def name(self) -> str:
        return "rw"

    @property
    def lemma_count(self) -> int:
        return 1

    def _printed(self) -> str:
        return f"rw [← {self.lemma}]" if self.backwards else f"rw [{self.lemma}]"


@dataclass(frozen=True)
class Written(Tactic):
    """Text that the search did not build: a person's, or a suggestion of Lean's."""

    source: str

    @property
    def name(self) -> str:
        return next(iter(self.source.split()), "")

    @property
    def branches(self) -> bool:
        line = self.source.rpartition("\n")[2]
        return line.startswith(BRANCHING) and not re.search(r"\b(by|try)\b|=>|; ", line)

    def uses(self, names: Collection[str]) -> bool:
        return uses_any(self.source, names)

    def _printed(self) -> str:
        return self.source


@dataclass(frozen=True)
class _Pair(Tactic):
    first: Tactic
    then: Tactic

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def lemma_count(self) -> int:
        return self.first.lemma_count + self.then.lemma_count

    @property
    def last(self) -> Tactic:
        return self.then.last

    def with_last(self, last: Tactic) -> Tactic:
        return replace(self, then=self.then.with_last(last))

    def uses(self, names: Collection[str]) -> bool:
        return self.first.uses(names) or self.then.uses(names)


@dataclass(frozen=True)
class Sequence(_Pair):
    """One after the other, a line each. `steps` joins any number."""

    @property
    def branches(self) -> bool:
        return self.then.branches

    def _printed(self) -> str:
        return f"{self.first}\n{self.then}"


@dataclass(frozen=True)
class OnAll(_Pair):
    """`first <;> then`, or with `may_fail`, `first <;> try then`."""

    may_fail: bool = False

    @property
    def branches(self) -> bool:
        return self.first.branches and not self.may_fail

    def _printed(self) -> str:
        return f"{self.first} <;> {'try ' if self.may_fail else ''}{self.then}"


def _head(name: str, options: Iterable[str], only: bool) -> str:
    return " ".join([name, *options, *(["only"] if only else [])])


def _at(text: str, place: str) -> str:
    return f"{text} at {place}" if place else text


def steps(first: Tactic, *rest: Tactic) -> Tactic:
    return Sequence(first, steps(*rest)) if rest else first


def have(term: str) -> Raw:
    return Raw("have", f":= {term}")


def simp_for(goal: GoalFacts) -> Simp:
    """The form of `simp` that uses all that the goal has."""
    return Simp(all=bool(goal.hypotheses), options=("+zetaDelta",) if goal.has_lets else ())


def grind_for(goal: GoalFacts, *names: Iterable[str]) -> Grind:
    """`grind` unfolds an `abbrev` by itself, and fails if it is given one."""
    reducible = {d.name for d in goal.definitions if d.reducible}
    return Grind().given(name for each in names for name in each if name not in reducible)


def named(goal: GoalFacts, tactic: Tactic) -> Tactic:
    """The tactic, after a `rename_i` if it mentions a variable that has no usable name yet."""
    if not goal.renames:
        return tactic
    used = {name.partition(".")[0] for name in NAME.findall(tactic.text)}
    names = [name if name in used else "_" for name in goal.renames]
    while names and names[0] == "_":
        del names[0]
    return Sequence(Raw("rename_i", " ".join(names)), tactic) if names else tactic


_WITH_LIST = re.compile(
    r"(?P<name>simp|simp_all|grind)(?P<options>(?: \+\w+| \(\w+ := \d+\))*)(?P<only> only)?"
    r"(?: \[(?P<lemmas>[^\n]*)\])?(?: at (?P<at>[^\n;<]+))?"
)


@lru_cache(maxsize=4096)
def read(text: str) -> Tactic:
    """Others' text, with a type for its last step where that prints as the same text."""
    above, newline, line = text.rpartition("\n")
    first, on_all, then = line.partition(" <;> ")
    last: Tactic = Written(line)
    if on_all and not newline and then:
        last = OnAll(Written(first), read(then))
    elif not on_all and (found := _WITH_LIST.fullmatch(line)):
        options = tuple(re.findall(r"\+\w+|\(.*?\)", found["options"]))
        lemmas = tuple(found["lemmas"].split(", ")) if found["lemmas"] else ()
        only, is_all = bool(found["only"]), found["name"] == "simp_all"
        last = (
            Grind(only, options, lemmas=lemmas)
            if found["name"] == "grind"
            else Simp(is_all, only, False, options, found["at"] or "", lemmas=lemmas)
        )
    if isinstance(last, Written) or last.text != line:
        return Written(text)
    return Sequence(Written(above), last) if newline else last


def as_run(tactic: Tactic, text: str) -> Tactic:
    """`text` is Lean's version of the tactic, in which a `?` tactic has become what it found."""
    return tactic if text == tactic.text else read(text)
