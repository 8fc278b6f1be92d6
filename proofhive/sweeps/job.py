"""A sweep as a job: makes its plan, and keeps a result file for each cell."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from messages.base import ProofhiveError
from messages.notices import Notice
from messages.settings import Model
from messages.sweeps import SEARCH, Plan, SetAside, SweepCell, SweepTarget
from messages.targets import PLAN_NAME, Target
from proofhive.jobs.base import ClientJob
from proofhive.jobs.folder import replace
from proofhive.jobs.prove import renew_targets
from proofhive.sweeps import result_files as files
from proofhive.sweeps import targets as aims
from proofhive.sweeps.arms import ArmSettings
from proofhive.sweeps.comparison import Comparison
from proofhive.sweeps.data import SweepData, of_log
from proofhive.sweeps.spec import Spec
from proofhive.sweeps.verdict import compare
from proofhive.targets import lean as targets
from proofhive.targets.data_files import confine

MAX_CELLS = 1_000_000


def selection_of(spec: Spec) -> targets.Selection:
    about = spec.model_dump(include={"project", "header", "split"})
    paths = (spec.questions,) if spec.questions else spec.targets
    return targets.check(targets.Selection(paths=paths, **about))


def make_plan(
    spec: Spec, lineup: ArmSettings, complain: targets.Complain, *, unsafe: bool = False
) -> tuple[Plan, list[Target]]:
    found: list[SweepTarget | SetAside]
    sources: list[Target] = []
    if spec.questions:
        found = list(aims.questions(Path(spec.questions), complain))
    else:
        wanted = targets.wanted_files(spec.targets, complain)
        finder = targets.TargetFinder(selection_of(spec), lineup.config.settings.backend, complain)
        sources = list(finder.targets(wanted))
        found = list(aims.holes(sources, complain))
    plan = Plan(
        arms=lineup.arms,
        aims=tuple(each for each in found if isinstance(each, SweepTarget)),
        aside=tuple(each for each in found if isinstance(each, SetAside)),
        search=lineup.search,
        confinement=confine(unsafe=unsafe) if spec.questions else None,
        **spec.model_dump(include={"seeds", "domain", "api_tier", "parallel"}),
    )
    if not plan.aims:
        why = "".join(f" {each.target} is set aside: {each.reason}." for each in plan.aside[:5])
        raise ProofhiveError(f"The sweep has no target.{why}")
    if len(plan.aims) * len(plan.arms) * len(plan.seeds) > MAX_CELLS:
        raise ProofhiveError(f"The sweep is over the limit of {MAX_CELLS:,} cells; split it.")
    return plan, sources


class SweepJob(ClientJob):
    _evidence: SweepData | None = None

    def comparison(self) -> Comparison | None:
        """Once the notices have ended, unless the sweep never began."""
        where = {"job": self.folder.id, "folder": str(self.folder.path)}
        return compare(self._evidence).model_copy(update=where) if self._evidence else None

    def _plan(self) -> Plan:
        path = self.folder.path / PLAN_NAME
        try:
            return Plan.model_validate_json(path.read_bytes())
        except (OSError, ValueError) as error:
            raise ProofhiveError(f"{path} is missing or damaged; start it afresh.") from error

    def models(self) -> Iterable[Model]:
        return {model for arm in self._plan().arms for model in arm.settings.models.values()}

    def prepare(
        self, spec: Spec, lineup: ArmSettings, complain: targets.Complain, *, unsafe: bool = False
    ) -> None:
        complaints = []

        def note(message: str) -> None:
            complaints.append(message)
            complain(message)

        plan, sources = make_plan(spec, lineup, note, unsafe=unsafe)
        self.folder.save_targets(sources)
        replace(self.folder.path / PLAN_NAME, [plan.model_dump_json()])
        self.keep(targets=len(plan.aims), complaints=tuple(complaints))

    def prepare_again(self, complain: targets.Complain) -> None:
        super().prepare_again(complain)
        renew_targets(self, complain)

    def _open(self) -> None:
        self._files = files.Writer(self.folder.path / files.FOLDER, self._plan())

    def _take(self, notice: Notice) -> Iterator[str]:
        try:
            if isinstance(notice, SweepCell) and notice.arm != SEARCH:
                self._files.write(notice)
        except ProofhiveError as error:
            if not self.is_stopped:
                yield str(error)
            self.stop()

    def _close(self) -> tuple[bool, dict[str, int]]:
        """A cell that was logged while no client listened gets its file now."""
        self._evidence = of_log(self.folder.log)
        cells = self._evidence.cells if self._evidence else []
        for cell in cells if not self.is_stopped else ():
            if cell.outcome != "not_run":
                self._files.write(cell)
        is_whole = bool(self._evidence) and not any(cell.is_missing for cell in cells)
        return is_whole, dict(Counter(cell.outcome for cell in cells))
