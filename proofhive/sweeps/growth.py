"""Fits a new plan to the earlier ones of its folder, so that only the new cells run.

An arm is an earlier one if its settings are, and a target if its content is. Each keeps the index
in its runs' names, whatever it is now called. What the new plan lacks stays in the log.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from actors.prover.budgets import allowance
from lean_pool.project.snapshot import snapshot_like
from messages.base import ProofhiveError
from messages.settings import Settings
from messages.sweeps import Arm, Plan, SweepTarget
from messages.targets import Target
from proofhive.sweeps.arms import SEARCH_SETTINGS


def differences(one: Mapping[str, object], other: Mapping[str, object]) -> list[str]:
    """Of two `Settings.described`. A setting that only one release has is none."""
    return [name for name in one if name in other and one[name] != other[name]]


def _unlike(one: Settings, other: Settings) -> list[str]:
    return differences(one.described(), other.described())


def _arms(earlier: Sequence[Plan], arms: Sequence[Arm]) -> list[Arm]:
    known = {plan.arm_index(place): arm for plan in earlier for place, arm in enumerate(plan.arms)}
    fresh, indices = max(known, default=-1) + 1, dict[str, int]()
    for by_name in (True, False):
        for arm in (arm for arm in arms if arm.name not in indices):
            for index, old in known.items():
                is_same = not _unlike(old.settings, arm.settings)
                if (
                    is_same
                    and index not in indices.values()
                    and (old.name == arm.name or not by_name)
                ):
                    indices.setdefault(arm.name, index)
    for arm in (arm for arm in arms if arm.name not in indices):
        for index, old in known.items():
            if old.name == arm.name and index not in indices.values():
                raise ProofhiveError(
                    f"The arm {arm.name} has run here with other settings "
                    f"({', '.join(_unlike(old.settings, arm.settings))}); give the new one another "
                    "name, or choose another --out."
                )
        indices[arm.name], fresh = fresh, fresh + 1
    return [arm.model_copy(update={"index": indices[arm.name]}) for arm in arms]


def _search(earlier: Sequence[Plan], wanted: Settings | None) -> Settings | None:
    """A search that has run cannot be changed. One that differs only in its time will do."""
    done = next((plan.search for plan in earlier if plan.search), None)
    if not (done and wanted):
        return wanted
    return (
        done
        if all(getattr(done, name) == getattr(wanted, name) for name in SEARCH_SETTINGS)
        else None
    )


def _is_unchanged(old: SweepTarget, was: Target, new: SweepTarget, now: Target) -> bool:
    """What is written below a hole's declaration does not bear on it."""
    if old.snapshot == new.snapshot:
        return old.number == new.number
    if not old.hole or old.hole != new.hole:
        return False
    before, after = (each.source.text.split("\n")[: old.hole.last_line] for each in (was, now))
    as_it_was = now.source.model_copy(update={"text": was.source.text})
    return before == after and snapshot_like(old.snapshot, as_it_was) == old.snapshot


def _content(target: SweepTarget) -> tuple[str, ...]:
    if target.hole:
        return target.hole.declaration, target.goal
    return target.goal, target.snapshot, repr((target.expected, target.tolerance))


def _targets(
    earlier: Sequence[Plan],
    stored: list[Target],
    aims: Sequence[SweepTarget],
    sources: Sequence[Target],
) -> list[SweepTarget]:
    """The files of new targets are added to `stored`. An old one keeps the text that it had."""
    known: dict[tuple[str, ...], dict[int, SweepTarget]] = defaultdict(dict)
    for plan in earlier:
        for place, target in enumerate(plan.aims):
            known[_content(target)][plan.target_index(place)] = target
    fresh = max((index for alike in known.values() for index in alike), default=-1) + 1
    found, added = list[SweepTarget](), dict[int, int]()
    for new in aims:
        alike = known[_content(new)]
        same = (
            index
            for index, old in alike.items()
            if not old.hole or _is_unchanged(old, stored[old.source], new, sources[new.source])
        )
        if (index := next(same, None)) is None:
            if new.hole and new.source not in added:
                added[new.source] = len(stored)
                stored.append(sources[new.source])
            found.append(
                new.model_copy(update={"index": fresh, "source": added.get(new.source, 0)})
            )
            fresh += 1
            continue
        old = alike.pop(index)
        kept = old.model_dump(include={"source", "snapshot", "sorries"})
        found.append(new.model_copy(update=kept | {"index": index}))
        if new.hole:  # Lean's worker may have been built anew since.
            now = sources[new.source]
            source = now.source.model_copy(update={"text": stored[old.source].source.text})
            stored[old.source] = now.model_copy(update={"source": source})
    return found


def grown(
    earlier: Sequence[Plan], stored: Sequence[Target], plan: Plan, sources: Sequence[Target]
) -> tuple[Plan, list[Target]]:
    """With the files that its targets, and all earlier ones, are in."""
    search, files = _search(earlier, plan.search), list(stored)
    arms = tuple(
        arm.model_copy(update={"searches": not search or allowance(arm.settings) > search.timeout})
        for arm in _arms(earlier, plan.arms)
    )
    aims = tuple(_targets(earlier, files, plan.aims, sources))
    return plan.model_copy(update={"arms": arms, "aims": aims, "search": search}), files
