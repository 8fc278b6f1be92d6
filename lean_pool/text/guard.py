"""Turns down text that would run code, set an option that matters, or trust the compiler.

The native back end does this on parsed syntax (`worker/Hive/Guard.lean`), with the same word lists.
Without Lean's parser, this errs towards refusing: words in strings count, and so do those in
any comment that a notation could make into code.
"""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lean_pool.text.commands import Command, commands
from lean_pool.text.header import header_end
from lean_pool.text.lexer import WORD, comment_end, group_end, tokens

BEFORE, AFTER = r"(?<![A-Za-z_])(?<![A-Za-z_]\.)", r"(?![A-Za-z0-9_'!?])"
UNSAFE_FUNCTIONS = ("unsafeIO", "unsafeEIO", "unsafeBaseIO", "unsafeCast")
ADMITS = re.compile(
    rf"{BEFORE}(sorry|admit|plausible|slim_check){AFTER}|(^|[\n;·(]|by)\s*stop\s+\w"
)
AESOP_RULES = re.compile(r"(?:\(\s*add|aesop(?=\s+(?:safe|norm|unsafe|\d)))\s[^)\]]*")
# Aesop has a phase called `unsafe`, which stands beside a percentage.
AESOP_PHASE = re.compile(
    r"((?:\(\s*add|@\[\s*aesop)\s+(?:\d+%\s+)?)unsafe\b(?=\s+(?:\d+%|\w|\[)|\])"
)
COMMENT_OR_QUOTE = re.compile(r"""["«]|(?<![^\s(])(--|/-)""")


@functools.cache
def _rules() -> dict[str, tuple[str, ...]]:
    path = Path(__file__).parent.with_name("worker") / "guard.json"
    return {key: tuple(words) for key, words in json.loads(path.read_text("utf-8")).items()}


def code_of(text: str) -> str:
    """Without the comments that are surely comments, and with no «quoting» of names."""
    pieces, at = [], 0
    while (found := COMMENT_OR_QUOTE.search(text, at)) and found[1]:
        pieces.append(text[at : found.start()])
        if found[1] == "--":
            at = (text + "\n").index("\n", found.start())
        else:
            at = comment_end(text, found.start()) or len(text)
    code = " ".join([*pieces, text[at:]])
    return re.sub(r"0[xX][0-9a-fA-F]+", "0 ", code).replace("«", "").replace("»", "")


@functools.cache
def _pattern(listed: tuple[str, ...]) -> re.Pattern[str]:
    """A word such as `run_tac` counts wherever it stands, and `meta` only on its own."""
    forms = (re.escape(w) if re.search("[_A-Z#]", w) else BEFORE + re.escape(w) for w in listed)
    return re.compile(f"(?:{'|'.join(forms)}){AFTER}")


def _allows_option(option: str) -> bool:
    def covers(names: tuple[str, ...]) -> bool:
        return any(f"{option}.".startswith(f"{name}.") for name in names)

    return covers(_rules()["safeOptions"]) and not covers(_rules()["unsafeOptions"])


def _attributes(code: str) -> list[str]:
    names = []
    for opening in re.finditer(r"@\[|\battribute\s*\[", code):
        found = list(tokens(code[opening.end() - 1 :]))
        index, end, starts = 1, group_end(found, 0) - 1, True
        while index < end:
            text = found[index].text
            if starts and text not in ("local", "scoped", "-"):
                names.append(text)
                starts = False
            starts = starts or text == ","
            index = group_end(found, index)
    return names


def objection(text: str, *, allow_native: bool) -> str | None:
    code = code_of(text)
    by_flag = re.search(r"\+\s*native|native\s*:=", code)
    if not allow_native and (by_flag or _pattern(_rules()["trustsCompiler"]).search(code)):
        return "it trusts the compiler, which --allow-native permits"
    if "sorryAx" in code:
        return "it uses `sorryAx`"
    if any(re.search(r"\btactic\b", rules) for rules in AESOP_RULES.findall(code)):
        return "Aesop's `tactic` builder could run code"
    code = AESOP_PHASE.sub(r"\1", code)
    if word := _pattern(_rules()["runsCode"] + UNSAFE_FUNCTIONS).search(code):
        return f"`{word[0]}` could run code"
    for found in re.finditer(rf"set_option\s*({WORD})?", code):
        if not _allows_option(found[1] or ""):
            return f"it sets the option `{found[1] or ''}`"
    for name in _attributes(code):
        if name not in _rules()["plainAttributes"]:
            return f"the attribute `{name}` could run code"
    return None


def names_tactic_monad(text: str) -> bool:
    """Aesop runs a rule that is a program, whether or not its `tactic` builder is named."""
    return bool(re.search(r"TacticM|RuleTac|TacGen|MetaM|TermElabM|evalTactic", code_of(text)))


def admits(proof: str) -> bool:
    """Whether it has a word that gives up on a goal."""
    return bool(ADMITS.search(code_of(proof)))


def _opening(text: str, command: Command) -> str:
    """The options, attributes and modifiers before its first declaration."""
    stop = next((d.tokens[d.keyword].start for d in command.declarations), command.start)
    return text[command.start : stop]


def _names(command: Command) -> tuple[str | None, ...]:
    return tuple(declaration.name for declaration in command.declarations)


def new_parts(earlier: Iterable[str], text: str) -> Iterator[tuple[int, str]]:
    """What a text has beyond these, which are the user's own, by the offset of each command."""
    old = [(each, command) for each in earlier for command in commands(each)]
    known = {" ".join(each[command.start : command.stop].split()) for each, command in old}
    openings = {(_opening(each, command), _names(command)) for each, command in old}
    found = commands(text)
    starts = [header_end(text), *(command.start for command in found[1:]), len(text)]
    for command, start, stop in zip(found, starts, starts[1:], strict=False):
        trusted = text[command.start : command.stop]
        if " ".join(trusted.split()) not in known:
            opening = _opening(text, command)
            trusted = opening if (opening, _names(command)) in openings else ""
        yield command.start, text[start : command.start] + text[command.start + len(trusted) : stop]
