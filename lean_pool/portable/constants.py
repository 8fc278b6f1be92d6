"""What `#print` and `#check` say about a constant. Pure."""

import re
from dataclasses import dataclass
from typing import Literal

from lean_pool.portable.goals import Term, parse_term

PRINTED = re.compile(
    r"(?P<before>(?:@\[.*?\]\s*|(?:private|protected|public|noncomputable|unsafe|meta)\s+)*)"
    r"(?P<kind>class inductive|\w+)\s+(?P<name>\S+?)(?:\.\{[^}]*\})?\s(?P<rest>.*)",
    re.DOTALL,
)
CONSTRUCTORS = re.compile(r"constructors?:\s*\n(.*?)(?:\n(?:fields|field notation).*)?$", re.DOTALL)
RECURSION = re.compile(r"\.brecOn\b|\.rec\b|WellFounded\.(Nat\.)?fix|\._unary\b|\._mutual\b")


@dataclass(frozen=True)
class Constant:
    kind: Literal["type", "class", "definition", "other"]
    is_predicate: bool = False
    """Its values, or its applications, are propositions."""
    constructors: tuple[tuple[str, tuple[Term, ...]], ...] = ()
    """Each one's name, and the types of its fields."""
    parameters: tuple[str, ...] = ()
    is_recursive: bool = False
    uses: tuple[str, ...] = ()
    """The names in its value, or in its constructors' types."""
    is_type_name: bool = False
    """It is a definition that stands for a type."""
    is_reducible: bool = False
    is_unfinished: bool = False
    """Its whole body is `sorry`."""
    result: str = ""
    """`Nat`, `Int` or `Bool`, if it gives one of those."""


def _signature(text: str) -> Term:
    """From `: T`, or from `(x : A) : T`."""
    text = text.strip()
    if text.startswith(":"):
        return parse_term(text[1:])
    binders, _, result = text.rpartition(" :")
    return parse_term(f"∀ {binders}, {result}")


def _type(kind: str, name: str, rest: str) -> Constant:
    signature, _, below = rest.partition("\nnumber of parameters: ")
    count = int(below.split()[0]) if below else 0
    listed = CONSTRUCTORS.search(below)
    entries = re.split(r"\n(?=\S)", listed[1].strip()) if listed else []
    named = (re.match(r"(?:private )?(\S+?)(?:\.\{[^}]*\})?(\s.*)", e, re.DOTALL) for e in entries)
    binders = {found[1]: _signature(found[2]).binders() for found in named if found}
    constructors = tuple((c, tuple(t for _, t in each[count:])) for c, each in binders.items())
    uses = tuple(dict.fromkeys(n for _, fields in constructors for t in fields for n in t.heads()))
    return Constant(
        kind="class" if kind.startswith("class") else "type",
        is_predicate=_signature(signature).conclusion.head == "Prop",
        constructors=constructors,
        parameters=tuple(name for name, _ in next(iter(binders.values()), [])[:count]),
        is_recursive=name in uses,
        uses=uses,
    )


def read_print(text: str) -> Constant:
    if not (found := PRINTED.match(text)):
        return Constant("other")
    kind, name, rest = found["kind"], found["name"], found["rest"]
    if kind in ("inductive", "structure", "class", "class inductive"):
        return _type(kind, name, rest)
    signature, _, value = rest.partition(" :=\n")
    result = _signature(signature).conclusion.head
    is_projection = re.search(r"=>\s+self\.\d+$", value.strip())
    unfolds = kind == "def" and not is_projection and result not in ("Type", "Sort")
    return Constant(
        kind="definition" if unfolds and not re.search(r"\binst[A-Z]", name) else "other",
        is_predicate=result == "Prop",
        is_type_name=result in ("Type", "Sort"),
        is_reducible=bool(re.search(r"[\[ ]reducible\b", found["before"])),
        is_unfinished=bool(re.fullmatch(r"(fun [^>]*=>\s+)?sorry\w*( [^=]*)?", value.strip())),
        is_recursive=bool(RECURSION.search(value)),
        uses=tuple(parse_term(value).heads()),
        result=result if result in ("Nat", "Int", "Bool") else "",
    )


def checked_type(text: str) -> str:
    """From what `#check @name` prints."""
    return " ".join(text.partition(" :")[2].split())
