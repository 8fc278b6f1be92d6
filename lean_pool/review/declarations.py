"""One version's declarations, each with its text and with the parts that Lean made for it. Pure."""

import bisect
from collections.abc import Iterator, Mapping
from functools import cached_property

from lean_pool.review.readings import Reading
from lean_pool.review.versions import Unit
from lean_pool.summary.facts import EXAMPLE, Extent, Fact, Reference
from lean_pool.text.commands import Command, command_index, commands
from lean_pool.text.lexer import Token, tokens
from lean_pool.text.lines import Lines


class Module:
    def __init__(self, unit: Unit, reading: Reading) -> None:
        self.unit, self.reading = unit, reading

    @cached_property
    def commands(self) -> list[Command]:
        return commands(self.unit.text)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.unit.text)

    def line(self, offset: int) -> int:
        return self._lines.position(offset)[0]

    def spelling(self, start: int, stop: int) -> tuple[str, ...]:
        return tuple(t.text for t in tokens(self.unit.text[start:stop]) if t.kind != "doc")

    @cached_property
    def _placed(self) -> list[tuple[Extent, str]]:
        found = ((fact.extent, name) for name, fact in self.reading.facts.items() if fact.extent)
        return sorted(found, key=lambda each: (each[0].start, -each[0].stop, len(each[1])))

    def declared_in(self, start: int, stop: int) -> list[str]:
        """The outermost first."""
        first = bisect.bisect_left(self._placed, start, key=lambda each: each[0].start)
        last = bisect.bisect_left(self._placed, stop, key=lambda each: each[0].start)
        return [name for _, name in self._placed[first:last]]


def is_example(name: str) -> bool:
    return EXAMPLE in name


def shown(name: str) -> str:
    return "an example" if is_example(name) else f"`{name}`"


def _holds(outer: Extent | None, inner: Extent | None) -> bool:
    return bool(outer and (not inner or outer.start <= inner.start <= inner.stop <= outer.stop))


class Declarations:
    def __init__(self, modules: Mapping[str, Module]) -> None:
        self.modules = modules
        self.facts: dict[Reference, Fact] = {
            Reference(name, label): fact
            for label, module in modules.items()
            for name, fact in module.reading.facts.items()
        }

    def _outer_names(self, key: Reference) -> Iterator[Reference]:
        """The declarations that it is named after and stands in, the outermost first."""
        parts, fact = key.name.split("."), self.facts.get(key)
        for length in range(1, len(parts)) if fact else ():
            outer = Reference(".".join(parts[:length]), key.module)
            if fact and outer in self.facts and _holds(self.facts[outer].extent, fact.extent):
                yield outer

    def whole(self, key: Reference) -> Reference:
        """What it is a constructor, a field or a helper of, or else itself."""
        return next((each for each in self._outer_names(key) if not self.facts[each].is_claim), key)

    @cached_property
    def parts(self) -> dict[Reference, list[Reference]]:
        """By each whole, itself and its parts."""
        found: dict[Reference, list[Reference]] = {}
        for key in self.facts:
            found.setdefault(self.whole(key), []).append(key)
        return found

    def is_generated(self, key: Reference) -> bool:
        """As `T.casesOn` and `f.induct` are. It changes only with what it was made from."""
        return not self.facts[key].extent and "." in key.name

    def is_stated(self, key: Reference) -> bool:
        """Whether it is the project's own, and more than a step of a proof."""
        is_inner = self.is_generated(key) or any(self._outer_names(key))
        return self.modules[key.module].unit.is_own and not is_inner

    def around(self, key: Reference) -> Reference | None:
        """The declaration that made it, as by `deriving`."""
        module, extent = self.modules[key.module], self.facts[key].extent
        start = module.commands[command_index(module.commands, extent.start)].start if extent else 0
        for name in module.declared_in(start, extent.start) if extent else ():
            if _holds(module.reading.facts[name].extent, extent):
                return Reference(name, key.module)
        return None

    def mentions(self, whole: Reference) -> set[Reference]:
        written = (key for key in self.parts[whole] if key == whole or not self.is_generated(key))
        return {each for key in written for each in self.facts[key].mentions}

    def offset(self, key: Reference) -> int:
        extent = self.facts[key].extent or self.facts[self.whole(key)].extent
        return extent.name if extent else 0

    def line(self, key: Reference) -> int:
        return self.modules[key.module].line(self.offset(key))

    def words(self, key: Reference) -> list[Token]:
        """Its text from after its name: a claim's statement, and all of anything else."""
        module, fact = self.modules[key.module], self.facts[key]
        if not fact.extent or not module.commands:
            return []
        command = module.commands[command_index(module.commands, fact.extent.name)]
        found, written = command.tokens, command.declaration_at(fact.extent.name)
        name = written.tokens[: written.name_index + 1][-1] if written else None
        if written and name and name.start >= fact.extent.name:  # Otherwise it is a part of that.
            after_name = written.tokens[written.name_index + bool(written.name) :]
            found = written.statement if fact.is_claim or is_example(key.name) else after_name
        start, stop, _ = fact.extent
        return [token for token in found if token.kind != "doc" and start <= token.start < stop]

    def spelling(self, key: Reference) -> list[str]:
        return [token.text for token in self.words(key)]
