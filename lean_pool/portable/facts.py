"""What the gate learns about each declaration of a compiled file. Pure."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

MODULE, EXAMPLE = "ProofhiveChecked", "proofhive_example_"
UNTRACED = "(a declaration that this Lean's gate cannot name)"
INTERNAL_PART = re.compile(r"_.*|(match|proof|eq)_\d+")


@dataclass(frozen=True)
class Gap:
    """A `sorry` or an error in the declaration `holder`. A `module` says that it is imported."""

    holder: str
    module: str = ""

    @property
    def shown(self) -> str:
        if self.holder == UNTRACED:
            return UNTRACED.strip("()")
        return "an example" if EXAMPLE in self.holder else f"`{self.holder}`"


@dataclass
class Fact:
    statement: str
    meaning: str
    """Equal in two versions of a file if it means the same, given that what it names does."""
    is_claim: bool = False
    admits: bool = False
    """It is a claim, or has a proof inside that is a `sorry`: so its gaps are not just values."""
    axioms: set[str] = field(default_factory=set)
    gaps: set[Gap] = field(default_factory=set)
    cited: set[str] = field(default_factory=set)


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
    return owner(name) != plain or bool(re.match(r"_(aux|hyg|@|sizeOf|cstage|spec)", plain))


class _Meanings:
    """An auxiliary constant counts by what it means, since its name can differ between versions."""

    def __init__(self, constants: Mapping[str, Any]) -> None:
        self._constants = constants
        self._known: dict[str, list[str]] = {}

    def _reference(self, name: str) -> str:
        if name not in self._constants or not _is_auxiliary(name):
            return name
        return self.meaning(name)

    def parts(self, name: str) -> list[str]:
        """The hashes of its type, and then of its value or its constructors."""
        if name not in self._known:
            self._known[name] = [name]  # It may refer to itself.
            hashes: list[str] = []
            for label, used, children in self._constants[name]["nodes"]:
                node = (label, self._reference(used), [hashes[child] for child in children])
                hashes.append(hashlib.sha256(repr(node).encode(errors="replace")).hexdigest())
            self._known[name] = [hashes[root] for root in self._constants[name]["roots"]]
        return self._known[name]

    def meaning(self, name: str) -> str:
        constant = self._constants[name]
        kind = "claim" if constant["claim"] else constant["kind"]
        return " ".join([kind, str(constant["safe"]), *self.parts(name)])


def _with_auxiliaries(name: str, constants: Mapping[str, Any]) -> list[str]:
    found = [name]
    for each in found:
        used = constants[each]["uses"]
        found += [n for n in used if n in constants and _is_auxiliary(n) and n not in found]
    return found


def read_summary(lines: Iterable[str]) -> Facts | None:
    """From `scripts/ProofhiveSummary.lean`. None if it did not get to its end."""
    objects = [json.loads(line) for line in lines if line.startswith("{")]
    if not objects or objects[-1] != {"done": True}:
        return None
    constants = {each["constant"]: each for each in objects if "constant" in each}
    meanings, facts = _Meanings(constants), Facts()
    for name, constant in constants.items():
        if not _is_auxiliary(name):
            family = [constants[each] for each in _with_auxiliaries(name, constants)]
            facts[plain_name(name)] = Fact(
                statement=meanings.parts(name)[0],
                meaning=meanings.meaning(name),
                is_claim=constant["claim"],
                admits=constant["claim"] or any(each["admitted"] for each in family),
                cited={owner(used) for each in family for used in each["uses"]},
            )
    for each in objects:
        for name in {plain_name(name) for name in each.get("under", ())} & facts.keys():
            if "axiom" in each:
                facts[name].axioms.add(plain_name(each["axiom"]))
            else:
                module = "" if each["module"] == MODULE else each["module"]
                facts[name].gaps.add(Gap(owner(each["sorry"]), module))
    return facts


def read_printed(axioms: str, statement: str, definition: str, *, is_claim: bool) -> Fact | None:
    """From `#print axioms`, `#check` and `#print`. They cannot say where a `sorry` is."""
    listed = re.search(r"' depends on axioms: \[(.*)\]\s*$", axioms, re.DOTALL)
    if not statement or not (listed or axioms.endswith("does not depend on any axioms")):
        return None

    def tidy(text: str) -> str:
        return re.sub(r"\S+\._?proof_\d+(\.\{[^}]*\})?", "⋯", " ".join(text.split()))

    names = {plain_name(name.strip()) for name in listed[1].split(",")} if listed else set()
    stated = tidy(statement.partition(" :")[2])
    return Fact(stated, f"{stated} {tidy(definition)}", is_claim=is_claim, axioms=names)
