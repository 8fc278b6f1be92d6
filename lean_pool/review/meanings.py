"""Finds the declarations whose meaning has changed, and tells causes from consequences. Pure."""

from collections.abc import Collection, Iterator

from lean_pool.review.declarations import shown
from lean_pool.review.findings import Findings, Remark, remark_on
from lean_pool.review.matching import Matching
from lean_pool.review.trust import NewError
from lean_pool.review.wording import listed, what_changed
from lean_pool.summary.facts import Reference
from lean_pool.text.lexer import last_part


class Meanings:
    """Works on whole declarations, each known by its key in the base."""

    def __init__(self, matching: Matching, errors: Collection[NewError]) -> None:
        self._matching = matching
        self._failing = {key for error in errors for key in error.unchanged}
        """They have kept their text, and now have an error, which is reported elsewhere."""
        self._errors = {key: error.remark for error in errors for key in error.written}
        self._old, self._new = old, _ = matching.old, matching.new
        self._changed = dict.fromkeys(
            old.whole(key)
            for key in sorted(old.facts, key=lambda key: (key.module, old.offset(key)))
            if not old.is_generated(key) and matching.differs(key)
        )
        self._users: dict[Reference, set[Reference]] = {}
        for whole in old.parts if self._changed else ():
            for used in map(old.whole, old.mentions(whole)):
                self._users.setdefault(used, set()).add(whole)
        self.reach: dict[Remark, set[Reference]] = {}
        """By each cause, the declarations whose meaning it changes."""

    def _mention_changes(self, key: Reference) -> tuple[set[Reference], set[Reference]]:
        """What it has begun to mention, in the branch; and has ceased to, in the base."""
        matching = self._matching
        if not (new := matching.later.get(key) or matching.renamed.get(key)):
            return set(), set()
        was = set(map(self._old.whole, self._old.mentions(key)))
        now = set(map(self._new.whole, self._new.mentions(self._new.whole(new))))
        kept = {each for each in was if matching.later.get(each, each) in now}
        return now - matching.translated(was), was - kept

    def _maker(self, key: Reference) -> Reference | None:
        """The changed declaration that it was derived from."""
        around = self._old.around(key)
        return around if around in self._changed else None

    def _follows_from(self, key: Reference, cause: Reference) -> bool:
        """Whether a declaration that differs in itself does so only because the cause does."""
        if self._maker(key) or key in self._failing:
            return True
        added, removed = self._mention_changes(key)
        also_added, also_removed = self._mention_changes(cause)
        renamed = self._matching.renamed
        gone = {
            each for each in removed if each not in self._matching.later and each in self._old.facts
        }
        is_explained = added <= {*also_added, *renamed.values()} and removed <= also_removed | gone
        return self._matching.has_same_text(key) and (is_explained or cause in gone)

    def _reach(self, cause: Reference) -> set[Reference]:
        found, todo = {cause}, [cause]
        while todo:
            for user in self._users.get(todo.pop(), set()) - found:
                if user not in self._changed or self._follows_from(user, cause):
                    found.add(user)
                    todo.append(user)
        return found | {key for key in self._changed if self._maker(key) == cause}

    def _about(self, key: Reference, message: str) -> Remark:
        matching = self._matching
        if new := matching.later.get(key) or matching.renamed.get(key):
            return remark_on(self._new, new, message)
        remark, module = remark_on(self._old, key, message), self._new.modules.get(key.module)
        return remark.model_copy(update={"file": module.unit.path} if module else {"line": 1})

    def _consequence(self, key: Reference) -> Remark:
        if key not in self._matching.later:
            return self._about(key, f"{shown(key.name)} is gone with it")
        how = "now reads differently" if key in self._changed else "depends on it"
        return self._about(key, f"{shown(key.name)} {how}")

    def _newcomer(self, key: Reference) -> Remark | None:
        """A new declaration that an unchanged text now stands for, as a new instance can be."""
        added, removed = self._mention_changes(key)
        new = [
            each for each in added if each in self._new.facts and each not in self._matching.earlier
        ]
        if not new or not self._matching.has_same_text(key):
            return None
        first = min(new)
        instead = f" in place of {listed(removed, [first])}" if removed else ""
        return remark_on(self._new, first, f"{shown(first.name)} is new, and is now used{instead}")

    def _causes(self) -> Iterator[tuple[Reference, set[Reference]]]:
        """Those whose own text has changed come first, since they may explain the others."""
        explained = set(self._failing)

        def order(key: Reference) -> tuple[bool, bool]:
            return bool(self._maker(key)), self._matching.has_same_text(key)

        for key in sorted(self._changed, key=order):
            if key not in explained:
                explained |= (reach := self._reach(key))
                yield key, reach

    def _change(self, key: Reference) -> Remark:
        """One that is missing since it has an error is reported as that."""
        error = self._errors.get(Reference(last_part(key.name), key.module))
        if error and key not in self._matching.later:
            return error
        return self._about(key, what_changed(self._matching, key, *self._mention_changes(key)))

    def report(self, findings: Findings) -> None:
        """A change in a dependency, or inside a proof, counts only if it reaches a statement."""
        for key, reach in self._causes():
            stated = set(filter(self._old.is_stated, reach))
            if not stated:
                continue
            if not (cause := self._newcomer(key)):
                stated.discard(key)
                cause = self._change(key)
            self.reach.setdefault(cause, set()).update(reach)
            findings.add(cause, *map(self._consequence, stated.difference(self._failing)))
