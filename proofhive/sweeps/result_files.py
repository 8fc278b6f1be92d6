"""Writes and reads `*_result.json`, the form that older analysis scripts know."""

import contextlib
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from actors.system.files import read_unicode, write_lines
from actors.system.hashes import hash_of
from messages.base import ProofhiveError
from messages.chat import Usage
from messages.log import FORMAT
from messages.results import Author
from messages.sweeps import MISSING, Arm, Plan, SweepCell
from proofhive.jobs.folder import JobFolder, jobs_folder
from proofhive.sweeps.data import SweepData, of_log
from proofhive.sweeps.growth import differences
from supervisors.eventlog import LOG_NAME

FOLDER, ENDING = "cells", "_result.json"
KINDS = ("solved", "sorry_decreased", "no_progress", "already_solved", "refused", *MISSING)


def _folders(arms: Sequence[Arm]) -> dict[str, str]:
    """By arm. They differ in any letter case, since some disks ignore that."""
    plain = {arm.name: re.sub(r"[^\w=.-]+", "-", arm.name)[:60].strip("-.") for arm in arms}
    uses = Counter(name.casefold() for name in plain.values())
    return {
        arm: name
        if name and uses[name.casefold()] == 1
        else f"{name}-{hash_of(arm)[:6]}".lstrip("-")
        for arm, name in plain.items()
    }


class Writer:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self._folder, self._folders = folder, _folders(plan.arms)
        self._arms = {arm.name: arm for arm in plan.arms}
        self._settings = {arm.name: arm.settings.described() for arm in plan.arms}
        self._targets = {target.id: target for target in plan.aims}
        self._written: set[tuple[object, ...]] = set()

    def _path(self, cell: SweepCell) -> Path:
        stem = re.sub(r"[^\w-]", "-", self._targets[cell.target].name, flags=re.ASCII)[:100]
        name = f"{stem}_{hash_of(cell.target)[:8]}_s{cell.seed}{ENDING}"
        return self._folder / self._folders[cell.arm] / name

    def keep_only(self, cells: Iterable[SweepCell]) -> None:
        """A file that was written under an earlier name would be read as one more seed."""
        kept = set()
        for cell in cells:
            self.write(cell)
            kept.add(self._path(cell))
        for stale in set(self._folder.glob(f"*/*{ENDING}")) - kept:
            with contextlib.suppress(OSError, ProofhiveError):
                if _stored(stale).arm:
                    stale.unlink()
                    stale.parent.rmdir()

    def write(self, cell: SweepCell) -> None:
        if (mark := (*cell.key, cell.outcome)) in self._written:
            return
        arm, target = self._arms[cell.arm], self._targets[cell.target]
        original = target.sorries if cell.original_sorry is None else cell.original_sorry
        final = original - (cell.outcome in ("solved", "sorry_decreased"))
        best = final if cell.goals_left is None else original - 1 + cell.goals_left
        model = arm.settings.main_model
        fields = {
            "name": target.name,
            "provider": arm.provider,
            "result_kind": "no_progress" if cell.outcome == "disproved" else cell.outcome,
            "original_sorry": original,
            "final_sorry": final,
            "sorry_delta": final - original,
            "actual_iterations": cell.iterations,
            "iterations": arm.settings.iterations,
            "elapsed_s": cell.elapsed_s,
            "result": {"verified_tactic_count": cell.accepted, "best_sorry": best},
            "format": FORMAT,
            "problem": target.problem or target.id,
            "model": model and model.id,
            "settings": self._settings[arm.name],
            **cell.model_dump(
                include={"arm", "target", "seed", "snapshot", "reason", "proof", "proved_by"}
            ),
            **cell.usage.model_dump(exclude={"cost"}),
            "cost_usd": cell.usage.cost,
        }
        write_lines(self._path(cell), [json.dumps(fields, indent=1)])
        self._written.add(mark)


class Stored(BaseModel):
    """An old file may lack any field."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)
    format: int = Field(FORMAT, le=FORMAT)
    name: str = ""
    provider: str = ""
    arm: str = ""
    target: str = ""
    seed: int | None = None
    result_kind: str = ""
    original_sorry: int | None = None
    final_sorry: int | None = None
    sorry_delta: int | None = None
    iterations: int | None = None
    actual_iterations: int = 0
    elapsed_s: float = 0.0
    snapshot: str = ""
    reason: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    settings: Any = None
    proved_by: Any = None
    result: Any = None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key.strip().lower(): v for key, v in given.items() if v is not None and v != ""}

    def outcome(self) -> str | None:
        """`result.success` is never read: it does not mean proved."""
        if self.result_kind:
            return self.result_kind.lower() if self.result_kind.lower() in KINDS else None
        delta, counts = self.sorry_delta, (self.original_sorry, self.final_sorry)
        if counts[0] is not None and counts[1] is not None:
            delta = counts[1] - counts[0]
        if delta is None:
            return None
        if self.original_sorry == 0:
            return "already_solved"
        return "no_progress" if delta >= 0 else "solved" if counts[1] == 0 else "sorry_decreased"


def _stored(path: Path) -> Stored:
    try:
        stored = Stored.model_validate_json(read_unicode(path))
    except ValidationError as error:
        first = error.errors()[0]
        why = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
        raise ProofhiveError(f"{path} is not a result file: {why}.") from None
    return stored.model_copy(update={"name": stored.name or path.name.removesuffix(ENDING)})


def _found(folder: Path, sweep: SweepData) -> list[tuple[str, Stored]]:
    """Each file below a folder, with its arm. A sweep's log adds the cells that have no file."""
    logged: dict[Path, dict[tuple[str, str, int | None], SweepCell]] = {}
    found = []
    for parent, folders, names in os.walk(folder):
        folders.sort()
        if LOG_NAME in names and (own := of_log(Path(parent, LOG_NAME))):
            sweep.plans += own.plans
            sweep.apart += own.apart
            logged[Path(parent, FOLDER)] = {cell.key: cell for cell in own.cells}
        for name in sorted(names):
            if name.endswith(ENDING) and not name.startswith("."):
                stored = _stored(Path(parent, name))
                found.append((stored.arm or stored.provider or folder.resolve().name, stored))
                key = stored.arm, stored.target, stored.seed
                logged.get(Path(parent).parent, {}).pop(key, None)
    sweep.cells += (cell for cells in logged.values() for cell in cells.values())
    return found


def _cell(arm: str, target: str, stored: Stored, sweep: SweepData) -> SweepCell:
    if not (outcome := stored.outcome()):
        said = f"the unknown kind {stored.result_kind!r}" if stored.result_kind else "no outcome"
        sweep.remarks.append(f"{stored.name} of {arm} has {said}, and counts as missing.")
    if stored.iterations is not None:
        sweep.iterations.setdefault(arm, set()).add(stored.iterations)
    accepted = stored.result.get("verified_tactic_count") if isinstance(stored.result, dict) else 0
    usage = stored.model_dump(include={"input_tokens", "output_tokens"})
    return SweepCell(
        arm=arm,
        target=target,
        seed=0,
        outcome=outcome or "crashed",
        iterations=stored.actual_iterations,
        accepted=accepted if isinstance(accepted, int) else 0,
        proved_by=stored.proved_by if stored.proved_by in get_args(Author) else None,
        usage=Usage(**usage, cost=stored.cost_usd),
        **stored.model_dump(include={"reason", "snapshot", "original_sorry", "elapsed_s"}),
    )


def _squared(cells: Sequence[SweepCell]) -> Iterator[SweepCell]:
    """Number each arm's tries at a target, and add as missing those that only others had."""
    tries: dict[str, dict[str, list[SweepCell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        tries[cell.target][cell.arm].append(cell)
    arms = dict.fromkeys(cell.arm for cell in cells)
    for target, by_arm in tries.items():
        most = max(map(len, by_arm.values()))
        for arm in arms:
            lacking = [SweepCell(arm=arm, target=target, seed=0, outcome="not_run")] * most
            for seed, cell in enumerate((by_arm.get(arm, []) + lacking)[:most], 1):
                yield cell.model_copy(update={"seed": seed})


def _refuse_namesakes(plans: Sequence[Plan], stored: Sequence[tuple[str, Stored]]) -> None:
    """Cells are seeds of one arm only if they had the same settings."""
    said = [
        (a.name, a.settings.described() | {"provider": a.provider}) for p in plans for a in p.arms
    ]
    for arm, file in stored:
        settings = file.settings if isinstance(file.settings, dict) else {}
        said.append((arm, settings | ({"provider": file.provider} if file.provider else {})))
    known: dict[str, dict[str, Any]] = defaultdict(dict)
    for arm, settings in said:
        if unlike := differences(known[arm], settings):
            raise ProofhiveError(
                f"Two arms are named {arm} and differ in {', '.join(unlike)}, so their cells "
                "cannot be pooled; compare those sweeps apart, or run both arms in one."
            )
        known[arm] |= settings


def read_results(places: Sequence[str]) -> SweepData:
    """From folders of result files, ours or older ones, and from sweeps by id or folder."""
    sweep, stored = SweepData(), list[tuple[str, Stored]]()
    folders: dict[Path, Path] = {}
    for place in places:
        is_job = not Path(place).exists() and (jobs_folder() / place).is_dir()
        folder = JobFolder.find(place).path if is_job else Path(place)
        if not folder.is_dir():
            raise ProofhiveError(f"{place} is neither a folder nor a job's id.")
        folders.setdefault(folder.resolve(), folder)
    for whole, folder in folders.items():
        if not any(parent in folders for parent in whole.parents):
            before = len(stored), len(sweep.plans)
            stored += _found(folder, sweep)
            if before == (len(stored), len(sweep.plans)):
                raise ProofhiveError(f"{folder} holds no *{ENDING} file.")
    _refuse_namesakes(sweep.plans, stored)
    # An old file knows its target only by name, and then so must all.
    by_name = not all(each.target for _, each in stored)
    if by_name:
        names = {target.id: target.name for plan in sweep.plans for target in plan.aims}
        sweep.cells = [c.model_copy(update={"target": names[c.target]}) for c in sweep.cells]
    stored.sort(key=lambda pair: pair[1].seed or 0)
    sweep.cells += [_cell(a, s.name if by_name else s.target, s, sweep) for a, s in stored]
    refused = {cell.target for cell in sweep.cells if cell.outcome == "refused"}
    sweep.remarks += [f"{target} was refused, and is set aside." for target in sorted(refused)]
    planned = [arm.name for plan in sweep.plans for arm in plan.arms]
    sweep.arms = list(Counter([*planned, *(cell.arm for cell in sweep.cells)]))
    sweep.cells = list(_squared([c for c in sweep.cells if c.target not in refused]))
    return sweep
