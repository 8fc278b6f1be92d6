"""What each declaration of a compiled module means and rests on. Pure.

`worker/Summary/Modules.lean` writes the objects that this reads.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

EXAMPLE = "proofhive_example_"
"""Starts the name that an `example` is given, so that it is in the compiled file."""
INTERNAL_PART = re.compile(r"_.*|(match|proof|eq)_\d+")
INTERNAL_NAME = re.compile(r"_(aux|hyg|@|sizeOf|cstage|spec)")

Record = Mapping[str, Any]
Locate = Callable[[str, int, int], int]
"""From a module, and a line and a column of the text that was compiled, to an offset."""


class Reference(NamedTuple):
    name: str
    module: str
    """Empty for Lean's own library."""


class Extent(NamedTuple):
    start: int
    stop: int
    name: int
    """The offset of its name."""


@dataclass
class Fact:
    kind: str
    """`claim` if its type is a proposition, and else as in `Describe.lean`."""
    statement: str
    meaning: str
    """Equal in two versions if it means the same, given that all that it mentions does."""
    mentions: frozenset[Reference]
    extent: Extent | None
    """None if Lean made it, and gave it no place."""
    is_axiom: bool
    is_private: bool
    members: tuple[str, ...]
    """A type's constructors."""
    defaults: dict[str, str]
    """By a structure's field, the meaning of its default value."""
    sorries: int
    """Its own. Before 4.16, Lean does not tell one from another."""
    admits: bool
    """It is a claim, or has a proof inside that is a `sorry`: so its gaps are not just values."""
    cited: frozenset[str]
    """All that it uses, in its proofs too."""
    axioms: set[Reference] = field(default_factory=set)
    gaps: set[Reference] = field(default_factory=set)
    """The declarations with a `sorry` or an error that it rests on."""

    @property
    def is_claim(self) -> bool:
        return self.kind == "claim"


Facts = dict[str, Fact]
"""By the name that a person would write."""


def plain_name(name: str) -> str:
    return re.sub(r"^_private\..*?\.0\.", "", name).replace("«", "").replace("»", "")


def owner(name: str) -> str:
    """The declaration for which Lean made an auxiliary constant such as `f._proof_1`."""
    parts = plain_name(name).split(".")
    internal = (n for n, part in enumerate(parts) if n and INTERNAL_PART.fullmatch(part))
    return ".".join(parts[: next(internal, len(parts))])


def _is_auxiliary(name: str) -> bool:
    plain = plain_name(name)
    return owner(name) != plain or bool(INTERNAL_NAME.match(plain))


def _hashed(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=16).hexdigest()


class _Meaning(NamedTuple):
    statement: str
    whole: str
    mentions: frozenset[Reference]


class _Module:
    """An auxiliary constant counts by what it means, since its name can differ between versions."""

    def __init__(self, name: str, own: Mapping[str, Record], others: Mapping[str, Record]) -> None:
        self._name, self._own, self._others = name, own, others
        self._meanings: dict[str, _Meaning] = {}
        self._words: dict[str, str | None] = {"": ""}
        self._defaults: dict[str, dict[str, str]] = {}
        for constant in (each for each in own if each.endswith("._default")):
            structure, _, member = plain_name(constant).removesuffix("._default").rpartition(".")
            self._defaults.setdefault(structure, {})[member] = constant

    def _record(self, name: str) -> Record | None:
        return self._own.get(name) or self._others.get(name)

    def _word(self, name: str) -> str | None:
        """What stands for a constant in a meaning, unless it is an auxiliary one."""
        if name not in self._words:
            is_auxiliary = _is_auxiliary(name) and self._record(name)
            self._words[name] = None if is_auxiliary else plain_name(name)
        return self._words[name]

    def _meaning(self, name: str) -> _Meaning:
        if name in self._meanings:
            return self._meanings[name]
        self._meanings[name] = _Meaning("", "itself", frozenset())
        record, hashes, mentions = self._record(name), list[str](), set[Reference]()
        assert record
        roots = record["roots"][:1] if EXAMPLE in name else record["roots"]
        for label, used, children in record["nodes"][: max(roots) + 1]:
            if (word := self._word(used)) is None:
                word = self._meaning(used).whole
                mentions |= self._meaning(used).mentions
            elif word:
                mentions.add(Reference(word, record["origins"][used]))
            hashes.append(_hashed(label, word, [hashes[child] for child in children]))
        parts = [hashes[root] for root in roots]
        whole = _hashed(_kind(record), record["safe"], parts)
        self._meanings[name] = _Meaning(parts[0], whole, frozenset(mentions))
        return self._meanings[name]

    def _family(self, name: str) -> list[Record]:
        """A constant, and the module's auxiliaries that it uses."""
        found = {name: self._own[name]}
        todo = [name]
        while todo:
            for used in found[todo.pop()]["uses"]:
                if used in self._own and used not in found and self._word(used) is None:
                    found[used] = self._own[used]
                    todo.append(used)
        return list(found.values())

    def _sorries(self, name: str, family: Iterable[Record]) -> int:
        """Unfolding a definition brings its `sorry`s along, with their own positions."""
        plain, place = plain_name(name), self._own[name]["range"]
        own = (each for each in family if owner(each["constant"]) == owner(plain))
        found = (at for each in own for at in each["sorries"])
        return len({str(at) for at in found if not (at and place) or place[0] <= at <= place[1]})

    def fact(self, name: str, locate: Locate) -> Fact:
        record, plain, own = self._own[name], plain_name(name), self._meaning(name)
        defaults = {f: self._meaning(c) for f, c in sorted(self._defaults.get(plain, {}).items())}
        more = list(defaults.values())
        if record["kind"] == "opaque" and f"{name}._unsafe_rec" in self._own:  # A `partial def`.
            more.append(self._meaning(f"{name}._unsafe_rec"))
        family, place = self._family(name), record["range"]
        return Fact(
            kind=_kind(record),
            statement=own.statement,
            meaning=_hashed(own.whole, list(defaults), [each.whole for each in more]),
            mentions=own.mentions.union(*(each.mentions for each in more)),
            extent=Extent(*(locate(self._name, *at) for at in place)) if place else None,
            is_axiom=record["kind"] == "axiom",
            is_private=name.startswith("_private."),
            members=tuple(map(plain_name, record["members"])),
            defaults={member: each.whole for member, each in defaults.items()},
            sorries=self._sorries(name, family),
            admits=record["claim"] or any(each["admitted"] for each in family),
            cited=frozenset(owner(used) for each in family for used in each["uses"]),
        )

    def facts(self, locate: Locate) -> Facts:
        """A person may give a declaration a name that looks like one of Lean's own."""
        return {
            plain_name(name): self.fact(name, locate)
            for name, record in self._own.items()
            if not _is_auxiliary(name)
            or (record["range"] and not INTERNAL_NAME.match(plain_name(name)))
        }


def _kind(record: Record) -> str:
    return "claim" if record["claim"] else str(record["kind"])


def read_facts(objects: Iterable[Record], locate: Locate) -> dict[str, Facts]:
    """Of each module that was read whole."""
    modules: dict[str, dict[str, Record]] = {}
    everything: dict[str, Record] = {}
    found: dict[str, Facts] = {}
    named: dict[str, list[Fact]] = {}
    for each in objects:
        if "constant" in each:
            everything[each["constant"]] = each
            modules.setdefault(each.get("module", ""), {})[each["constant"]] = each
        elif module := each.get("read"):
            own = modules.pop(module, {})
            facts = found[module] = _Module(module, own, everything).facts(locate)
            for name in (name for name in own if plain_name(name) in facts):
                named.setdefault(name, []).append(facts[plain_name(name)])
        for fact in (fact for name in each.get("under", ()) for fact in named.get(name, ())):
            if "axiom" in each:
                fact.axioms.add(Reference(plain_name(each["axiom"]), each["module"]))
            else:
                fact.gaps.add(Reference(owner(each["sorry"]), each["module"]))
    return found
