"""Finds what a branch newly takes on trust: errors, `sorry`s, axioms and banned lemmas. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lean_pool.backend.gate import NATIVE_AXIOMS, OWN_NATIVE_AXIOM, STANDARD_AXIOMS
from lean_pool.review.declarations import Declarations, Module, shown
from lean_pool.review.findings import Findings, Remark, remark_on
from lean_pool.review.matching import Matching
from lean_pool.summary.facts import Fact, Reference, owner
from lean_pool.summary.preparation import name_of
from lean_pool.text.commands import command_index
from lean_pool.text.lexer import last_part
from messages.pool import SORRY_WARNING
from messages.settings import Policy
from messages.tactics import gist

COMPILER = Reference("", "")
"""Stands for every axiom that `native_decide` and its like bring in."""


@dataclass(frozen=True)
class NewError:
    remark: Remark
    written: tuple[Reference, ...]
    """What its command sets out to declare, by the last part of each name."""
    declared: tuple[Reference, ...]
    """What its command declares in the branch."""
    unchanged: tuple[Reference, ...]
    """What it declared in the base, if the base has the very same command."""


def _errors_in(
    module: Module, matching: Matching, known: set[tuple[str, ...]]
) -> Iterator[NewError]:
    label, base = module.unit.label, matching.old.modules.get(module.unit.label)
    for start, stop, offset, text in module.reading.errors:
        if SORRY_WARNING.match(text) or module.spelling(start, stop) in known:
            continue
        command = module.commands[command_index(module.commands, start)]
        written = [name_of(each) for each in command.declarations if command.start == start]
        same = [c for c in base.commands if c.spelling == command.spelling] if base else []
        earlier = base.declared_in(same[0].start, same[0].stop) if base and same else []
        subject = shown(written[0]) if written and written[0] else "this command"
        unread = ", and could not be checked" if (start, stop) in module.reading.unread else ""
        message = f"{subject} has an error{unread}: {gist(text)}"
        yield NewError(
            Remark(file=module.unit.path, line=module.line(offset), message=message),
            tuple(Reference(last_part(name), label) for name in written if name),
            tuple(Reference(name, label) for name in module.declared_in(start, stop)),
            tuple(Reference(name, label) for name in earlier),
        )


def new_errors(matching: Matching) -> list[NewError]:
    """A command that had an error in the base, and is as it was, is not the branch's doing."""
    old = matching.old.modules.values()
    known = {each.spelling(*error[:2]) for each in old for error in each.reading.errors}
    own = (module for module in matching.new.modules.values() if module.unit.is_own)
    return [error for module in own for error in _errors_in(module, matching, known)]


def _sorries(side: Declarations, key: Reference) -> int:
    """Its words count too, since some releases do not tell one `sorry` from another."""
    fact, module = side.facts[key], side.modules[key.module]
    if not fact.sorries or not fact.extent:
        return fact.sorries
    words = module.spelling(fact.extent.start, fact.extent.stop)
    return max(fact.sorries, words.count("sorry") + words.count("admit"))


class Trust:
    def __init__(self, matching: Matching, policy: Policy, findings: Findings) -> None:
        self._matching, self._policy, self._findings = matching, policy, findings
        self._old, self._new = matching.old, matching.new
        self._earlier = {new: old for old, new in matching.renamed.items()} | matching.earlier
        self._written = [
            key
            for key in self._new.facts
            if not self._new.is_generated(key) and not self._is_compilers(self._new, key)
        ]
        self._holes: dict[Reference, Remark] = {}
        """By each declaration with a new `sorry` or error, the finding that covers it."""

    @staticmethod
    def _is_compilers(side: Declarations, axiom: Reference) -> bool:
        """Anyone can give an axiom of their own such a name."""
        if axiom not in side.facts or not OWN_NATIVE_AXIOM.search(axiom.name):
            return axiom.name in NATIVE_AXIOMS or bool(OWN_NATIVE_AXIOM.search(axiom.name))
        extent = side.facts[axiom].extent
        return not extent or "axiom" not in side.modules[axiom.module].spelling(*extent[:2])

    def _was(self, key: Reference) -> Fact | None:
        return self._old.facts[self._earlier[key]] if key in self._earlier else None

    def _note(self, key: Reference, message: str) -> Remark:
        return remark_on(self._new, key, f"{shown(key.name)} {message}")

    def report_errors(self, errors: list[NewError], reach: Mapping[Remark, set[Reference]]) -> None:
        """An unchanged command that uses something which has changed is a consequence of that."""
        for error in errors:
            cited = {name for key in error.unchanged for name in self._old.facts[key].cited}
            cause = error.remark
            for change, keys in reach.items():
                if any(part.name in cited for key in keys for part in self._old.parts[key]):
                    self._findings.add(cause := change, error.remark)
            self._findings.add(cause)
            self._holes |= dict.fromkeys(error.declared, cause)

    def report_sorries(self) -> None:
        new = self._new
        own = [key for key in self._written if new.modules[key.module].unit.is_own]
        for key in (key for key in own if new.facts[key].sorries and key not in self._holes):
            earlier = self._earlier.get(key)
            if _sorries(new, key) > (_sorries(self._old, earlier) if earlier else 0):
                self._holes[key] = self._note(key, "has a new `sorry`")
                self._findings.add(self._holes[key])
        for key in (key for key in own if new.facts[key].gaps and key not in self._holes):
            gaps, was = new.facts[key].gaps, self._was(key)
            causes = {self._holes[gap] for gap in gaps if gap in self._holes}
            for cause in causes if new.is_stated(key) else ():
                self._findings.add(cause, self._note(key, "rests on it"))
            if was and not was.gaps and not causes and new.is_stated(key):
                how = f"now rests on the `sorry` in {shown(min(gaps).name)}"
                self._findings.add(self._note(key, how))

    def _axioms(self, side: Declarations, fact: Fact) -> set[Reference]:
        used = (axiom for axiom in fact.axioms if axiom.module or axiom.name not in STANDARD_AXIOMS)
        return {COMPILER if self._is_compilers(side, axiom) else axiom for axiom in used}

    def _is_allowed(self, axiom: Reference, user: Reference) -> bool:
        """As at the gate, a file may use its own axioms, but not for what was proved without."""
        if axiom == COMPILER:
            return self._policy.allow_native
        was = self._was(user)
        is_own = axiom.module == user.module and not (was and not was.gaps)
        return is_own or axiom.name in self._policy.allow_axioms

    def report_axioms(self) -> None:
        new, causes = self._new, dict[Reference, Remark]()
        for key in self._written:
            if new.facts[key].is_axiom and not ((was := self._was(key)) and was.is_axiom):
                causes[key] = self._note(key, "is a new axiom")
                if new.modules[key.module].unit.is_own:
                    self._findings.add(causes[key])
        added = set(causes)
        users = [key for key in self._written if new.facts[key].axioms and new.is_stated(key)]
        for key in sorted(users, key=lambda key: (key.module, new.offset(key))):
            was = self._was(key)
            known = self._matching.translated(self._axioms(self._old, was) if was else ())
            for axiom in sorted(self._axioms(new, new.facts[key]) - known - {key}):
                if axiom not in added and self._is_allowed(axiom, key):
                    continue
                if axiom == COMPILER:
                    self._report_compiler(key)
                elif axiom in causes:
                    how = "rests on it" if axiom in added else "rests on it too"
                    self._findings.add(causes[axiom], self._note(key, how))
                else:
                    causes[axiom] = self._note(key, f"now rests on the axiom `{axiom.name}`")
                    self._findings.add(causes[axiom])

    def _report_compiler(self, key: Reference) -> None:
        """Under the declaration that calls on it, if that is new too."""
        why = "now trusts the compiler, which --allow-native permits"
        owners = (Reference(owner(each.name), each.module) for each in self._new.facts[key].axioms)
        callers = [each for each in owners if each in self._new.facts and self._calls_anew(each)]
        if callers and key not in callers:
            self._findings.add(self._note(min(callers), why), self._note(key, "rests on it"))
        else:
            self._findings.add(self._note(key, why))

    def _calls_anew(self, key: Reference) -> bool:
        def calls(fact: Fact | None) -> bool:
            return bool(fact and any(owner(a.name) == key.name != a.name for a in fact.axioms))

        return calls(self._new.facts[key]) and not calls(self._was(key))

    def report_bans(self) -> None:
        for key in self._written if self._policy.ban else ():
            was = self._was(key)
            for name in self._new.facts[key].cited.intersection(self._policy.ban):
                if name != key.name and not (was and name in was.cited):
                    self._findings.add(self._note(key, f"uses `{name}`, which is banned"))
