"""Finds new text that could run code, and so tamper with all that is checked after it. Pure."""

import os
import re
from collections.abc import Iterator, Sequence

from lean_pool.project.folders import LAKEFILES
from lean_pool.text import guard

BUILD_CODE = re.compile(
    r"\b(IO|unsafe|import|(\w+_)?(target|facet|script)|extern_lib|post_update|run_\w+|macro|elab"
    r"|\w*Args|plugins|dynlibs|debug|bootstrap|buildDir|leanLibDir|packagesDir)\b|#eval"
)
POLICY = re.compile(r"(?i)allow|\bban\b|_ban\b")
SETTINGS = ("proofhive.toml", ".env")
# This `export` makes aliases. The one that makes code is an attribute, and is caught as such.
ALIASES = re.compile(r"(?m)^(\s*)export(?=\s+\S+\s*\()")


def new_code(earlier: Sequence[str], text: str) -> Iterator[tuple[int, str]]:
    """Each line of a Lean file at which there is some, beyond what the earlier texts have."""
    for start, part in guard.new_parts(earlier, text):
        reason = guard.objection(ALIASES.sub(r"\1", part), allow_native=True)
        if not reason and "aesop" in text and guard.names_tactic_monad(part):
            reason = "it defines a program, which Aesop could run"
        if reason:
            word = re.search("`(.+?)`", reason)
            yield (
                text.count("\n", 0, max(text.find(word[1], start) if word else 0, start)) + 1,
                reason,
            )


def new_settings(path: str, old: str, new: str) -> Iterator[tuple[int, str]]:
    """Each line of a lakefile or a settings file that could change how a branch is checked."""
    name, was, now = os.path.basename(path), old.split("\n"), new.split("\n")  # noqa: PTH119
    added = [(number, line) for number, line in enumerate(now, 1) if line not in was]
    if name in LAKEFILES:
        for number, line in added:
            if line.strip() != "import Lake" and (word := BUILD_CODE.search(line)):
                yield number, f"`{word[0]}` could run code in the build, or change what Lean checks"
    elif name in SETTINGS:
        for number, line in (*added, *((1, line) for line in was if line not in now)):
            if POLICY.search(line.partition("=")[0]):
                yield number, "it changes what a proof may use, and this review has followed that"
