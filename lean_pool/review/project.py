"""Reviews one project: reads what a branch may have changed, in both versions, and compares it."""

import contextlib
import tempfile
from collections.abc import Collection
from pathlib import Path

from actors.system.hashes import hash_of
from lean_pool.project import modules
from lean_pool.project.lake import MAX_BUILT
from lean_pool.project.sandbox import Sandbox
from lean_pool.review import readings
from lean_pool.review.code import new_code
from lean_pool.review.compiler import Compiler
from lean_pool.review.copies import Copy
from lean_pool.review.declarations import Declarations, Module
from lean_pool.review.environments import Environments
from lean_pool.review.findings import Findings, Remark
from lean_pool.review.matching import Matching
from lean_pool.review.meanings import Meanings
from lean_pool.review.readings import Reading
from lean_pool.review.trust import Trust, new_errors
from lean_pool.review.versions import Units, imported
from lean_pool.summary.process import summary_folder
from messages.base import VERSION, ProofhiveError
from messages.settings import Settings

# It changes with what a reading holds, or with how a text is prepared for one.
READING_FORMAT = 1


class Side:
    """One version, with its Lean files."""

    def __init__(self, copy: Copy, *, is_trusted: bool) -> None:
        self.copy = copy
        self.libraries, roots = copy.search_paths(is_trusted=is_trusted)
        self.units = copy.version.units(roots)
        self.keys: dict[str, str] = {}
        """By label, what the cache knows a file by: its content and that of all its imports."""
        setting = hash_of(copy.key, summary_folder(copy.toolchain).name, VERSION, READING_FORMAT)
        for label, unit in self.units.items():
            self.keys[label] = hash_of(
                setting, unit.path, unit.id, list(map(self.keys.get, unit.imports))
            )

    def compiler(self, units: Units, wanted: Collection[str]) -> contextlib.closing[Compiler]:
        return contextlib.closing(Compiler(self.copy, self.libraries, units, wanted))

    def start_from_earlier_builds(self, units: Units) -> None:
        """The cache's, or else the user's own."""
        for label, unit in units.items():
            if unit.may_be_module:
                stored = readings.stored_files(self.keys[label])
                self.copy.start_from(unit, stored or self.copy.built_files(unit, on_disk=True))


def _also_built(base: Side, needed: Units, affected: Collection[str]) -> Units:
    """The other modules of a small project, if the user's build has them up to date."""
    others = {
        label: unit
        for label, unit in base.units.items()
        if len(base.units) <= MAX_BUILT and label not in needed and label not in affected
        if unit.may_be_module and base.copy.built_files(unit, on_disk=True)
    }
    base.start_from_earlier_builds(others)
    targets = (f"+{label}" for label in others)
    is_built = others and not base.copy.run("lake", "build", "--no-build", *targets)[0]
    return others if is_built else {}


def _read_base(
    base: Side, affected: Collection[str], imports: Collection[str]
) -> dict[str, Reading]:
    """The cache gets its readings, and the compiled `imports` of the branch that it shares."""
    wanted = [label for label in base.units if label in affected]
    found = {label: each for label in wanted if (each := readings.stored_reading(base.keys[label]))}
    unbuilt = [label for label in imports if not readings.has_files(base.keys[label])]
    if len(found) == len(wanted) and not unbuilt:
        return found
    needed = imported(base.units, [*wanted, *imports])
    base.start_from_earlier_builds(needed)
    others = _also_built(base, needed, affected)
    units = imported(base.units, [*needed, *others])
    parts = list(units) if len(base.units) <= MAX_BUILT else wanted
    with base.compiler(units, wanted) as compiler:
        compiler.build(parts)
        found = compiler.read(parts, checked=())
        for unit in compiler.as_written():
            if not readings.has_files(key := base.keys[unit.label]):
                readings.store_files(key, base.copy.built_files(unit, on_disk=False))
    for label, reading in found.items():
        if not reading.failure and (label in wanted or "example" not in units[label].text):
            readings.store_reading(base.keys[label], reading)
    return {label: found[label] for label in wanted}


def _read_branch(
    branch: Side, affected: Collection[str], changed: Collection[str]
) -> dict[str, Reading]:
    wanted = [label for label in branch.units if label in affected]
    if not wanted:
        return {}
    units = imported(branch.units, wanted)
    branch.start_from_earlier_builds({p: unit for p, unit in units.items() if p not in affected})
    with branch.compiler(units, wanted) as compiler:
        compiler.build(wanted)
        return compiler.read(wanted, checked=imported(units, changed))


def _report_unchecked(
    side: Side, found: dict[str, Reading], about: str, findings: Findings
) -> None:
    for label, reading in ((label, each) for label, each in found.items() if each.failure):
        path, why = side.units[label].path, " ".join(reading.failure.split())
        cause = Remark(
            file=reading.failed_at, line=1, message=f"{about} could not be checked: {why}"
        )
        importer = Remark(file=path, line=1, message="it imports that, so it could not be checked")
        findings.add(cause, *([importer] if path != reading.failed_at else []))


def _report_unread(matching: Matching, findings: Findings) -> None:
    """A command of the base that does not parse has no known meaning, so it must stay as it is."""
    new = matching.new.modules.values()
    kept = {module.spelling(*span) for module in new for span in module.reading.unread}
    for module in (each for each in matching.old.modules.values() if each.unit.is_own):
        for span in module.reading.unread:
            if (words := module.spelling(*span)) not in kept:
                why = f"`{' '.join(words[:4])} …` cannot be compared: in the base it does not parse"
                findings.note(module.unit.path, why, module.line(span[0]))


def _compare(old: Declarations, new: Declarations, settings: Settings, findings: Findings) -> None:
    matching = Matching(old, new)
    errors = new_errors(matching)
    meanings = Meanings(matching, errors)
    meanings.report(findings)
    trust = Trust(matching, settings.policy, findings)
    trust.report_errors(errors, meanings.reach)
    trust.report_sorries()
    trust.report_axioms()
    trust.report_bans()
    _report_unread(matching, findings)


def _review(base: Side, branch: Side, settings: Settings, findings: Findings) -> int:
    old, new = base.units, branch.units
    edited = [p for p in old | new if p not in old or p not in new or old[p].id != new[p].id]
    earlier = [old[label].text for label in edited if label in old]
    for unit in (new[label] for label in edited if label in new):
        for line, reason in new_code(earlier, unit.text):
            findings.note(unit.path, reason, line)
    is_same_build = base.copy.key == branch.copy.key
    changed = edited if is_same_build else list(old | new)
    affected = set(changed).union(
        modules.dependents(old, changed), modules.dependents(new, changed)
    )
    shared = imported(new, affected).keys() - affected
    imports = [label for label in shared if new[label].may_be_module]
    before = _read_base(base, affected, imports)
    after = _read_branch(branch, affected, changed)
    _report_unchecked(branch, after, "it", findings)
    unchecked = {label for label, reading in after.items() if reading.failure}
    _report_unchecked(
        base, {p: r for p, r in before.items() if p not in unchecked}, "its base", findings
    )
    unchecked |= {label for label, reading in before.items() if reading.failure}

    def declarations(units: Units, found: dict[str, Reading]) -> Declarations:
        return Declarations(
            {p: Module(units[p], r) for p, r in found.items() if p not in unchecked}
        )

    _compare(declarations(old, before), declarations(new, after), settings, findings)
    return sum(new[label].is_own for label in after.keys() - unchecked)


def review_project(
    versions: Environments, sandbox: Sandbox, settings: Settings, findings: Findings
) -> int:
    """Returns the number of the branch's files that were read."""
    with tempfile.TemporaryDirectory(
        dir=readings.reviews_folder(), ignore_cleanup_errors=True
    ) as scratch:
        sides = []
        for name, version, toolchain in (("base", *versions.base), ("branch", *versions.branch)):
            copy = Copy(
                version, toolchain, sandbox, Path(scratch, name).resolve(), settings.memory_mb
            )
            try:
                sides.append(Side(copy, is_trusted=name == "base"))
            except ProofhiveError as error:
                raise ProofhiveError(f"in the {name}, {error}") from error
        return _review(sides[0], sides[1], settings, findings)
