"""Finds a sweep's targets, and sets aside those on which nothing should be spent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from actors.runtime.cluster import cores
from actors.system.hashes import hash_of, inputs_hash
from lean_pool.project.snapshot import imports_hash, snapshot
from messages.settings import Settings
from messages.sweeps import SetAside, SweepTarget
from messages.targets import Target
from proofhive.targets import datasets
from proofhive.targets.data_files import gather_inputs
from proofhive.targets.holes import Surveyed, surveyed
from proofhive.targets.selection import Complain
from supervisors.prover import statuses

SMALL_IMPORTS_MB = 1000


def _side_by_side(targets: Sequence[Target], settings: Settings) -> list[Surveyed]:
    most = 8 if targets[0].source.workspace.imports_mb < SMALL_IMPORTS_MB else 2
    size = -(-len(targets) // min(cores(), most))
    shares = [targets[start : start + size] for start in range(0, len(targets), size)]
    with ThreadPoolExecutor(len(shares)) as threads:
        parts = threads.map(lambda share: list(surveyed(share, settings)), shares)
        return [each for part in parts for each in part]


def _numbered(seen: Counter[str], name: str) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name} ({seen[name]})"


def holes(
    targets: Sequence[Target], settings: Settings, complain: Complain, *, whole_rows: bool
) -> Iterator[SweepTarget | SetAside]:
    """With `whole_rows`, an arm answers all of a row at once, so that must be one hole."""
    seen: Counter[str] = Counter()
    imports: dict[str, str] = {}
    found = _side_by_side(targets, settings) if targets else []
    for source, (target, survey, chosen, complaints) in enumerate(found):
        for message in complaints:
            complain(message)
        if survey is None:
            continue
        # A data set's rows share their imports, which can be many thousand files.
        workspace = target.source.workspace
        if workspace.imports not in imports:
            imports[workspace.imports] = imports_hash(workspace)
        unfit = statuses.unfit(target.row, survey)
        if whole_rows and len(survey.holes) > 1 and not unfit:
            unfit = {"reason": "its row has several holes, which an evaluation cannot tell apart"}
        hashed = snapshot(target.source, imports[workspace.imports])
        for number, hole in chosen.items():
            goal = "\n\n".join(hole.goals)
            name = _numbered(seen, f"{target.file}: {hole.declaration} #{hash_of(goal)[:6]}")
            if unfit or hole.obstacle:
                reason = unfit["reason"] if unfit else statuses.untried("", "", hole).reason
                yield SetAside(target=name, reason=reason)
                continue
            line = target.row.number if target.row else hole.line
            yield SweepTarget(
                id=name,
                name=f"custom_{Path(target.file).stem}_L{line}",
                problem=(target.row and target.row.name) or hole.declaration,
                goal=goal,
                snapshot=hashed,
                source=source,
                number=number,
                hole=hole,
                sorries=len(survey.holes),
            )


def _as_written(value: Any) -> Any:
    """A number whose last zeros would be lost is kept as text, which is graded as a number too."""
    if isinstance(value, dict):
        return {key: _as_written(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_written, value))
    if isinstance(value, datasets.WrittenFloat):
        return value.text if value.text.endswith("0") else float(value)
    return value


def questions(path: Path, complain: Complain) -> Iterator[SweepTarget]:
    seen: Counter[str] = Counter()
    for number, row in datasets.rows(path, complain):
        text, files = row.get("question"), row.get("files", row.get("file"))
        files = [files] if isinstance(files, str) else files
        tolerance, expected = row.get("tolerance"), row.get("answer", row.get("expected"))
        if not (isinstance(text, str) and text.strip()) or expected is None:
            lack = "a `question` and its `answer`"
        elif not (isinstance(files, list) and files and all(isinstance(f, str) for f in files)):
            lack = "`files`, a list of paths"
        elif tolerance is not None and not (isinstance(tolerance, int | float) and tolerance >= 0):
            lack = "a `tolerance` that is a number, from 0"
        else:
            inputs = gather_inputs([str(path.parent / file) for file in files])
            yield SweepTarget(
                id=_numbered(seen, str(row.get("name") or f"{text[:60]} #{hash_of(text)[:6]}")),
                name=f"custom_{path.stem}_L{number}",
                problem=str(row.get("name") or text),
                goal=f"{text}\n{guidelines}" if (guidelines := row.get("guidelines")) else text,
                snapshot=inputs_hash(inputs),
                inputs=inputs,
                expected=_as_written(expected),
                tolerance=tolerance,
            )
            continue
        complain(f"{path}:{number}: row {number} is left out: it needs {lack}.")
