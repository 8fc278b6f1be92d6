"""A goal's facts, from its plain print and from what is known of its constants. Pure."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lean_pool.portable.constants import Constant
from lean_pool.portable.goals import (
    FORALL,
    FUN,
    INACCESSIBLE,
    MATCH,
    OTHER,
    PrintedGoal,
    Term,
    parse_term,
)
from lean_pool.text.lexer import WORD
from messages.lean import NO_HEAD, Call, Definition, GoalFacts, Local

NAME = re.compile(rf"(?![uvw](_?\d*)$){WORD}")
SORTS = ("Prop", "Type", "Sort")
SYNTAX = (FUN, MATCH, *SORTS, "_", "if", "then", "else", "do", "bif")
NOT_UNFOLDED = ("Not", "Ne", "ite", "dite", "GE.ge", "GT.gt")
SPLITS = frozenset({MATCH, "ite", "dite", "cond", "if", "bif"})
CASTS = ("↑", "Nat.cast", "Int.cast", "Rat.cast")
QUOTIENTS = ("Quot", "Quotient")
ABSTRACT_DEPTH = 5
UNKNOWN = Constant("other")


def constants_in(term: Term, variables: Collection[str] = ()) -> list[str]:
    others = {*SYNTAX, *term.all_bound(), *variables}
    return [head for head in term.heads() if head not in others and NAME.fullmatch(head)]


@dataclass(frozen=True)
class ParsedGoal:
    types: dict[str, Term]
    """Of its variables, by their printed names."""
    target: Term

    @classmethod
    def of(cls, goal: PrintedGoal) -> "ParsedGoal":
        types = {x.name: parse_term(x.type.partition(" := ")[0]) for x in goal.variables}
        return cls(types, parse_term(goal.target))

    def constants(self, terms: Iterable[Term] | None = None) -> list[str]:
        whole = (self.target, *self.types.values()) if terms is None else terms
        return list(dict.fromkeys(n for term in whole for n in constants_in(term, self.types)))


def fresh_name(taken: Collection[str], wish: str, is_proof: bool) -> str:
    stem = INACCESSIBLE.sub("", wish)
    if stem.endswith("_ih") or stem.startswith("ih"):
        stem = "ih"
    elif is_proof and not stem.startswith("h"):
        stem = "h"
    elif stem.startswith("_"):
        stem = "x"
    numbered = (f"{stem}{number or ''}" for number in range(len(taken) + 1))
    return next(name for name in numbered if name not in taken)


@dataclass(frozen=True)
class Reader:
    goal: ParsedGoal
    known: Mapping[str, Constant]
    is_own: Callable[[str], bool]
    weight: Callable[[str], float]
    imported_lemmas: Callable[[str], int]

    def _info(self, name: str) -> Constant:
        return UNKNOWN if name in self.goal.types else self.known.get(name, UNKNOWN)

    def is_proposition(self, term: Term) -> bool:
        claim = term.conclusion
        if claim.head in self.goal.types:
            return self.goal.types[claim.head].conclusion.head == "Prop"
        return claim.head in (*SPLITS, OTHER) or self._info(claim.head).is_predicate

    def is_instance(self, name: str) -> bool:
        kind = self._info(self.goal.types[name].conclusion.head).kind
        return kind == "class" or name.startswith("inst✝")

    @cached_property
    def hypotheses(self) -> dict[str, Term]:
        return {
            name: kind
            for name, kind in self.goal.types.items()
            if self.is_proposition(kind) and not self.is_instance(name)
        }

    @cached_property
    def renames(self) -> dict[str, str]:
        """A usable name for each variable that has none, in the order that `rename_i` takes."""
        renames: dict[str, str] = {}
        for name in (name for name in self.goal.types if "✝" in name):
            taken = [*self.goal.types, *renames.values()]
            renames[name] = fresh_name(taken, name, name in self.hypotheses)
        return renames

    @cached_property
    def _terms(self) -> list[Term]:
        return [self.goal.target, *self.hypotheses.values()]

    @cached_property
    def _mentioned(self) -> list[str]:
        return self.goal.constants(self._terms)

    def _is_abstract(self, name: str, depth: int = ABSTRACT_DEPTH) -> bool:
        """Whether a type is built on a quotient. `worker/Hive/Facts.lean` says why it matters."""
        info = self._info(name)
        if name in QUOTIENTS or not depth or len(info.constructors) > 1 or info.is_predicate:
            return name in QUOTIENTS
        return any(self._is_abstract(other, depth - 1) for other in info.uses if other != name)

    def _opens(self, names: Sequence[str]) -> set[str]:
        """The abstract types whose constructors or fields are among these names."""
        inner = (n.rpartition(".")[0] for n in names if self._info(n).kind != "definition")
        return {n for n in inner if self._info(n).kind == "type" and self._is_abstract(n)}

    def _scrutinised(self) -> set[str]:
        found = set()
        for term in (inner for whole in self._terms for inner in whole.subterms()):
            if term.head == MATCH:
                found |= {subject.head for subject in term.args[0].args}
            elif self._info(term.head).is_recursive:
                found |= {arg.head for arg in term.args if not arg.args}
        return found

    def _locals(self) -> Iterable[Local]:
        looked, in_target = self._scrutinised(), set(self.goal.target.heads())
        opened = self._opens(self._mentioned)
        for name, kind in self.goal.types.items():
            if self.is_instance(name):
                continue
            info = self._info(kind.head)
            if info.kind != "type" or (self._is_abstract(kind.head) and kind.head not in opened):
                info = UNKNOWN
            usable = self.renames.get(name, name)
            yield Local(
                name=usable,
                is_proof=name in self.hypotheses,
                is_type=kind.head in SORTS,
                is_induction_hypothesis=name in self.hypotheses and usable.startswith("ih"),
                head=self._head(kind),
                constructors=tuple(len(fields) for _, fields in info.constructors),
                recursive=info.is_recursive,
                in_target=name in in_target,
                scrutinised=name in looked and name not in self.hypotheses,
            )

    def _head(self, term: Term) -> str:
        if term.head == FORALL:
            return "forall"
        return term.head if constants_in(Term(term.head), self.goal.types) else NO_HEAD

    def _unfolds(self, name: str) -> bool:
        return self._info(name).kind == "definition" and name not in NOT_UNFOLDED

    def _definitions(self) -> Iterable[Definition]:
        direct = list(filter(self._unfolds, self._mentioned))
        called = [
            other
            for name in direct
            for other in self._info(name).uses
            if self._unfolds(other) and (other.startswith(f"{name}.") or self.is_own(other))
        ]
        in_target, opened = self.goal.target.heads(), self._opens(self._mentioned)
        for name in dict.fromkeys((*direct, *called)):
            if self.is_own(name) or self._opens(self._info(name).uses) <= opened:
                yield Definition(
                    name=name,
                    weight=self.weight(name),
                    recursive=self._info(name).is_recursive,
                    is_local=self.is_own(name),
                    lemmas=0 if self.is_own(name) else self.imported_lemmas(name),
                    in_target=name in in_target,
                    indirect=name not in direct,
                    reducible=self._info(name).is_reducible,
                    unfinished=self._info(name).is_unfinished,
                )

    def _is_writable(self, term: Term) -> bool:
        others = {FORALL, FUN, MATCH, OTHER, "↑", *self.goal.target.all_bound()}
        return others.isdisjoint(term.heads())

    def _calls(self) -> list[Call]:
        applied = [
            term
            for term in dict.fromkeys(self.goal.target.subterms())
            if term.args and self._unfolds(term.head) and self._is_writable(term)
            and (self._info(term.head).is_recursive or self.is_own(term.head))
        ]  # fmt: skip
        return [
            Call(
                function=term.head,
                text=term.written(self.renames),
                recursive=self._info(term.head).is_recursive,
            )
            for term in applied[:6]
        ]

    def _carrier(self, sides: Sequence[Term]) -> str:
        """Lean does not print an equation's type, so this guesses it from the sides."""
        for side in sides:
            if side.head in self.goal.types and not side.args:
                return self._head(self.goal.types[side.head])
            if side.head.isdecimal():
                return "Nat"
            if result := self._info(side.head).result:
                return result
        return ""

    def facts(self) -> GoalFacts:
        target = self.goal.target
        binders: list[str] = []
        for wish, kind in target.binders():
            taken = [*self.goal.types, *self.renames.values(), *binders]
            binders.append(fresh_name(taken, wish, self.is_proposition(kind)))
        sides = target.args[-2:] if target.head != FORALL else ()
        conditions = (t.args[0] for t in target.subterms() if t.head in ("ite", "dite") and t.args)
        return GoalFacts(
            head=self._head(target),
            carrier=self._carrier(sides) if target.head == "Eq" else "",
            congruent=len(sides) == 2 and bool(sides[0].args) and sides[0].head == sides[1].head,
            binders=tuple(binders),
            locals=tuple(self._locals()),
            renames=tuple(self.renames.values()),
            definitions=tuple(self._definitions()),
            calls=tuple(self._calls()),
            conditions=tuple(c.written(self.renames) for c in conditions if self._is_writable(c)),
            splits_target=not SPLITS.isdisjoint(target.heads()),
            splits_hypotheses=tuple(
                self.renames.get(name, name)
                for name, fact in self.hypotheses.items()
                if not SPLITS.isdisjoint(fact.heads())
            ),
            casts=any(head in CASTS for term in self._terms for head in term.heads()),
        )
