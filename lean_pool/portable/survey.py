"""Finds a file's holes by their words, and their goals by having Lean print them."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from lean_pool.portable.draft import Draft, Span, copies
from lean_pool.portable.goals import parse_goals
from lean_pool.portable.runner import Answer, LeanRunner
from lean_pool.text.commands import (
    SYNTAX_ERROR,
    Command,
    column_of,
    command_index,
    command_with,
    commands,
    up_to_exit,
    without_proofs,
)
from lean_pool.text.header import header_end
from lean_pool.text.lexer import Token
from lean_pool.text.lines import Lines
from messages.lean import Hole, Problem
from messages.pool import SORRY_WARNING, LeanError, Survey

OPEN_SECONDS = 1800
BEFORE_TACTIC = frozenset({
    "by", "·", ".", ";", "<;>", "all_goals", "any_goals", "decreasing_by", "try", "focus", "repeat",
})  # fmt: skip
BEFORE_TERM = frozenset({":=", "exact", "refine", "apply", "from", "⟨", ",", "'", "using", "↦"})
BEFORE_BARE_TERM = frozenset({":=", "exact", "from", "⟨", ",", "(", "=>"})
OPENS_BLOCK = ("by", "·", ".", "=>", "decreasing_by", "all_goals", "(")

Kind = Literal["term", "tactic", "other"]


@dataclass
class _Site:
    command: Command
    index: int
    kind: Kind
    untried: list[Kind]
    """What it is taken for if Lean does not accept it as `kind`."""

    @property
    def token(self) -> Token:
        return self.command.tokens[self.index]

    @property
    def before(self) -> str:
        return self.command.tokens[self.index - 1].text


@dataclass(frozen=True)
class _Probe:
    word: Token
    whole: Span
    all_goals: Span
    own_goal: Span
    is_data: Span


@dataclass(frozen=True)
class Surveyed:
    text: str
    """As Lean reads it."""
    commands: Sequence[Command]
    survey: Survey
    offsets: Sequence[int]
    """Of each hole."""
    broken: frozenset[int]
    """The commands that have an error, by their indices."""


def _guess(text: str, command: Command, index: int) -> _Site:
    """A wrong guess is a syntax error, and is then corrected."""
    token, before = command.tokens[index], command.tokens[index - 1]
    if token.text != "sorry":
        return _Site(command, index, "tactic" if token.text == "admit" else "other", ["other"])
    in_block = any(t.text in ("by", "decreasing_by") for t in command.tokens[:index])
    line = text[token.start - column_of(text, token.start) : token.start]
    starts_step = not line.strip() or (before.text in ("=>", "|") and "fun " not in line)
    if before.text in BEFORE_TACTIC or (
        before.text not in BEFORE_TERM and in_block and starts_step
    ):
        return _Site(command, index, "tactic", ["term", "other"])
    return _Site(command, index, "term", ["tactic", "other"])


def _probed(text: str, sites: Sequence[_Site]) -> tuple[str, dict[int, _Probe]]:
    """The text with each hole printing its goals, and the probes by their holes' offsets."""
    draft, probes, done = Draft(), {}, 0
    for site in sites:
        if site.kind != "other":
            draft.add(text[done : site.token.start])
            start = draft.add("(by " if site.kind == "term" else "(")[0]
            all_goals, own_goal = draft.add("trace_state; "), draft.add("focus (trace_state; ")
            draft.add(f"(first | {copies(1)} | ")
            is_data = draft.add('trace "data"); ')
            whole = start, draft.add("sorry))")[1]
            probes[site.token.start] = _Probe(site.token, whole, all_goals, own_goal, is_data)
            done = site.token.stop
    draft.add(text[done:])
    return str(draft), probes


def _in_original(offset: int, probes: dict[int, _Probe]) -> int:
    for probe in reversed(probes.values()):
        if offset >= probe.whole[1]:
            return probe.word.stop + offset - probe.whole[1]
        if offset >= probe.whole[0]:
            return probe.word.start
    return offset


def _correct(sites: Sequence[_Site], probes: dict[int, _Probe], answer: Answer) -> bool:
    """Change each guess that gave a syntax error at its probe. Returns whether there was one."""
    changed = False
    for site in sites:
        if not (probe := probes.get(site.token.start)) or answer.printed(probe.all_goals):
            continue
        near = answer.within((probe.whole[0] - 1, probe.whole[1]))
        if any(each.is_error and re.search(r"\b(un)?expected\b", each.text) for each in near):
            site.kind, changed = site.untried.pop(0), True
    return changed


def _states_true(site: _Site) -> bool:
    declaration = site.command.declaration_at(site.token.start)
    words = [t.text for t in declaration.statement if t.text not in "()"] if declaration else []
    return len(words) > 1 and words[-1] == "True" and words[-2] in (":", ",", "→", "->")


def _placed(text: str, lines: Lines, site: _Site) -> Hole:
    token, command = site.token, site.command
    declaration = command.declaration_at(token.start)
    (line, column), after = lines.position(token.start), command.tokens[site.index + 1 :][:1]
    starts_line = not text[token.start - column : token.start].strip()
    opens_block = site.before in OPENS_BLOCK
    is_last = not after or (
        lines.position(after[0].start)[0] > line and column_of(text, after[0].start) != column
    )
    if site.kind == "term":
        bare = site.before in BEFORE_BARE_TERM
    else:
        bare = opens_block or site.before == ";" or (starts_line and site.before != "<;>")
    return Hole(
        line=line,
        column=column,
        word=token.text,
        kind=site.kind,
        bare=bare,
        alone=site.kind == "tactic" and opens_block and is_last,
        declaration=(declaration.name or declaration.kind) if declaration else "example",
        first_line=lines.position(command.start)[0],
        last_line=lines.position(command.stop)[0],
    )


def _with_goals(hole: Hole, site: _Site, probe: _Probe | None, answer: Answer, error: str) -> Hole:
    own = parse_goals(answer.printed(probe.own_goal)) if probe else []
    if not probe or not own or (error and any("sorry" in goal.target for goal in own)):
        unusable = f"a tactic proof cannot replace this `{hole.word}`"
        why = "Lean never runs this `sorry`, so it has no goal" if probe else unusable
        return hole.model_copy(update={"obstacle": "unreachable", "detail": error or why})
    obstacle = None
    if "data" in answer.printed(probe.is_data):
        obstacle = "data_hole"
    elif _states_true(site) and any(re.search(r"(^|[,→] )True$", goal.target) for goal in own):
        obstacle = "true_placeholder_goal"
    changes = {
        "goals": tuple(goal.text for goal in dict.fromkeys(own)),
        "crowded": len(parse_goals(answer.printed(probe.all_goals))) > len(own),
        "obstacle": obstacle,
    }
    return hole.model_copy(update=changes)


def survey(
    runner: LeanRunner, text: str, *, up_to: int | None = None, seconds: float | None = None
) -> Surveyed:
    """With `up_to`, the commands after that offset are cut, and the other proofs are skipped.

    Raises LeanError if the imports do not load.
    """
    text = up_to_exit(text)
    started, found, lines = time.monotonic(), commands(text), Lines(text)
    shown = text
    if up_to is not None:
        found = found[: command_index(found, up_to) + 1]
        shown = without_proofs(text, found[:-1])[: found[-1].stop]
    sites = [_guess(text, command, index) for command in found for index in command.holes]
    while True:
        probed, probes = _probed(shown, sites)
        answer = runner.elaborate(probed, seconds or OPEN_SECONDS)
        if not _correct(sites, probes, answer):
            break
    moved = (replace(error, offset=_in_original(error.offset, probes)) for error in answer.errors)
    errors = sorted(moved, key=lambda error: error.offset)
    if errors and not answer.complete and errors[0].offset <= header_end(text):
        raise LeanError(errors[0].text)
    first_errors: dict[int, str] = {}
    starts = [command.start for command in found]
    for error in sorted(errors, key=lambda error: not SYNTAX_ERROR.match(error.text)):
        said = f"line {lines.position(error.offset)[0]}: {error.text}"
        first_errors.setdefault(command_with(starts, error.offset, error.text), said)
    holes = tuple(
        _with_goals(
            _placed(text, lines, site),
            site,
            probes.get(site.token.start),
            answer,
            first_errors.get(command_index(found, site.token.start), ""),
        )
        for site in sites
    )
    places = ((*lines.position(error.offset), error.text) for error in errors)
    problems = tuple(Problem(line=line, column=column, text=said) for line, column, said in places)
    warned = (each.offset for each in answer.messages if SORRY_WARNING.match(each.text))
    admissions = tuple(lines.position(_in_original(offset, probes)) for offset in warned)
    suggested = (each for each in answer.messages if each.text.startswith("Try this"))
    places = ((*lines.position(_in_original(s.offset, probes)), s.text) for s in suggested)
    notes = tuple(Problem(line=line, column=column, text=said) for line, column, said in places)
    took = time.monotonic() - started
    result = Survey(holes=holes, errors=problems, notes=notes, admissions=admissions, seconds=took)
    offsets = [site.token.start for site in sites]
    return Surveyed(text, found, result, offsets, frozenset(first_errors))
