"""What the portable gate requires of two examined versions of a file. Pure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lean_pool.backend.gate import STANDARD_AXIOMS
from lean_pool.portable.examiner import Examination
from lean_pool.portable.facts import EXAMPLE, Fact, Gap, plain_name
from lean_pool.portable.survey import Surveyed
from lean_pool.text.commands import Command, command_index
from lean_pool.text.header import header_end
from messages.lean import GATE_CHECKS, Dependency, GateCheck, Hole, Ruling
from messages.pool import LeanError
from messages.settings import Policy

OWN_NATIVE_AXIOM = re.compile(r"\._native\.")
NATIVE_AXIOMS = ("Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler")
NO_BAN = "this Lean's gate cannot see which lemmas a proof uses, so it cannot check --ban"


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

    def new_parts(self, text: str, found: Sequence[Command]) -> Iterator[str]:
        """The text of a candidate that its original does not have. The rest is the user's own."""
        old = self.surveyed
        known = {" ".join(old.text[c.start : c.stop].split()) for c in old.commands}
        openings = {old.text[c.start : _keyword_start(c)] for c in old.commands}
        starts = [header_end(text), *(command.start for command in found[1:]), len(text)]
        for command, start, stop in zip(found, starts, starts[1:], strict=False):
            if " ".join(text[command.start : command.stop].split()) in known:
                yield text[start : command.start] + text[command.stop : stop]
            elif text[command.start : _keyword_start(command)] in openings:
                yield text[start : command.start] + text[_keyword_start(command) : stop]
            else:
                yield text[start:stop]


def _keyword_start(command: Command) -> int:
    """After the options, attributes and modifiers of its first declaration."""
    return next((d.tokens[d.keyword].start for d in command.declarations), command.start)


@dataclass(frozen=True)
class VersionPair:
    original: Original
    old: Examination
    new: Examination
    policy: Policy

    @property
    def checks(self) -> tuple[GateCheck, ...]:
        missing = {"statements": self.new.is_printed, "kernel": not self.new.replayed}
        return tuple(check for check in GATE_CHECKS if not missing.get(check))

    def changed_statements(self, *, whole: bool) -> Iterator[str]:
        """Without `whole`, only proofs were written, so printed definitions are not compared."""
        old, new, holes = self.old.facts, self.new.facts, self.original.axioms.keys()
        written = {name for names in self.old.names for name in names}
        compared = "meaning" if whole or not self.new.is_printed else "statement"
        for name, fact in old.items():
            if EXAMPLE in name or name in holes:
                continue
            # Lean makes some theorems, such as `f.induct`, only when a proof uses them.
            if name not in new and (name in written or not fact.is_claim or fact.cited & holes):
                yield f"`{name}` is missing"
            if name in new and getattr(new[name], compared) != getattr(fact, compared):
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
        used = {axiom for fact in self.old.facts.values() for axiom in fact.axioms}
        return written | set(filter(OWN_NATIVE_AXIOM.search, used))

    def _extra_axioms(self, facts: Sequence[Fact]) -> list[str]:
        used = {axiom for fact in facts for axiom in fact.axioms}
        return sorted(used - STANDARD_AXIOMS - self.original.axioms.keys())

    def _faults(self, facts: Sequence[Fact], twins: Sequence[Fact]) -> Iterator[str]:
        """For some declarations, and what they stand for in the original."""
        allowed = {*self._own_axioms, *self._extra_axioms(twins), *self.policy.allow_axioms}
        for axiom in self._extra_axioms(facts):
            is_native = axiom in NATIVE_AXIOMS or OWN_NATIVE_AXIOM.search(axiom)
            if axiom not in allowed and not (is_native and self.policy.allow_native):
                yield f"it rests on the axiom `{axiom}`"
        if self.policy.ban and self.new.is_printed:
            yield NO_BAN
        for name in self.policy.ban:
            if any(name in f.cited for f in facts) and not any(name in t.cited for t in twins):
                yield f"`{name}` is banned"

    def _is_for_value(self, gap: Gap) -> bool:
        """Whether its holder had a `sorry` in the original, and has one only for values."""
        old, new = self.old.facts.get(gap.holder), self.new.facts.get(gap.holder)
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
            if any(axiom in fact.axioms for fact in facts):
                yield Dependency(
                    holder=holes[number].declaration,
                    module=module,
                    position=(holes[number].line, holes[number].column),
                    imported=False,
                    inherited=any(axiom in twin.axioms for twin in twins),
                )
        for gap in sorted({gap for fact in facts for gap in fact.gaps}, key=str):
            yield Dependency(
                holder="example" if EXAMPLE in gap.holder else gap.holder,
                module=gap.module or module,
                position=None,
                imported=bool(gap.module),
                inherited=_has_gap(twins, gap),
                only_holes=bool(gap.module),
            )

    def _hole_faults(
        self, index: int, facts: Sequence[Fact], twins: Sequence[Fact]
    ) -> Iterator[str]:
        if index in self.new.errors and index not in self.old.errors:
            yield self.new.errors[index]
        # This shows that the names are those of the declarations around the hole.
        if not any(twin.axioms & self.original.axioms.keys() for twin in twins):
            yield "there is no declaration around the hole to check"
        admits = any(fact.admits > twin.admits for fact, twin in zip(facts, twins, strict=True))
        if admits or (index in self.new.admitting and index not in self.old.admitting):
            yield "the proof uses `sorry`"
        yield from self._faults(facts, twins)
        for gap in (gap for fact in facts for gap in fact.gaps):
            if not (gap.module or _has_gap(twins, gap) or self._is_for_value(gap)):
                yield f"it rests on an error or a hidden `sorry` in {gap.shown}"

    def ruling_on(self, number: int) -> Ruling:
        """On the proof in one hole."""
        roots, index = self._roots(number), self.original.command_of(number)
        twins, facts = [self.old.facts[a] for a, _ in roots], [self.new.facts[b] for _, b in roots]
        if fault := next(self._hole_faults(index, facts, twins), None):
            return Ruling(fault=fault)
        axioms, rests_on = self._extra_axioms(facts), self._dependencies(facts, twins)
        return Ruling(axioms=tuple(axioms), dependencies=tuple(rests_on), checks=self.checks)

    def _keeps_gap(self, gap: Gap, twins: Sequence[Fact]) -> bool:
        """A `sorry` may stay if it stands for a value or is imported, and it was there before."""
        if self.new.is_printed:
            surveyed = self.original.surveyed
            only_values = all(hole.obstacle != "unreachable" for hole in surveyed.survey.holes)
            same = len(self.new.admitting) <= len(self.old.admitting)
            return _has_gap(twins, gap) and only_values and same and not surveyed.broken
        return (bool(gap.module) or self._is_for_value(gap)) and (not twins or _has_gap(twins, gap))

    def _adds_gap(self, name: str, fact: Fact, twins: Sequence[Fact]) -> bool:
        """In the original, each hole is an axiom of its own."""
        had = any(twin.gaps or twin.axioms & self.original.axioms.keys() for twin in twins)
        is_own = any(gap.holder == name for gap in fact.gaps)
        return not had and (is_own or bool(twins and fact.gaps))

    def _file_faults(self, keeps_holes: bool) -> Iterator[str]:
        yield from () if self.old.errors else self.new.errors.values()
        yield from self.changed_statements(whole=True)
        for version in (self.old, self.new) if self.new.is_printed else ():
            for name in (n for names in version.names for n in names if n not in version.facts):
                yield f"this Lean's gate cannot check `{name}`"
        for name, fact in self.new.facts.items():
            if EXAMPLE in name:
                twins = [t for t in _examples(self.old) if t.statement == fact.statement]
            else:
                twins = [self.old.facts[name]] if name in self.old.facts else []
            yield from self._faults([fact], twins)
            if keeps_holes and self._adds_gap(name, fact, twins):
                yield f"{Gap(name).shown} has a new `sorry` or error, or now rests on one"
            elif not keeps_holes and not all(self._keeps_gap(gap, twins) for gap in fact.gaps):
                yield f"{Gap(name).shown} rests on a `sorry` or an error"

    def ruling_on_file(self, keeps_holes: bool) -> Ruling:
        if faults := dict.fromkeys(self._file_faults(keeps_holes)):
            return Ruling(fault="\n".join(faults))
        axioms = self._extra_axioms(list(self.new.facts.values()))
        return Ruling(axioms=tuple(axioms), checks=self.checks)

    def ruling_on_refutation(self, name: str) -> Ruling:
        facts = [fact for each, fact in self.new.facts.items() if each.endswith(name)]
        if self.new.refusal or not facts:
            return Ruling(fault=self.new.refusal or "the refutation is not there")
        if self._extra_axioms(facts) or any(fact.gaps for fact in facts):
            return Ruling(fault="the refutation rests on a `sorry` or an axiom")
        return Ruling(checks=self.checks)


def _statement(fact: Fact) -> str:
    return fact.statement


def _examples(version: Examination) -> list[Fact]:
    names = (name for names in version.names for name in names if EXAMPLE in name)
    return [version.facts[name] for name in names if name in version.facts]


def _has_gap(facts: Sequence[Fact], gap: Gap) -> bool:
    """An example's name differs between the versions."""
    gaps = [other for fact in facts for other in fact.gaps]
    return gap in gaps or (EXAMPLE in gap.holder and any(EXAMPLE in g.holder for g in gaps))
