"""The evidence that `worker/Hive/Premises.lean` gives for lemmas, but from printed terms. Pure."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lean_pool.backend.questions import Evidence
from lean_pool.portable.facts import constants_in
from lean_pool.portable.goals import FORALL, FUN, MATCH, OTHER, Term
from lean_pool.portable.index import Theorem, name_words, symbols_of
from lean_pool.text.lexer import last_part

FLIPPED = {"GT.gt": "LT.lt", "GE.ge": "LE.le"}
IN_EVERYTHING = ("Eq", "Iff", "optParam", "autoParam")


@dataclass(frozen=True)
class Neighbour:
    """A theorem above the hole, `distance` commands away."""

    theorem: Theorem
    distance: int
    mentions: frozenset[str]
    """The last parts of the names in its proof."""


def _normal(term: Term) -> Term:
    if term.head in FLIPPED and len(term.args) == 2:
        return Term(FLIPPED[term.head], term.args[::-1])
    if term.head == "Ne":
        return Term("Not", (Term("Eq", term.args),))
    return term


def matches(pattern: Term, term: Term, variables: Collection[str]) -> bool:
    """As a discrimination tree does: a variable, a function or a proof matches anything."""
    pattern, term = _normal(pattern), _normal(term)
    if pattern.head in variables or pattern.head in (FUN, MATCH, OTHER, "⋯"):
        return True
    if pattern.head == FORALL:
        return term.head == FORALL
    if term.head.isdecimal() and pattern.head == "HAdd.hAdd":
        return term.head != "0"
    return (
        pattern.head == term.head
        and len(pattern.args) <= len(term.args)
        and all(matches(a, b, variables) for a, b in zip(pattern.args, term.args, strict=False))
    )


@dataclass(frozen=True)
class Statement:
    term: Term

    @cached_property
    def variables(self) -> set[str]:
        return self.term.all_bound()

    @cached_property
    def symbols(self) -> list[str]:
        return [name for name in constants_in(self.term) if name not in IN_EVERYTHING]

    @cached_property
    def sides(self) -> Sequence[Term]:
        """Of an equation or an equivalence; or else the claim alone."""
        claim = _normal(self.term.conclusion)
        if claim.head in ("Eq", "Iff", "HEq", "Not") and claim.args:
            return claim.args[-2:]
        return (claim,)

    def occurs(self, side: int, terms: Iterable[Term]) -> bool:
        if side >= len(self.sides) or self.sides[side].head in (*self.variables, FUN, OTHER):
            return False
        return any(matches(self.sides[side], term, self.variables) for term in terms)


def overlap(ours: Sequence[str], theirs: Sequence[str]) -> float:
    return 2 * sum(word in theirs for word in ours) / max(len(ours) + len(theirs), 1)


@dataclass(frozen=True)
class Matcher:
    target: Term
    facts: Sequence[Term]
    variables: Mapping[str, Term]
    declaration: str
    neighbours: Sequence[Neighbour]
    weight: Callable[[str], float]

    @cached_property
    def _weights(self) -> dict[str, float]:
        """Of the goal's constants. Those of the hypotheses count for less."""
        used = [self.variables[name] for name in self.target.heads() if name in self.variables]
        return {
            name: share * self.weight(name)
            for share, terms in ((0.7, self.facts), (1.0, (self.target, *used)))
            for term in terms
            for name in constants_in(term, self.variables)
            if name not in IN_EVERYTHING
        }

    @cached_property
    def spelled(self) -> dict[str, float]:
        """The same, as the index spells them."""
        return {symbol: self.weight(symbol) for symbol in symbols_of(self._weights)}

    def _similarity(self, goal: Mapping[str, float], symbols: Collection[str]) -> float:
        shared = sum(goal[symbol] for symbol in symbols if symbol in goal)
        foreign = sum(self.weight(symbol) for symbol in symbols if symbol not in goal)
        return shared / (shared + 0.6 * foreign + 0.5 * (sum(goal.values()) - shared) + 1)

    def likeness(self, theorem: Theorem) -> float:
        return self._similarity(self.spelled, theorem.symbols.split())

    def name_likeness(self, name: str) -> float:
        return overlap(name_words(last_part(self.declaration)), name_words(last_part(name)))

    @cached_property
    def _closeness(self) -> dict[str, float]:
        return {near.theorem.name: 1 / (1 + near.distance / 8) for near in self.neighbours}

    @cached_property
    def _mentioned(self) -> dict[str, float]:
        """By a name's last part: how near and like the goal the proofs above that cite it are."""
        found: dict[str, float] = {}
        for near in self.neighbours:
            worth = 0.3 * self.likeness(near.theorem) + 0.15 * self._closeness[near.theorem.name]
            found |= {name: max(worth, found.get(name, 0)) for name in near.mentions}
        return found

    def _bonus(self, name: str) -> float:
        near = 0.1 + 0.15 * self._closeness[name] if name in self._closeness else 0
        return near + self._mentioned.get(last_part(name), 0) + 0.5 * self.name_likeness(name) ** 2

    def shortlist(self, theorems: Iterable[Theorem], count: int) -> list[Theorem]:
        """By their source text. Only these are worth asking Lean about."""

        def score(theorem: Theorem) -> float:
            symbols = theorem.symbols.split()
            covered = sum(symbol in self.spelled for symbol in symbols) / (len(symbols) + 1)
            return self.likeness(theorem) + 0.2 * covered + self._bonus(theorem.name)

        return sorted(dict.fromkeys(theorems), key=score, reverse=True)[:count]

    @cached_property
    def _subterms(self) -> tuple[set[Term], set[Term]]:
        return set(self.target.subterms()), {t for fact in self.facts for t in fact.subterms()}

    def _covered(self, side: Term, statement: Statement) -> float:
        symbols = [n for n in constants_in(side, statement.variables) if n not in IN_EVERYTHING]
        if not all(symbol in self._weights for symbol in symbols):
            return 0.0
        return sum(map(self.weight, symbols)) / (sum(self._weights.values()) + 1)

    def evidence(self, theorem: Theorem, statement: Statement) -> Evidence:
        in_target, in_facts = self._subterms
        claim, variables, name = statement.term.conclusion, statement.variables, theorem.name
        applies = claim.head not in variables and matches(claim, self.target.conclusion, variables)
        return Evidence(
            name=name,
            similarity=self._similarity(self._weights, statement.symbols),
            covered=self._covered(statement.sides[0], statement),
            closeness=self._closeness.get(name, 0),
            mentioned=self._mentioned.get(last_part(name), 0),
            shared_words=self.name_likeness(name),
            words=len(name_words(last_part(name))),
            loose=False,  # A print hides the implicit arguments that would tell.
            forward=statement.occurs(0, in_target),
            backward=statement.occurs(1, in_target),
            applies=applies,
            in_hypothesis=statement.occurs(0, in_facts),
        )
