"""Finds each declaration of the base again in the branch, wherever it has moved. Pure."""

from collections.abc import Callable, Hashable, Iterable

from lean_pool.review.declarations import Declarations, is_example
from lean_pool.summary.facts import Reference
from lean_pool.text.lexer import last_part

Feature = Callable[[Declarations, Reference], Hashable]


def _without_name(key: Reference, words: list[str]) -> list[str]:
    """A recursive definition names itself."""
    return ["" if last_part(word) == last_part(key.name) else word for word in words]


class Matching:
    def __init__(self, old: Declarations, new: Declarations) -> None:
        self.old, self.new = old, new
        self.later: dict[Reference, Reference] = {}
        """By a declaration of the base, what it is in the branch."""
        self.earlier: dict[Reference, Reference] = {}
        self._pair(False, lambda _, key: key)
        self._pair(False, lambda _, key: key.name)
        self._pair(True, lambda side, key: (key.module, self._meaning(side, key)))
        self._pair(True, self._meaning)
        self._pair(True, lambda side, key: (key.module, *side.spelling(key)))
        self.renamed: dict[Reference, Reference] = {}
        """Those that are gone, each with a new one that has its text."""
        self._new_words: dict[str, str] = {}
        self._find_renamings()

    def translated(self, keys: Iterable[Reference]) -> frozenset[Reference]:
        return frozenset(self.later.get(key, key) for key in keys)

    def _meaning(self, side: Declarations, key: Reference) -> Hashable:
        fact = side.facts[key]
        return fact.statement, self.translated(fact.mentions) if side is self.old else fact.mentions

    def _may_become(self, old: Reference, new: Reference) -> bool:
        """A declaration that leaves the project's libraries is lost to their users."""
        was, now = self.old.modules[old.module], self.new.modules[new.module]
        return now.reading.is_module or not was.reading.is_module

    def _pair(self, examples: bool, feature: Feature) -> None:
        lost = [k for k in self.old.facts if k not in self.later and is_example(k.name) == examples]
        free: dict[Hashable, list[Reference]] = {}
        for key in self.new.facts if lost else ():
            if key not in self.earlier and is_example(key.name) == examples:
                free.setdefault(feature(self.new, key), []).append(key)
        for key in lost:
            alike = free.get(feature(self.old, key), [])
            if found := next((each for each in alike if self._may_become(key, each)), None):
                alike.remove(found)
                self.later[key], self.earlier[found] = found, key

    def respelt(self, key: Reference) -> list[str]:
        """The words of a declaration of the base, with the new names of what was renamed."""
        split = (word.split(".") for word in self.old.spelling(key))
        return [".".join(self._new_words.get(part, part) for part in parts) for parts in split]

    def _find_renamings(self) -> None:
        def unmatched(side: Declarations, matched: dict[Reference, Reference]) -> list[Reference]:
            found = (key for key in side.parts if key not in matched and not is_example(key.name))
            return sorted((k for k in found if side.facts[k].extent), key=side.offset)

        lost, free = unmatched(self.old, self.later), dict[Hashable, list[Reference]]()
        for key in unmatched(self.new, self.earlier) if lost else ():
            own = _without_name(key, self.new.spelling(key))
            free.setdefault((self.new.facts[key].kind, *own), []).append(key)
        for key in sorted(lost, key=lambda key: self.old.facts[key].is_claim):
            own = _without_name(key, self.respelt(key))
            alike = free.get((self.old.facts[key].kind, *own), [])
            if found := next((each for each in alike if self._may_become(key, each)), None):
                alike.remove(found)
                self.renamed[key] = found
                self._new_words[last_part(key.name)] = last_part(found.name)

    def differs(self, old: Reference) -> bool:
        """In itself, and not just through what it mentions."""
        if old not in self.later:
            return True
        was, now = self.old.facts[old], self.new.facts[self.later[old]]
        if is_example(old.name):
            return self._meaning(self.old, old) != self._meaning(self.new, self.later[old])
        is_hidden = now.is_private and not was.is_private
        return (
            was.meaning != now.meaning or self.translated(was.mentions) != now.mentions or is_hidden
        )

    def has_same_text(self, old: Reference) -> bool:
        """What was renamed may have moved to another namespace too."""
        if old not in self.later:
            return False
        was, now = self.respelt(old), self.new.spelling(self.later[old])
        renamed = self._new_words.values()
        return len(was) == len(now) and all(
            a == b or (a in renamed and a == last_part(b)) for a, b in zip(was, now, strict=True)
        )
