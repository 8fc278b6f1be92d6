"""Many trials in one hole, and what Lean's messages say about each. Pure.

The hole's goal is copied once per trial, and each copy is worked on in a `·` block, after which
Lean carries on. Every block ends in `fail`, which prints the goals that are left. So a trial has
succeeded only if its own mark comes back.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from lean_pool.backend.goals import Goal, Traced
from lean_pool.portable.draft import PLAIN, Draft, Span, bracketed, copies, with_options
from lean_pool.portable.goals import PrintedGoal, parse_goals
from lean_pool.portable.runner import Answer, Diagnostic
from messages.lean import Tag
from messages.tactics import indent

REACHED, SUCCEEDED, FAILED = "proofhive: reached", "proofhive: succeeded", "proofhive: failed"
OUT_OF_HEARTBEATS = re.compile(r"\(deterministic\) timeout|maximum number of heartbeats")
TAGS: dict[Tag, re.Pattern[str]] = {
    "timeout": re.compile(rf"{OUT_OF_HEARTBEATS.pattern}|^maximum recursion depth"),
    "unknown_identifier": re.compile(r"(?i)^unknown (identifier|constant)"),
    "unsolved_goals": re.compile(r"^unsolved goals"),
}
SUGGESTION = re.compile(r"Try (?:this|these):\s*(?:\[apply\]|•)? *(.*(?:\n {4,}(?!--|\[).*)*)")


@dataclass(frozen=True, eq=False)
class Entry:
    """A trial. With `options`, the goals that it leaves are printed under those."""

    goal: Goal
    tactic: str
    heartbeats: int | None
    options: Sequence[str] = ()
    worded: bool = False
    """Its error is wanted, which can take longer to print than the trial takes to run."""


@dataclass(frozen=True)
class Reading:
    """What became of an entry. With no `tag`, it succeeded."""

    tag: Tag | None = None
    message: str = ""
    offset: int = 0
    """Of its error, in its own text."""
    goals: Sequence[PrintedGoal] = ()
    suggestions: Sequence[tuple[int, str]] = ()
    """Each "Try this", with the offset in its own text of the tactic that gave it."""


def root_of(goal: Goal) -> int:
    return goal.origin if isinstance(goal.origin, int) else root_of(goal.origin[0])


def path_to(goal: Goal) -> list[str]:
    """The tactics that make it the first goal."""
    if isinstance(goal.origin, int):
        return []
    assert not isinstance(goal.origin, Traced), "only the native back end has the goals of a trace"
    parent, tactic, number = goal.origin
    rotation = [f"rotate_left {number}"] if number else []
    return [*path_to(parent), indent(bracketed(tactic), "focus "), *rotation]


@dataclass
class Block:
    """Where the pieces of a batch are in its text."""

    whole: Span = (0, 0)
    spans: dict[Entry, Span] = field(default_factory=dict)
    margins: dict[Entry, tuple[int, int]] = field(default_factory=dict)
    """The offset of each tactic's first character, and how far its other lines are moved right."""

    def own_offset(self, entry: Entry, offset: int) -> int:
        start, margin = self.margins[entry]
        own = 0
        for line in entry.tactic.split("\n"):
            if offset <= start + len(line):
                return own + max(offset - start, 0)
            own, start = own + len(line) + 1, start + len(line) + 1 + (margin if line else 0)
        return len(entry.tactic)


def _add_entry(draft: Draft, block: Block, entry: Entry, margin: int) -> None:
    start = draft.line("· skip" if entry.worded else "· first", margin)[0]
    opening = "  " if entry.worded else "  | "
    tactic = draft.line(indent(bracketed(entry.tactic), opening), margin)[0]
    if not entry.worded:
        draft.line(f'  | fail "{FAILED}"', margin)
    draft.line("  " + with_options(entry.options, f'fail "{SUCCEEDED}"'), margin)
    inset = margin + len(opening) + 1
    block.spans[entry], block.margins[entry] = (start, draft.length), (tactic + 1 + inset, inset)


def write_block(draft: Draft, entries: Sequence[Entry], *, is_term: bool, margin: int) -> Block:
    """In place of a hole. Entries on the same goal share the steps that lead to it."""
    groups = [(goal, list(same)) for goal, same in groupby(entries, lambda entry: entry.goal)]
    block, start = Block(), draft.add("(by" if is_term else "(")[0]
    draft.line(copies(len(groups) + 2), margin)
    draft.line("· " + with_options(PLAIN, f'fail "{REACHED}"'), margin)
    for goal, same in groups:
        draft.line("· skip", margin)
        for step in (*path_to(goal), copies(len(same))):
            draft.line(step, margin + 2)
        for entry in same:
            _add_entry(draft, block, entry, margin + 2)
        draft.line("all_goals sorry", margin + 2)
    block.whole = start, draft.line("sorry)", margin)[1]
    return block


def for_root(answer: Answer, block: Block, root: int) -> tuple[PrintedGoal, Answer] | None:
    """A hole can stand for several goals, and the block then runs once for each of them."""
    runs: dict[PrintedGoal, list[Diagnostic]] = {}
    current: list[Diagnostic] = []
    for message in answer.within(block.whole):
        if message.is_error and message.text.startswith(REACHED):
            current = []
            for goal in parse_goals(message.text.removeprefix(REACHED))[:1]:
                runs.setdefault(goal, current)
        current.append(message)
    if root >= len(runs):
        return None
    goal, messages = list(runs.items())[root]
    return goal, Answer(messages, answer.complete)


def syntax_error(answer: Answer, block: Block) -> tuple[Entry, Reading] | None:
    """For a block that did not run: Lean then reports little but the error of its parser."""
    errors = [e for e in answer.within(block.whole) if e.is_error and "unsolved" not in e.text]
    for error in sorted(errors, key=lambda error: error.offset)[:1]:
        for entry, span in reversed(block.spans.items()):
            if span[0] <= error.offset:
                return entry, Reading("syntax", error.text, block.own_offset(entry, error.offset))
    return None


def read_entry(answer: Answer, block: Block, entry: Entry) -> Reading | None:
    """None if Lean did not get to it."""
    messages = answer.within(block.spans[entry])
    marks = [each for each in messages if each.is_error and each.text.startswith(SUCCEEDED)]
    for error in (each for each in messages if each.is_error and each not in marks):
        tag: Tag = next((tag for tag, form in TAGS.items() if form.search(error.text)), "error")
        text = "" if error.text.startswith(FAILED) else error.text
        return Reading(tag, text, block.own_offset(entry, error.offset))
    if not marks:
        return None
    return Reading(
        goals=parse_goals(marks[0].text.removeprefix(SUCCEEDED)),
        suggestions=[
            (block.own_offset(entry, each.offset), " ".join(found[1].split()))
            for each in messages
            if (found := SUGGESTION.match(each.text))
        ],
    )


def with_suggestion(tactic: str, reading: Reading) -> str | None:
    """The tactic with what its first `?` tactic found in that one's place."""
    for offset, found in reading.suggestions:
        if word := re.compile(r"(\w+)\?(?!\w)").match(tactic, offset):
            takes_arguments = word[1].startswith(("simp", "dsimp", "grind", "aesop", "norm_num"))
            each = list(dict.fromkeys(text for at, text in reading.suggestions if at == offset))
            found = f"(first | {' | '.join(each)})" if word[1] == "exact" and each[1:] else found
            return tactic[:offset] + (word[1] if takes_arguments else found) + tactic[word.end() :]
    return None
