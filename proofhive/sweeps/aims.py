"""Finds a sweep's targets, and sets aside those on which nothing should be spent."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from actors.runtime.cluster import cores
from actors.runtime.hashes import hash_of, inputs_hash
from lean_pool.checker import Checker
from lean_pool.project import cannot_check, imports_mb
from lean_pool.snapshot import snapshot
from messages import pool
from messages.jobs import Target, chosen_holes
from messages.lean import Place
from messages.sweeps import Aim, Aside
from proofhive import datasets
from proofhive.inputs import gather_inputs
from proofhive.targets import Complain
from supervisors.prover import statuses

SMALL_IMPORTS_MB = 1000


def _surveys(targets: Sequence[Target]) -> list[pool.Survey | pool.LeanError]:
    def survey(share: Sequence[Target]) -> list[pool.Survey | pool.LeanError]:
        found: list[pool.Survey | pool.LeanError] = []
        with contextlib.closing(Checker()) as checker:
            for target in share:
                request = pool.Open(job="", place=Place(source=target.source.digest(), hole=0))
                try:
                    found.append(checker.handle(target.source, request)[0])
                except pool.LeanError as error:
                    found.append(error)
        return found

    most = 8 if imports_mb(targets[0].source.workspace) < SMALL_IMPORTS_MB else 2
    size = -(-len(targets) // min(cores(), most))
    shares = [targets[start : start + size] for start in range(0, len(targets), size)]
    with ThreadPoolExecutor(len(shares)) as threads:
        return [each for found in threads.map(survey, shares) for each in found]


def _numbered(seen: Counter[str], name: str) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name} ({seen[name]})"


def holes(targets: Sequence[Target], complain: Complain) -> Iterator[Aim | Aside]:
    seen: Counter[str] = Counter()
    surveys = _surveys(targets) if targets else []
    for source, (target, survey) in enumerate(zip(targets, surveys, strict=True)):
        if isinstance(survey, pool.LeanError):
            complain(cannot_check(target.label, survey))
            continue
        chosen, complaints = chosen_holes(target, survey.holes)
        for message in complaints:
            complain(message)
        unfit, hashed = statuses.unfit(target.row, survey), snapshot(target.source)
        for number, hole in chosen.items():
            goal = "\n\n".join(hole.goals)
            name = _numbered(seen, f"{target.file}: {hole.declaration} #{hash_of(goal)[:6]}")
            if unfit or hole.obstacle:
                reason = unfit["reason"] if unfit else statuses.untried("", "", hole).reason
                yield Aside(target=name, reason=reason)
                continue
            line = target.row.number if target.row else hole.line
            yield Aim(
                id=name,
                name=f"custom_{Path(target.file).stem}_L{line}",
                goal=goal,
                snapshot=hashed,
                source=source,
                number=number,
                hole=hole,
                sorries=len(survey.holes),
            )


def questions(path: Path, complain: Complain) -> Iterator[Aim]:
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
            yield Aim(
                id=_numbered(seen, str(row.get("name") or f"{text[:60]} #{hash_of(text)[:6]}")),
                name=f"custom_{path.stem}_L{number}",
                goal=text,
                snapshot=inputs_hash(inputs),
                inputs=inputs,
                expected=expected,
                tolerance=tolerance,
            )
            continue
        complain(f"{path}:{number}: row {number} is left out: it needs {lack}.")
