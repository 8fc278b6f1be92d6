"""What is known at a hole: its constants, the lemmas in reach and the proofs above it."""

import functools
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from lean_pool.backend.questions import Evidence
from lean_pool.portable.constants import Constant, checked_type, read_print
from lean_pool.portable.draft import PLAIN
from lean_pool.portable.facts import ABSTRACT_DEPTH, ParsedGoal, Reader
from lean_pool.portable.goals import PrintedGoal, parse_term
from lean_pool.portable.index import Index, Theorem, defined_by, name_words, symbols_of, theorem_of
from lean_pool.portable.premises import Matcher, Neighbour, Statement, overlap
from lean_pool.portable.site import Site
from lean_pool.text.commands import THEOREMS, Command, column_of, tactic_proof
from lean_pool.text.lexer import last_part, words
from lean_pool.text.naming import as_named
from lean_pool.text.proofs import steps_of
from messages.lean import Lemma, Precedent

QUESTION_SECONDS = 120.0
MATCHED, CHECKED_PER_LEMMA = 400, 2.5
SIMPLIFIES = re.compile(r"\b(simp\w*|grind|aesop|norm_num)\b(?! only)")


def _mentions(command: Command) -> frozenset[str]:
    return frozenset(p for t in command.tokens if t.kind == "word" for p in t.text.split("."))


class Library:
    def __init__(self, site: Site) -> None:
        self._site, self._held = site, site.held
        self._readers: dict[PrintedGoal, Reader] = {}
        self._theorems: dict[str, Theorem] = {}

    @functools.cached_property
    def _index(self) -> Index:
        with self._site.uncharged():
            return self._site.session.index

    @functools.cached_property
    def _own(self) -> set[str]:
        root = self._held.file.source.module.partition(".")[0]
        imported = set() if root in ("Mathlib", "Batteries") else self._index.definitions(root)
        return imported | set(defined_by(self._site.commands_above))

    def _is_own(self, name: str) -> bool:
        """`f.go` is as much the project's own as `f` is."""
        outer = self._held.constants.get(name.rpartition(".")[0])
        inside = outer is not None and outer.kind == "definition"
        return name in self._own or (inside and name.rpartition(".")[0] in self._own)

    def _printed(self, queries: Sequence[str], options: Sequence[str] = PLAIN) -> list[str]:
        if not queries:
            return []
        answer, spans = self._site.ask(queries, QUESTION_SECONDS, options)
        return [answer.printed(span) for span in spans]

    def constants(self, names: Iterable[str]) -> Mapping[str, Constant]:
        """These, and what a goal's facts need of the constants that they use."""
        known, wanted = self._held.constants, list(dict.fromkeys(names))
        for _ in range(ABSTRACT_DEPTH):
            wanted = [name for name in wanted if name not in known]
            printed = self._printed([f"#print _root_.{name}" for name in wanted])
            known |= {name: read_print(text) for name, text in zip(wanted, printed, strict=True)}
            wanted = list(dict.fromkeys(n for name in wanted for n in self._worth_knowing(name)))
        return known

    def _worth_knowing(self, name: str) -> list[str]:
        """A function's own helpers, and what a structure or a type's other name is built from."""
        info = self._held.constants[name]
        used = [other for other in info.uses if re.fullmatch(r"[\w.'!?]+", other)]
        if info.kind == "definition":
            return [n for n in used if n.startswith(f"{name}.") or n in self._own]
        is_structure = info.kind == "type" and len(info.constructors) == 1 and not info.is_predicate
        return [n for n in used if n[0].isupper()] if is_structure or info.is_type_name else []

    def reader(self, goal: PrintedGoal) -> Reader:
        if goal not in self._readers:
            parsed = ParsedGoal.of(goal)
            known = self.constants(parsed.constants())
            index = self._index
            self._readers[goal] = Reader(parsed, known, self._is_own, index.weight, index.count)
        return self._readers[goal]

    @functools.cached_property
    def _neighbours(self) -> list[tuple[Neighbour, Command]]:
        above = self._site.commands_above
        return [
            (Neighbour(theorem, len(above) - number, _mentions(command)), command)
            for number, command in enumerate(above)
            for theorem in filter(None, map(theorem_of, command.declarations))
        ]

    @functools.cached_property
    def _open(self) -> dict[str, Theorem]:
        """By their names' last parts, the theorems above that have a hole or mention one."""
        found: dict[str, Theorem] = {}
        for near, command in self._neighbours:
            if command.holes or not near.mentions.isdisjoint(found):
                found[last_part(near.theorem.name)] = near.theorem
        return found

    def rests_on(self, tactic: str, goal: PrintedGoal) -> tuple[str, ...]:
        """A guess: those that it names, and the `simp` lemmas that fit. The gate finds out."""
        if not self._open:
            return ()
        erased = {last_part(name) for name in re.findall(r"-\s*([^\s,\]]+)", tactic)}
        named = {part for word in words(tactic) for part in word.split(".")}
        symbols = set(symbols_of(words(goal.text))) if SIMPLIFIES.search(tactic) else set()

        def fits(theorem: Theorem) -> bool:
            return theorem.is_simp and bool(symbols) and symbols >= set(theorem.symbols.split())

        used = (t for name, t in self._open.items() if name in named or fits(t))
        return tuple(theorem.name for theorem in used if last_part(theorem.name) not in erased)

    def _matcher(self, goal: PrintedGoal) -> Matcher:
        reader, neighbours = self.reader(goal), [near for near, _ in self._neighbours]
        target, facts = reader.goal.target, list(reader.hypotheses.values())
        name = self._site.hole.declaration
        return Matcher(target, facts, reader.goal.types, name, neighbours, self._index.weight)

    def _statements(self, theorems: Sequence[Theorem]) -> list[tuple[Theorem, Statement]]:
        """Those that Lean knows at the hole."""
        known = self._held.statements
        self._theorems |= {theorem.name: theorem for theorem in theorems}
        missing = list(dict.fromkeys(t.name for t in theorems if t.name not in known))
        printed = self._printed([f"#check @_root_.{name}" for name in missing])
        for name, text in zip(missing, printed, strict=True):
            known[name] = Statement(parse_term(checked_type(text))) if text else None
        return [(t, statement) for t in theorems if (statement := known[t.name])]

    def lemmas(self, names: Sequence[str], *, detailed: bool) -> list[Lemma]:
        queries = [f"#check @_root_.{name}" for name in names] if detailed else []
        types = map(checked_type, self._printed(queries, ()))
        return [
            Lemma(
                name=name,
                type=next(types, ""),
                doc=self._theorems[name].doc if detailed else "",
                is_simp=self._theorems[name].is_simp,
                rests_on_sorry=last_part(name) in self._open,
            )
            for name in names
        ]

    def evidence(self, goal: PrintedGoal, count: int) -> list[Evidence]:
        matcher = self._matcher(goal)
        theorems = self._index.mentioning(list(matcher.spelled), MATCHED)
        theorems += (near.theorem for near, _ in self._neighbours)
        shortlist = matcher.shortlist(theorems, int(CHECKED_PER_LEMMA * max(count, 16)))
        return [matcher.evidence(*each) for each in self._statements(shortlist)]

    def find(self, query: str, count: int) -> list[Lemma]:
        wanted = [word for part in as_named(query).split() for word in name_words(part)]

        def score(theorem: Theorem) -> float:
            in_doc = sum(len(word) > 2 and word in theorem.doc.lower() for word in wanted)
            in_statement = sum(word in theorem.symbols.split() for word in wanted)
            exact = 9 if f".{theorem.name}".endswith(f".{query}") else 0
            by_name = 2 * overlap(wanted, name_words(theorem.name))
            return exact + by_name + (in_doc + in_statement / 2) / max(len(wanted), 1)

        theorems = self._index.named_like(wanted, max(MATCHED, 2 * count))
        theorems += (near.theorem for near, _ in self._neighbours)
        best = sorted(filter(score, theorems), key=score, reverse=True)[: 2 * count]
        scores = {theorem.name: score(theorem) for theorem, _ in self._statements(best)[:count]}
        found = self.lemmas(list(scores), detailed=True)
        return [lemma.model_copy(update={"score": scores[lemma.name]}) for lemma in found]

    def precedents(self, goal: PrintedGoal, count: int) -> list[Precedent]:
        matcher, text = self._matcher(goal), self._site.surveyed.text

        def score(pair: tuple[Neighbour, Command]) -> float:
            theorem, distance = pair[0].theorem, pair[0].distance
            by_name = 0.5 * matcher.name_likeness(theorem.name)
            return matcher.likeness(theorem) + 0.3 / distance + by_name

        found: list[Precedent] = []
        for near, command in sorted(self._neighbours, key=score, reverse=True):
            if len(found) < count and (tokens := tactic_proof(text, command)[1:]):
                start = tokens[0].start
                proof = " " * column_of(text, start) + text[start : tokens[-1].stop]
                steps = tuple(steps_of(textwrap.dedent(proof)))
                found.append(Precedent(name=near.theorem.name, proof=proof, steps=steps))
        return found

    def definitions(self) -> list[str]:
        wanted = {
            part for word in words(" ".join(self._site.hole.goals)) for part in word.split(".")
        }
        found = []
        for command in reversed(self._site.commands_above):
            names = (d.name for d in command.declarations if d.name and d.kind not in THEOREMS)
            if not wanted.isdisjoint(map(last_part, names)):
                found.append(self._site.surveyed.text[command.start : command.stop])
                wanted |= _mentions(command)
        return found[::-1]
