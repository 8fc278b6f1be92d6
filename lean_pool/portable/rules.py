"""What the portable gate requires of two examined versions of a file. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lean_pool.backend.gate import NATIVE_AXIOMS, OWN_NATIVE_AXIOM, STANDARD_AXIOMS
from lean_pool.portable.examiner import MODULE, Examination
from lean_pool.portable.survey import Surveyed
from lean_pool.summary.facts import EXAMPLE, Fact, Reference, plain_name
from lean_pool.text.commands import command_index
from messages.lean import GATE_CHECKS, Dependency, Hole, Rejection, Ruling
from messages.pool import LeanError
from messages.settings import Policy


@dataclass(frozen=True)
class Original:
    module: str
    surveyed: Surveyed
    axioms: dict[str, int]
    """Each stands for the hole with that number."""

    def number_of(self, hole: Hole) -> int:
        for number, each in enumerate(self.surveyed.survey.holes):
            if (each.line, each.column) == (hole.line, hole.column):
                return number
        raise LeanError(f"there is no hole at {hole.line}:{hole.column}")

    def command_of(self, number: int) -> int:
        return command_index(self.surveyed.commands, self.surveyed.offsets[number])


@dataclass(frozen=True)
class VersionPair:
    original: Original
    old: Examination
    new: Examination
    policy: Policy

    def changed_statements(self) -> Iterator[str]:
        old, new, holes = self.old.facts, self.new.facts, self.original.axioms.keys()
        written = {name for names in self.old.names for name in names}
        for name, fact in old.items():
            if (
                EXAMPLE in name
                or name in holes
                or (fact.is_axiom and OWN_NATIVE_AXIOM.search(name))
            ):
                continue
            # Lean makes some theorems, such as `f.induct`, only when a proof uses them.
            if name not in new and (name in written or not fact.is_claim or fact.cited & holes):
                yield f"`{name}` is missing"
            if name in new and new[name].meaning != fact.meaning:
                yield f"`{name}` no longer means what it did"
        if Counter(map(_statement, _examples(self.old))) - Counter(
            map(_statement, _examples(self.new))
        ):
            yield "an example is missing, or no longer means what it did"

    @cached_property
    def _own_axioms(self) -> set[str]:
        """Those that the original declared, by hand or through `native_decide`."""
        declarations = (d for each in self.original.surveyed.commands for d in each.declarations)
        written = {plain_name(d.name) for d in declarations if d.name and d.kind == "axiom"}
        return written | set(filter(OWN_NATIVE_AXIOM.search, _axioms(self.old.facts.values())))

    def _extra_axioms(self, facts: Sequence[Fact]) -> list[str]:
        return sorted(_axioms(facts) - STANDARD_AXIOMS - self.original.axioms.keys())

    def _faults(self, facts: Sequence[Fact], twins: Sequence[Fact]) -> Iterator[str]:
        """For some declarations, and what they stand for in the original."""
        allowed = {*self._own_axioms, *self._extra_axioms(twins), *self.policy.allow_axioms}
        for axiom in self._extra_axioms(facts):
            is_native = axiom in NATIVE_AXIOMS or OWN_NATIVE_AXIOM.search(axiom)
            if axiom not in allowed and not (is_native and self.policy.allow_native):
                yield f"it rests on the axiom `{axiom}`"
        for name in self.policy.ban:
            if any(name in f.cited for f in facts) and not any(name in t.cited for t in twins):
                yield f"`{name}` is banned"

    def _is_for_value(self, gap: Reference) -> bool:
        """Whether its holder had a `sorry` in the original, and has one only for values."""
        old, new = self.old.facts.get(gap.name), self.new.facts.get(gap.name)
        return bool(old and new and gap in old.gaps and not old.admits and not new.admits)

    def _roots(self, number: int) -> list[tuple[str, str]]:
        """The declarations that hold a hole, by their names in each version."""
        index = self.original.command_of(number)
        axiom = {name for name, hole in self.original.axioms.items() if hole == number}
        holders = [
            n for n, fact in self.old.facts.items() if fact.cited & axiom and EXAMPLE not in n
        ]
        pairs = [*zip(self.old.names[index], self.new.names[index], strict=False)]
        pairs += [(name, name) for name in holders]
        return [
            (a, b) for a, b in dict.fromkeys(pairs) if a in self.old.facts and b in self.new.facts
        ]

    def _dependencies(self, facts: Sequence[Fact], twins: Sequence[Fact]) -> Iterator[Dependency]:
        module, holes = self.original.module, self.original.surveyed.survey.holes
        for axiom, number in self.original.axioms.items():
            if axiom in _axioms(facts):
                yield Dependency(
                    holder=holes[number].declaration,
                    module=module,
                    position=(holes[number].line, holes[number].column),
                    imported=False,
                    inherited=axiom in _axioms(twins),
                )
        for gap in sorted({gap for fact in facts for gap in fact.gaps}):
            is_imported = gap.module != MODULE
            yield Dependency(
                holder="example" if EXAMPLE in gap.name else gap.name,
                module=gap.module if is_imported else module,
                position=None,
                imported=is_imported,
                inherited=_has_gap(twins, gap),
                only_holes=is_imported,
            )

    def _hole_faults(
        self, index: int, facts: Sequence[Fact], twins: Sequence[Fact]
    ) -> Iterator[str]:
        if index in self.new.errors and index not in self.old.errors:
            yield self.new.errors[index]
        # This shows that the names are those of the declarations around the hole.
        if not _axioms(twins) & self.original.axioms.keys():
            yield "there is no declaration around the hole to check"
        admits = any(fact.admits > twin.admits for fact, twin in zip(facts, twins, strict=True))
        if admits or (index in self.new.admitting and index not in self.old.admitting):
            yield "the proof uses `sorry`"
        yield from self._faults(facts, twins)
        for gap in (gap for fact in facts for gap in fact.gaps):
            if not (gap.module != MODULE or _has_gap(twins, gap) or self._is_for_value(gap)):
                yield f"it rests on an error or a hidden `sorry` in {_shown(gap.name)}"

    def ruling_on(self, number: int) -> Ruling:
        """On the proof in one hole."""
        roots, index = self._roots(number), self.original.command_of(number)
        twins, facts = [self.old.facts[a] for a, _ in roots], [self.new.facts[b] for _, b in roots]
        if fault := next(self._hole_faults(index, facts, twins), None):
            return Ruling(fault=fault)
        axioms, rests_on = self._extra_axioms(facts), self._dependencies(facts, twins)
        return Ruling(axioms=tuple(axioms), dependencies=tuple(rests_on), checks=GATE_CHECKS)

    def _keeps_gap(self, gap: Reference, twins: Sequence[Fact]) -> bool:
        """A `sorry` may stay if it stands for a value or is imported, and it was there before."""
        may_stay = gap.module != MODULE or self._is_for_value(gap)
        return may_stay and (not twins or _has_gap(twins, gap))

    def _file_faults(self) -> Iterator[tuple[str, Rejection]]:
        yield from () if self.old.errors else ((text, "error") for text in self.new.errors.values())
        for name in (name for index in self.old.unread for name in self.old.names[index]):
            why = f"{_shown(name)} does not parse in the original, so its meaning is not known"
            yield why, "statement"
        yield from ((fault, "statement") for fault in self.changed_statements())
        for name, fact in self.new.facts.items():
            if EXAMPLE in name:
                twins = [t for t in _examples(self.old) if t.statement == fact.statement]
            else:
                twins = [self.old.facts[name]] if name in self.old.facts else []
            for fault in self._faults([fact], twins):
                yield fault, "forbidden" if fault.endswith("is banned") else "axiom"
            if not all(self._keeps_gap(gap, twins) for gap in fact.gaps):
                yield f"{_shown(name)} rests on a `sorry` or an error", "sorry"

    def ruling_on_file(self) -> Ruling:
        if faults := dict(self._file_faults()):
            return Ruling(fault="\n".join(faults), cause=next(iter(faults.values())))
        axioms = self._extra_axioms(list(self.new.facts.values()))
        return Ruling(axioms=tuple(axioms), checks=GATE_CHECKS)


def ruling_on_refutation(examined: Examination, name: str) -> Ruling:
    facts = [fact for each, fact in examined.facts.items() if each.endswith(name)]
    if not facts:
        return Ruling(fault="the refutation is not there")
    if _axioms(facts) - STANDARD_AXIOMS or any(fact.gaps for fact in facts):
        return Ruling(fault="the refutation rests on a `sorry` or an axiom")
    return Ruling(checks=GATE_CHECKS)


def _shown(name: str) -> str:
    return "an example" if EXAMPLE in name else f"`{name}`"


def _axioms(facts: Iterable[Fact]) -> set[str]:
    return {axiom.name for fact in facts for axiom in fact.axioms}


def _statement(fact: Fact) -> str:
    return fact.statement


def _examples(version: Examination) -> list[Fact]:
    names = (name for names in version.names for name in names if EXAMPLE in name)
    return [version.facts[name] for name in names if name in version.facts]


def _has_gap(facts: Sequence[Fact], gap: Reference) -> bool:
    """An example's name differs between the versions."""
    gaps = [other for fact in facts for other in fact.gaps]
    return gap in gaps or (EXAMPLE in gap.name and any(EXAMPLE in other.name for other in gaps))
