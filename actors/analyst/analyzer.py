"""Analyzer: describes every file, and picks those that bear on the question. It has no model."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from actors.kernel.context import KernelContext
from messages.analyst import events as e
from messages.analyst.state import State
from messages.analyst.tables import Description
from messages.base import ProofhiveError
from messages.events import Halted

FEW_FILES, MOST_FILES = 5, 12


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]{2,}", text.casefold())}


def _vocabulary(file: Description) -> set[str]:
    columns = [column for table in file.tables for column in table.columns]
    samples = [text for column in columns if column.type == "text" for text in column.samples]
    names = [table.name for table in file.tables] + [column.name for column in columns]
    return _words(" ".join([file.file, file.excerpt or "", *names, *samples]))


def _keys(file: Description) -> set[str]:
    return {column.name.casefold() for table in file.tables for column in table.columns}


def relevant(question: str, files: Sequence[Description]) -> list[Description]:
    """By the rare words that they share with the question; then those that join with these.

    Files with the same columns as a chosen one are parts of one table, and all come along.
    """
    if len(files) <= FEW_FILES:
        return list(files)
    shared = [_words(question) & _vocabulary(file) for file in files]
    spread = Counter(word for words in shared for word in words)
    scores = [sum(math.log(1 + len(files) / spread[word]) for word in words) for words in shared]
    ranked = sorted(range(len(files)), key=lambda at: -scores[at])
    chosen = [at for at in ranked[:MOST_FILES] if scores[at] >= max(scores) / 4]
    keys = [_keys(files[at]) for at in chosen]
    joining = [at for at in ranked if at not in chosen and any(_keys(files[at]) & k for k in keys)]
    chosen = (chosen + joining)[:MOST_FILES]
    return [f for at, f in enumerate(files) if at in chosen or (_keys(f) and _keys(f) in keys)]


def _describe_all(task: e.Opened) -> tuple[list[Description], dict[str, str]]:
    from actors.tables.describe import describe

    files, unreadable = [], {}
    for each in task.inputs:
        try:
            if not each.name.endswith(("-wal", "-shm")):
                files.append(describe(Path(each.path), each.name, task.spelling))
        except ProofhiveError as error:
            unreadable[each.name] = str(error)
    return files, unreadable


async def analyze(context: KernelContext[State]) -> str:
    task, began = context.state.task, time.monotonic()
    files, unreadable = await asyncio.to_thread(_describe_all, task)
    context.worked_s += time.monotonic() - began
    # A folder may hold anything, but a file that the user named is needed.
    named = [why for name, why in unreadable.items() if "/" not in name]
    if named or not files:
        context.record(Halted(cause="input", message=" ".join(named or [*unreadable.values()][:3])))
        return "a file cannot be read"
    asked = " ".join([*(each.question for each in task.earlier), task.question])
    chosen = relevant(asked, files)
    others = [f"{f.file} seems not to bear on the question." for f in files if f not in chosen]
    context.record(e.Described(files=tuple(chosen), left_out=(*unreadable.values(), *others)))
    return f"described {', '.join(file.file for file in chosen)}"
