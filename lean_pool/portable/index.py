"""The theorems of a file's imports, read from their sources into one SQLite file per toolchain.

A module is read once, and again only when its source changes. Checkers share the file.
"""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from lean_pool.project.modules import Module, closure, source_folders
from lean_pool.text.commands import THEOREMS, Command, Declaration, commands
from lean_pool.text.header import imports_of
from lean_pool.text.lexer import Token, last_part
from messages.lean import Source

# The last part of the name of the constant that each notation stands for.
NOTATIONS = {
    "+": "hAdd", "-": "hSub", "*": "hMul", "/": "hDiv", "%": "hMod", "^": "hPow", "++": "hAppend",
    "::": "cons", "<": "lt", ">": "lt", "≤": "le", "≥": "le", "∈": "mem", "∉": "mem", "∣": "dvd",
    "==": "beq", "!=": "bne", "&&": "and", "||": "or", "∧": "and", "∨": "or", "¬": "not", "≠": "ne",
    "∃": "exists", "∘": "comp", "~": "perm", "⊆": "subset", "∪": "union", "∩": "inter", "∑": "sum",
    "∏": "prod", "×": "prod", "if": "ite", "ℕ": "nat", "ℤ": "int", "ℚ": "rat", "ℝ": "real",
    "ℂ": "complex", "√": "sqrt", "⁻": "inv", "•": "hSMul",
}  # fmt: skip
TOO_COMMON = frozenset({
    "eq", "iff", "fun", "type", "sort", "prop", "by", "then", "else", "with", "membership", "ofnat",
})  # fmt: skip
MACHINERY = ("Lean.", "Std.Tactic.", "Int.Linear.", "Nat.Linear.", "Mathlib.Tactic.", "Aesop.")
MOST_MATCHED = 20_000
SCHEMA = """
CREATE TABLE IF NOT EXISTS modules (id INTEGER PRIMARY KEY, path UNIQUE, stamp, definitions);
CREATE VIRTUAL TABLE IF NOT EXISTS theorems USING fts5(
    name UNINDEXED, symbols, is_simp UNINDEXED, doc, words, tokenize = "ascii tokenchars '_?!'"
);
CREATE VIRTUAL TABLE IF NOT EXISTS counts USING fts5vocab(theorems, col);
CREATE TEMP TABLE imported (id INTEGER PRIMARY KEY);
"""
# A theorem's row number holds its module's.
ROWS_PER_MODULE = 2**20


@dataclass(frozen=True)
class Theorem:
    name: str
    symbols: str
    is_simp: bool
    doc: str


def name_words(name: str) -> list[str]:
    """`List.getElem?_map` has `list`, `getelem?` and `map`."""
    return [word for word in name.lower().replace(".", "_").split("_") if word]


def symbols_of(constants: Iterable[str]) -> list[str]:
    """As the index spells them: source text does not say which namespace a name is in."""
    parts = (part.lower() for name in constants for part in name.split("."))
    swapped = ({"gt": "lt", "ge": "le", "dite": "ite"}.get(part, part) for part in parts)
    return [part for part in dict.fromkeys(swapped) if part not in TOO_COMMON]


def _names_in(statement: Sequence[Token]) -> Iterator[str]:
    variables, pending = set(), list[str]()
    for token in statement:
        if token.text == ":":
            variables.update(pending)
        pending = [*pending, token.text] if token.kind == "word" else []
    for before, token in zip([*statement[:1], *statement], statement, strict=False):
        if token.text in NOTATIONS:
            yield NOTATIONS[token.text]
        elif token.text == "]" and before.text == "[":
            yield "nil"
        elif token.text == "[" and before.stop == token.start and before.text not in "([#":
            yield "getElem"
        elif token.kind == "word":
            yield from (p for p in token.text.split(".") if len(p) > 2 and p not in variables)


def theorem_of(declaration: Declaration) -> Theorem | None:
    name, modifiers = declaration.name, declaration.modifiers
    if declaration.kind not in (*THEOREMS, "axiom") or not name or "deprecated" in modifiers:
        return None
    space = name.rpartition(".")[0]
    symbols = symbols_of([*filter(None, [space]), *_names_in(declaration.statement)])
    first = declaration.tokens[0]
    doc = first.text[3:-2].strip() if first.kind == "doc" else ""
    return Theorem(name, " ".join(symbols), "simp" in modifiers, doc)


def defined_by(found: Iterable[Command]) -> list[str]:
    declarations = (each for command in found for each in command.declarations)
    return [each.name for each in declarations if each.name and each.kind not in THEOREMS]


def _quoted(terms: Iterable[str]) -> str:
    return " OR ".join('"{}"'.format(term.replace('"', '""')) for term in terms)


class Index:
    """For one set of imports."""

    def __init__(self, source: Source) -> None:
        path = Path(source.workspace.cache, "index.sqlite")
        self._db = sqlite3.connect(path, timeout=3600, check_same_thread=False)
        self._db.executescript(SCHEMA)
        self._counts: dict[str, int] = {}
        self._definitions: dict[str, list[str]] = {}
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            folders = source_folders(source.workspace)
            for name, module in closure(imports_of(source.text), folders).items():
                number, definitions = self._stored(module)
                self._db.execute("INSERT OR IGNORE INTO imported VALUES (?)", (number,))
                self._definitions.setdefault(name.partition(".")[0], []).append(definitions)
        self._size = self._db.execute("SELECT count(*) FROM theorems_docsize").fetchone()[0]

    def _stored(self, module: Module) -> tuple[int, str]:
        path, stamp = str(module.source), str(module.stamp)
        query = "SELECT id, stamp, definitions FROM modules WHERE path = ?"
        known = self._db.execute(query, (path,)).fetchone()
        if known and known[1] == stamp:
            return known[0], known[2]
        found = commands(module.source.read_text(encoding="utf-8", errors="replace"))
        definitions = " ".join(defined_by(found))
        row = (known[0] if known else None, path, stamp, definitions)
        number = self._db.execute("REPLACE INTO modules VALUES (?, ?, ?, ?)", row).lastrowid or 0
        first = number * ROWS_PER_MODULE
        rows = (first, first + ROWS_PER_MODULE - 1)
        self._db.execute("DELETE FROM theorems WHERE rowid BETWEEN ? AND ?", rows)
        public = (d for each in found for d in each.declarations if "private" not in d.modifiers)
        kept = [t for t in map(theorem_of, public) if t and not t.name.startswith(MACHINERY)]
        self._db.executemany(
            "INSERT INTO theorems (rowid, name, symbols, is_simp, doc, words) VALUES (?,?,?,?,?,?)",
            [(first + n, *astuple(t), " ".join(name_words(t.name))) for n, t in enumerate(kept)],
        )
        return number, definitions

    def definitions(self, root: str) -> set[str]:
        """Those of the imported modules whose names start with `root`."""
        return {name for listed in self._definitions.get(root, ()) for name in listed.split()}

    def count(self, name: str) -> int:
        """The number of theorems that mention a symbol with the same last part."""
        if name not in self._counts:
            query = "SELECT doc FROM counts WHERE term = ? AND col = 'symbols'"
            rows = self._db.execute(query, (last_part(name).lower(),))
            self._counts[name] = sum(row[0] for row in rows)
        return self._counts[name]

    def weight(self, name: str) -> float:
        """Rare symbols say more about a goal than common ones."""
        return math.log((self._size + 2000) / (self.count(name) + 8))

    def _matching(self, query: str, count: int) -> list[Theorem]:
        rows = self._db.execute(
            "SELECT name, symbols, is_simp, doc FROM theorems WHERE theorems MATCH ? "
            f"AND rowid / {ROWS_PER_MODULE} IN imported ORDER BY rank LIMIT ?",
            (query, count),
        )
        return [Theorem(name, symbols, bool(simp), doc) for name, symbols, simp, doc in rows]

    def mentioning(self, symbols: Sequence[str], count: int) -> list[Theorem]:
        """Those with most of these symbols. The commonest are left out, to bound the work."""
        kept: list[str] = []
        matched = 0.0
        for symbol in sorted(symbols, key=self.weight, reverse=True):
            matched += self._size * math.exp(-self.weight(symbol))
            if matched < MOST_MATCHED or not kept:
                kept.append(symbol)
        return self._matching(f"symbols: ({_quoted(kept)})", count) if kept else []

    def named_like(self, words: Sequence[str], count: int) -> list[Theorem]:
        """By the words of their names, their symbols and their docstrings."""
        return self._matching(_quoted(words), count) if words else []

    def close(self) -> None:
        self._db.close()
