"""Compiles files in a copy of their project, errors and all, and reads what they mean."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from actors.runtime.cluster import cores
from actors.system.deadline import threads
from actors.system.hashes import hash_of
from lean_pool.backend.process import Kills
from lean_pool.backend.residents import Stamps
from lean_pool.project import lake_output, modules
from lean_pool.project.toolchain import lean_environment
from lean_pool.review.copies import Copy
from lean_pool.review.readings import Reading
from lean_pool.review.versions import Unit, Units, imported
from lean_pool.summary.preparation import Preparation
from lean_pool.summary.process import Part, Summary, SummaryProcess, summary_command
from messages.pool import LeanError

# Lean names an instance after its module, so every file that stands alone is compiled as this one.
ALONE = "ProofhiveChecked.lean"


class Compiler:
    """`units` holds all that they import. The examples of those that are `wanted` get names."""

    def __init__(
        self, copy: Copy, libraries: list[str], units: Units, wanted: Collection[str]
    ) -> None:
        self._copy, self._libraries, self._units = copy, libraries, units
        self._preparations = {
            label: Preparation(unit.text, names_examples=label in wanted)
            for label, unit in units.items()
        }
        self._prepared = {label: each.prepared() for label, each in self._preparations.items()}
        self._alone = {label for label, unit in units.items() if not unit.may_be_module}
        self._failures: dict[str, Reading] = {}
        self._early: tuple[SummaryProcess, Stamps] | None = None

    def close(self) -> None:
        if self._early:
            self._early[0].close()
        self._early = None

    def as_written(self) -> Iterator[Unit]:
        """The modules that Lake built from their own text, and from that of all their imports."""
        others = {*self._failures, *self._alone}
        for label, unit in self._units.items():
            if self._prepared[label].edits or label in others or others.intersection(unit.imports):
                others.add(label)
            else:
                yield unit

    def _fail(self, label: str, why: str) -> None:
        failure = Reading(failure=why, failed_at=self._units[label].path)
        self._failures.setdefault(label, failure)
        for each, unit in self._units.items():
            if any(self._failures.get(name) is failure for name in unit.imports):
                self._failures.setdefault(each, failure)

    def _write(self, label: str) -> None:
        self._copy.write(self._units[label].path, self._prepared[label].text.encode())

    def _learn(self, label: str, output: str) -> None:
        """Prepare a file for its next try, or give it up."""
        prepared = self._prepared[label]
        errors = [(prepared.locate(*at), text) for *at, text in lake_output.lean_errors(output)]
        if self._preparations[label].learn(errors):
            self._prepared[label] = self._preparations[label].prepared()
            self._write(label)
        else:
            self._fail(label, lake_output.first_errors(output).replace(str(self._copy.root), ""))

    def _modules(self) -> list[str]:
        return [
            each for each in self._units if each not in self._alone and each not in self._failures
        ]

    def _build_modules(self) -> None:
        """It ends only with a build that succeeds, so no compiled file is left from another."""
        while targets := self._modules():
            try:
                status, output = self._copy.run("lake", "build", *(f"+{each}" for each in targets))
            except LeanError as error:
                status, output = 1, f"error: {error}"
            if not status:
                return
            failed = lake_output.failed_targets(output)
            if (unknown := lake_output.unknown_module(output)) in targets and not failed:
                self._alone.add(unknown or "")
                continue
            for label in [each for each in targets if each in failed] or targets:
                if label not in self._failures:
                    self._learn(
                        label, failed.get(label) or f"error: {lake_output.first_errors(output)}"
                    )

    def _olean(self, label: str) -> Path:
        if label in self._alone:
            return self._copy.root / f"{hash_of(label)}.olean"
        return modules.locate(label, ".olean", self._libraries) or self._copy.root / "missing"

    def _compile_alone(self, label: str) -> None:
        path, out = self._copy.place(self._units[label].path), ("-o", str(self._olean(label)))
        while label not in self._failures:
            try:
                if self._copy.version.packages:
                    status, output = self._copy.run(
                        "lake", "lean", str(path), "--", *out, "--root=/"
                    )
                else:
                    text, named = self._prepared[label].text, (f"--root={path.parent}", ALONE)
                    status, output = self._copy.run(
                        "lean", *out, "--stdin", *named, given=text, folder=path.parent
                    )
            except LeanError as error:
                return self._fail(label, str(error))
            if not status:
                return None
            self._learn(label, output)
        return None

    def _start(self, parts: Units) -> SummaryProcess:
        imports = {
            name: None for unit in parts.values() for name in unit.imports if name not in parts
        }
        copy = self._copy
        environment = lean_environment(Path(copy.toolchain.root))
        return SummaryProcess(
            summary_command(copy.toolchain, copy.sandbox.reading(copy.root)),
            environment | {"LEAN_PATH": os.pathsep.join(self._libraries)},
            list(imports),
            Kills(),
            copy.memory_mb,
        )

    def build(self, parts: Collection[str]) -> None:
        """Meanwhile, the summary program loads what `parts` import, if that is built already."""
        self._copy.make()
        for label in (label for label, prepared in self._prepared.items() if prepared.edits):
            self._write(label)
        for label in () if self._copy.version.packages else self._alone:
            self._copy.write(f"{Path(self._units[label].path).parent}/{ALONE}", b"")
        others = [self._olean(label) for label in self._units if label not in parts]
        if all(path.exists() for path in others):
            self._early = self._start({p: self._units[p] for p in parts}), Stamps(others)
        self._build_modules()
        with threads(cores()) as workers:
            list(workers.map(self._compile_alone, sorted(self._alone)))

    def _summarise(self, parts: Units, checked: Collection[str], *, exact: bool) -> Summary:
        is_early = self._early and not self._early[1].changed() and not self._failures
        process = self._early[0] if self._early and is_early else self._start(parts)
        listed = [
            Part(
                label,
                str(self._olean(label)),
                [n for n in unit.imports if n in parts],
                label in checked,
            )
            for label, unit in parts.items()
        ]
        with contextlib.closing(process), contextlib.closing(self):
            return process.read(listed, lambda m, *at: self._prepared[m].locate(*at), exact=exact)

    def _read(
        self, labels: list[str], parts: Units, checked: Collection[str]
    ) -> dict[str, Reading]:
        """Modules that cannot be loaded together, as two with a `main`, are read in groups."""
        summary = self._summarise(imported(parts, labels), checked, exact=len(labels) == 1)
        for label, why in summary.refusals.items():
            self._fail(label, f"the kernel refuses it: {why}")
        found = {}
        for label, facts in summary.facts.items():
            preparation = self._preparations[label]
            errors = [(p.start, p.stop, *error) for p, error in preparation.errors.items()]
            unread = [(piece.start, piece.stop) for piece in preparation.unread()]
            found[label] = Reading(facts, label not in self._alone, errors, unread)
        left = [label for label in labels if label not in found and label not in self._failures]
        if len(labels) == 1 and left:
            self._fail(left[0], summary.trouble)
        elif left:
            middle = len(left) if len(left) < len(labels) else len(left) // 2
            for group in filter(None, (left[:middle], left[middle:])):
                found |= self._read(group, parts, checked)
        return found

    def read(self, labels: Collection[str], checked: Collection[str]) -> dict[str, Reading]:
        """After `build`. The kernel checks the proofs of those that are `checked` again."""
        parts = {
            p: unit for p, unit in self._units.items() if p in labels and p not in self._failures
        }
        found = self._read(list(parts), parts, checked) if parts else {}
        return {label: self._failures.get(label) or found[label] for label in labels}
