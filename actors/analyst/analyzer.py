"""Analyzer: describes every file, and ranks them if there are many. It has no model."""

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
from messages.kernel import without_journals

MOST_DESCRIBED = 100
"""The model is shown this many in full, and the names of the rest."""


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]{2,}", text.casefold())}


def _vocabulary(file: Description) -> set[str]:
    columns = [column for table in file.tables for column in table.columns]
    samples = [text for column in columns if column.type == "text" for text in column.samples]
    names = [table.name for table in file.tables] + [column.name for column in columns]
    return _words(" ".join([file.file, file.excerpt or "", *names, *samples]))


def ranked(question: str, files: Sequence[Description]) -> list[Description]:
    """Documents first, as they may define the question's terms. Then by the rare words shared."""
    if len(files) <= MOST_DESCRIBED:
        return list(files)
    shared = [_words(question) & _vocabulary(file) for file in files]
    spread = Counter(word for words in shared for word in words)
    scores = [sum(math.log(1 + len(files) / spread[word]) for word in words) for words in shared]
    are_few = sum(bool(file.documents) for file in files) < MOST_DESCRIBED // 2
    order = sorted(
        range(len(files)), key=lambda at: (not (are_few and files[at].documents), -scores[at])
    )
    return [files[at] for at in order]


def _describe_all(task: e.Opened) -> tuple[list[Description], dict[str, str]]:
    from actors.analyst.inputs import describe

    files, unreadable = [], {}
    for each in without_journals(task.inputs):
        try:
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
    context.record(e.Described(files=ranked(task.asked, files), left_out=unreadable.values()))
    return f"described {', '.join(file.file for file in files)}"
