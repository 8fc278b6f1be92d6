"""What limits a verdict: contamination, the five caveats, and what was counted apart. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from messages.settings import Settings
from messages.sweeps import SweepCell
from proofhive.render.results import AUTHORS, count
from proofhive.sweeps.data import SweepData

UNSTABLE_MISSING, UNSTABLE_SEEDS = 0.1, 0.5


def contamination(sweep: SweepData, arms: Collection[str]) -> list[str]:
    """Each sign that these arms did not all face the same targets."""
    signs = []
    counts: dict[str, set[int]] = defaultdict(set)
    snapshots: dict[str, set[str]] = defaultdict(set)
    files: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for target in (target for plan in sweep.plans for target in plan.aims):
        snapshots[target.id].add(target.snapshot)
    for cell in sweep.cells:
        if cell.arm not in arms or cell.is_missing:
            continue
        if cell.outcome == "already_solved":
            signs.append(f"{cell.arm} found {cell.target} already solved")
        if cell.snapshot:
            snapshots[cell.target].add(cell.snapshot)
        if cell.original_sorry is not None:
            counts[cell.target].add(cell.original_sorry)
            if not cell.snapshot:  # A proof that was written back shifts the lines in a name.
                files[re.sub(r"_L\d+$", "", cell.target)][cell.arm].add(cell.original_sorry)
    moved = [name for name, seen in counts.items() if len(seen) > 1]
    moved += [name for name, seen in files.items() if len(set(map(frozenset, seen.values()))) > 1]
    signs += [f"{name} began with different numbers of sorries" for name in moved]
    return signs + [f"{n} was not the same snapshot" for n, x in snapshots.items() if len(x) > 1]


def _budget(settings: Settings) -> str:
    calls = settings.calls
    parts = [f"{settings.timeout:g} s", count(settings.iterations, "iteration")]
    parts += [f"{calls.max_tokens:,} tokens"] if calls.max_tokens else []
    return ", ".join(parts + ([f"${calls.max_cost:g}"] if calls.max_cost else []))


def _budgets(sweep: SweepData) -> str:
    said = {arm.name: _budget(arm.settings) for plan in sweep.plans for arm in plan.arms}
    for arm, numbers in sweep.iterations.items():
        said.setdefault(arm, f"{' or '.join(map(str, sorted(numbers)))} iterations")
    each = {arm: said.get(arm, "not stated") for arm in sweep.arms}
    if len(set(each.values())) == 1:
        return f"{each[sweep.arms[0]]} per cell" if said else "not stated"
    return "a cell has, " + "; ".join(f"in {arm}, {text}" for arm, text in each.items())


def _stability(tries: Sequence[Sequence[SweepCell]]) -> str:
    cells = [cell for each in tries for cell in each]
    missing = sum(cell.is_missing for cell in cells)
    ran = [[cell.outcome == "solved" for cell in each if not cell.is_missing] for each in tries]
    solved = [each for each in ran if any(each) and len(each) > 1]
    mixed = sum(not all(each) for each in solved)
    facts = f"{missing} of its {count(len(cells), 'cell')} are missing"
    if solved:
        facts += f", and its seeds disagree on {mixed} of the {len(solved)} that it solved"
    if missing > UNSTABLE_MISSING * len(cells) or mixed > UNSTABLE_SEEDS * len(solved):
        return f"unstable: {facts}. Replace it with a steadier baseline"
    if not any(len(each) > 1 for each in ran):
        return f"not known, since no target has two seeds; {facts}"
    return f"stable: {facts}"


def _isolation(sweep: SweepData) -> str:
    if signs := contamination(sweep, sweep.arms):
        return f"broken: {'; '.join(signs[:3])}"
    ran = [cell for cell in sweep.cells if not cell.is_missing]
    if ran and all(cell.snapshot for cell in ran):
        return "confirmed: all cells of a target have one snapshot hash"
    return "not confirmed: some results record no snapshot" if ran else "not confirmed: no cell ran"


def caveats(sweep: SweepData, baseline: Sequence[Sequence[SweepCell]]) -> dict[str, str]:
    def stated(name: str) -> str:
        texts = dict.fromkeys(filter(None, (getattr(plan, name) for plan in sweep.plans)))
        return "; ".join(texts) or "not stated"

    return {
        "Domain": stated("domain"),
        "API tier": stated("api_tier"),
        "Budget": _budgets(sweep),
        "Baseline stability": _stability(baseline),
        "Isolation": _isolation(sweep),
    }


def _credit(sweep: SweepData) -> Iterator[str]:
    """Where an arm with a model owes proofs to the search."""
    for arm in sweep.arms:
        cells = [cell for cell in sweep.cells if cell.arm == arm]
        authors = Counter(cell.proved_by for cell in cells if cell.proved_by)
        has_model = any(a.name == arm and a.settings.models for p in sweep.plans for a in p.arms)
        if (has_model or any(cell.usage.tokens for cell in cells)) and set(authors) - {"model"}:
            parts = (f"{number} by {AUTHORS[who]}" for who, number in authors.most_common())
            yield f"The cells of {arm} were proved: {', '.join(parts)}."


def _partial_progress(sweep: SweepData) -> Iterator[str]:
    solved = {cell.target for cell in sweep.cells if cell.outcome == "solved"}
    steps = Counter[str]()
    for cell in (cell for cell in sweep.cells if cell.target not in solved):
        steps[cell.arm] += cell.accepted
    if steps.total():
        each = ", ".join(f"{steps[arm]} of {arm}'s" for arm in sweep.arms)
        yield f"On the targets that no arm solved, Lean accepted these steps: {each}."


def remarks(sweep: SweepData) -> Iterator[str]:
    if apart := {cell.target for cell in sweep.apart}:
        yield (
            f"The search that all arms share settled {count(len(apart), 'target')}, "
            "counted apart from the above."
        )
    yield from _credit(sweep)
    yield from _partial_progress(sweep)
    if resting := sum(cell.outcome == "sorry_decreased" for cell in sweep.cells):
        yield f"{count(resting, 'cell')} ended as sorry_decreased, which does not count as solved."
    for aside in (each for plan in sweep.plans for each in plan.aside):
        yield f"Set aside: {aside.target} ({aside.reason})."
    yield from sweep.remarks
