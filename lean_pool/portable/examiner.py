"""Compiles one version of a file, and finds out what its declarations mean and rest on.

The text is prepared first. An `example` gets a name, and a command that has an error is wrapped
so that the file still compiles. The compiled file is then read by processes in which no tactic
runs. Where the toolchain cannot do that, Lean is asked to print what it can.
"""

import os
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from lean_pool.portable.draft import Draft, Span, with_options
from lean_pool.portable.facts import (
    EXAMPLE,
    MODULE,
    UNTRACED,
    Facts,
    Gap,
    plain_name,
    read_printed,
    read_summary,
)
from lean_pool.portable.runner import Answer, LeanRunner
from lean_pool.portable.survey import command_with
from lean_pool.project.toolchain import run_tool
from lean_pool.text.commands import THEOREMS, Command, Declaration, column_of, commands
from lean_pool.text.header import header_end, is_module
from lean_pool.text.lexer import last_part
from messages.lean import Source, Toolchain
from messages.pool import SORRY_WARNING

SCRIPTS = Path(__file__).with_name("scripts")
SUMMARY, REPLAY, LEANCHECKER = "ProofhiveSummary", "ProofhiveReplay", "leanchecker"
WHOLE_TERMS = {"pp.deepTerms": "true", "pp.maxSteps": "10000000"}


@dataclass(frozen=True)
class Version:
    text: str
    broken: Collection[int] = ()
    """The commands that are known to have an error, by their indices."""
    axioms: Sequence[str] = ()
    """Declared after the header, each as a proof of anything."""
    of_interest: Collection[int] | None = None
    """The commands whose facts are needed, if they have to be printed. None stands for all."""


@dataclass(frozen=True)
class Examination:
    facts: Facts
    names: list[list[str]]
    """For each command, what it declares."""
    errors: dict[int, str]
    """By command, an error that it was not known to have."""
    admitting: set[int]
    """The commands that Lean says have a `sorry` of their own."""
    is_printed: bool
    replayed: bool
    refusal: str | None = None
    """The kernel's."""


def _name(declaration: Declaration, number: int, *, printing: bool) -> str | None:
    """An instance gets one only if it must be printed, since the file may use Lean's own."""
    if declaration.kind == "example" or (printing and not declaration.name):
        return ".".join(filter(None, (declaration.namespace, f"{EXAMPLE}{number}")))
    return declaration.name


def _renamings(command: Command, names: Sequence[str | None]) -> list[tuple[int, int, str]]:
    edits = []
    for declaration, name in zip(command.declarations, names, strict=True):
        keyword = declaration.tokens[declaration.keyword]
        if name and declaration.kind == "example":
            first = next(
                t
                for t in declaration.tokens
                if t.text in ("private", "public", "noncomputable", "example")
            )
            if first.text in ("noncomputable", "example"):
                edits.append((first.start, first.start, "private "))
            edits.append((keyword.start, keyword.stop, f"def {last_part(name)}"))
        elif name and not declaration.name:
            at = declaration.tokens[declaration.name_index - 1].stop
            edits.append((at, at, f" {last_part(name)}"))
    return edits


class Examiner:
    def __init__(self, runner: LeanRunner, seconds: float) -> None:
        self._runner, self._seconds = runner, seconds
        self._workspace = runner.source.workspace

    def _queries(self, draft: Draft, declaration: Declaration, name: str) -> tuple[Span, ...]:
        usable = (f"{k} {v}" for k, v in WHOLE_TERMS.items() if k not in self._workspace.lacks)
        options = ("pp.all true", "pp.proofs false", *usable)
        is_stated = declaration.kind in (*THEOREMS, "example") or EXAMPLE in name
        return (
            draft.line(f"#print axioms _root_.{name}"),
            draft.line(with_options(options, f"#check @_root_.{name}")),
            draft.line("" if is_stated else with_options(options, f"#print _root_.{name}")),
        )

    def _prepared(
        self, version: Version, *, printing: bool
    ) -> tuple[str, list[int], list[list[str]], dict[str, tuple[bool, tuple[Span, ...]]]]:
        """The text, the offset of each command in it, their names, and each name's queries."""
        text, done = version.text, header_end(version.text)
        draft = Draft(text[:done])
        for name in version.axioms:
            draft.line(f"{'public ' if is_module(text) else ''}axiom {name} {{p : Prop}} : p")
        draft.line(" " * column_of(text, done))
        starts, declared, queries = [], [], {}
        for index, command in enumerate(commands(text)):
            draft.add(text[done : command.start])
            starts.append(draft.length)
            if index in version.broken:
                draft.add(f"#guard_msgs (drop error) in\n{' ' * column_of(text, command.start)}")
            names = [
                _name(each, each.tokens[0].start, printing=printing)
                for each in command.declarations
            ]
            done = command.start
            for start, stop, put in _renamings(command, names):
                draft.add(text[done:start] + put)
                done = stop
            draft.add(text[done : command.stop])
            done = command.stop
            declared.append([plain_name(name) for name in names if name])
            if printing and (version.of_interest is None or index in version.of_interest):
                for each, name in zip(command.declarations, filter(None, names), strict=True):
                    spans = self._queries(draft, each, name)
                    queries[plain_name(name)] = each.kind in (*THEOREMS, "example"), spans
                draft.line(" " * column_of(text, done))
        draft.add(text[done:])
        return str(draft), starts, declared, queries

    def _tool(self, scratch: str, tool: str, *arguments: str) -> tuple[int, str]:
        path = os.pathsep.join(
            [scratch, f"{self._workspace.cache}/scripts", *self._workspace.libraries()]
        )
        process = self._runner.start(tool, *arguments, LEAN_PATH=path)
        status, output, last_words = self._runner.output(process, "", self._seconds)
        return status, output.decode(errors="replace") + last_words

    def _script(self, scratch: str, name: str, argument: str) -> tuple[int, str]:
        starter = Path(self._workspace.cache, "scripts", f"Run{name}.lean")
        return self._tool(scratch, "lean", "--run", str(starter), argument)

    def summary(self, scratch: str) -> Facts | None:
        status, output = self._script(scratch, SUMMARY, MODULE)
        return None if status else read_summary(output.split("\n"))

    def replay(self, scratch: str, tool: str) -> str | None:
        """Returns the kernel's refusal, or the lack of its acceptance."""
        if tool == LEANCHECKER:
            status, output = self._tool(scratch, tool, "--verbose", MODULE)
        else:
            olean = f"{scratch}/{MODULE}.olean"
            status, output = self._script(scratch, REPLAY, olean)
        return None if not status and "replay" in output else output.strip() or "it gave no answer"

    def _replayer(self, text: str) -> str | None:
        """Our own script would see only the public part of a `module`."""
        tools = (LEANCHECKER,) if is_module(text) else (LEANCHECKER, REPLAY)
        return next((tool for tool in tools if tool not in self._workspace.lacks), None)

    def compile(self, text: str, scratch: str) -> Answer:
        return self._runner.elaborate(text, self._seconds, "-o", f"{scratch}/{MODULE}.olean")

    def examine(self, version: Version, *, printing: bool, replaying: bool) -> Examination | None:
        """None if it has to be done again with `printing`, or if Lean did not get to the end."""
        text, starts, names, queries = self._prepared(version, printing=printing)
        with tempfile.TemporaryDirectory(dir=scratch_folder(self._runner.source)) as scratch:
            answer = self.compile(text, scratch)
            is_compiled = answer.complete and not answer.errors
            facts = self.summary(scratch) if is_compiled and not printing else None
            tool = self._replayer(text) if is_compiled and replaying else None
            refusal = self.replay(scratch, tool) if tool else None
        if printing and answer.complete:
            facts = _printed_facts(answer, queries)
        if facts is None:
            return None
        asked = [span for _, spans in queries.values() for span in spans]
        own = [m for m in answer.messages if not any(a <= m.offset < b for a, b in asked)]
        errors = {command_with(starts, m.offset, m.text): m.text for m in own[::-1] if m.is_error}
        admitting = {
            command_with(starts, m.offset, m.text) for m in own if SORRY_WARNING.search(m.text)
        }
        return Examination(facts, names, errors, admitting, printing, bool(tool), refusal)


def _printed_facts(answer: Answer, queries: dict[str, tuple[bool, tuple[Span, ...]]]) -> Facts:
    facts = Facts()
    for name, (is_claim, spans) in queries.items():
        if fact := read_printed(*map(answer.printed, spans), is_claim=is_claim):
            if "sorryAx" in fact.axioms:
                fact.axioms.remove("sorryAx")
                fact.gaps.add(Gap(UNTRACED))
            facts[name] = fact
    return facts


def compile_scripts(toolchain: Toolchain, cache: Path) -> None:
    """That halves their time. One that does not compile then fails its trial."""
    (cache / "scripts").mkdir()
    for name in (SUMMARY, REPLAY):
        arguments = ("-o", cache / "scripts" / f"{name}.olean", f"{name}.lean")
        if not run_tool(toolchain, "lean", arguments, SCRIPTS):
            (cache / "scripts" / f"Run{name}.lean").write_text(f"import {name}\n")


def scratch_folder(source: Source) -> Path:
    """The one folder that the sandbox lets Lean write to."""
    folder = Path(source.workspace.cache, "scratch")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
