"""Where meanings cannot be compared: is a file its original, with only proofs changed? Pure."""

from collections.abc import Sequence

from lean_pool.text.commands import THEOREMS, Command
from lean_pool.text.lexer import Token, group_end, last_part

CANNOT = "this Lean's gate cannot check what that does to the statements"


def _is_claim(command: Command) -> bool:
    return command.keyword in (*THEOREMS, "example") and len(command.declarations) == 1


def _claim(command: Command) -> tuple[str | None, list[str]]:
    """Brackets are left out: Lean's own print of the statement is compared too."""
    (declaration,) = command.declarations
    return declaration.name, [t.text for t in declaration.statement if t.text not in ("(", ")")]


def _fills(old: Sequence[Token], new: Sequence[Token]) -> bool:
    """Whether the tokens are the same, but inside brackets that held nothing but `by sorry`."""
    ours = theirs = 0
    while ours < len(old) and theirs < len(new) and old[ours].text == new[theirs].text:
        end = group_end(old, ours)
        is_hole = [token.text for token in old[ours:end]] == ["(", "by", "sorry", ")"]
        if is_hole and [token.text for token in new[theirs + 1 : theirs + 2]] == ["by"]:
            ours, theirs = end, group_end(new, theirs)
        else:
            ours, theirs = ours + 1, theirs + 1
    return (ours, theirs) == (len(old), len(new))


def _stands_for(old: Command, new: Command) -> bool:
    if _is_claim(old) and _is_claim(new):
        return _claim(old) == _claim(new)
    return _fills(old.tokens, new.tokens)


def _is_harmless(added: Command, used: set[str]) -> bool:
    """A new theorem or plain definition changes nothing, unless the original uses its name."""
    if added.keyword.startswith("/-!") or added.keyword in ("example", "#check", "#print"):
        return True
    if added.keyword not in (*THEOREMS, "def") or added.start != added.body:
        return False
    (declaration,) = added.declarations
    attributes = set(declaration.modifiers) - {"private", "public", "noncomputable", "simp"}
    is_plain = added.keyword in THEOREMS or not attributes
    return is_plain and last_part(declaration.name or "") not in used


def difference(old: Sequence[Command], new: Sequence[Command]) -> str | None:
    used = {part for command in old for t in command.tokens for part in t.text.split(".")}
    waiting = list(old)
    for command in new:
        if waiting and _stands_for(waiting[0], command):
            del waiting[0]
        elif not _is_harmless(command, used):
            words = " ".join(command.spelling[:6])
            return f"it adds or changes `{words} …`, and {CANNOT}"
    if waiting:
        return f"`{' '.join(waiting[0].spelling[:6])} …` is missing or changed"
    return None
