"""A sweep as a job: saves its plan, and keeps a result file for each cell."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

from actors.system.files import write_lines
from messages.base import ProofhiveError
from messages.notices import Notice
from messages.settings import Model
from messages.sweeps import SEARCH, Plan, SweepCell
from messages.targets import PLAN_NAME
from proofhive.jobs.base import ClientJob
from proofhive.sweeps import result_files
from proofhive.sweeps.comparison import Comparison
from proofhive.sweeps.data import SweepData, of_log
from proofhive.sweeps.request import SweepRequest
from proofhive.sweeps.verdict import compare
from proofhive.targets.selection import Complain


class SweepJob(ClientJob):
    _asked: SweepRequest | None = None
    _data: SweepData | None = None
    _files: result_files.Writer | None = None

    @classmethod
    def create(cls, request: SweepRequest, complain: Complain, *, out: str | None) -> Self:
        """If `out` holds a sweep, that one grows."""
        config, earlier = request.arms.config, request.earlier(out)
        job = cls._create(config, request.selection(), complain, out, earlier, is_sweep=True)
        job._asked = request
        return job

    def comparison(self) -> Comparison | None:
        """Once the notices have ended, unless the sweep never began."""
        where = {"job": self.folder.id, "folder": str(self.folder.path)}
        return compare(self._data).model_copy(update=where) if self._data else None

    def _plan(self) -> Plan:
        path = self.folder.path / PLAN_NAME
        try:
            return Plan.model_validate_json(path.read_bytes())
        except (OSError, ValueError) as error:
            raise ProofhiveError(f"{path} is missing or damaged; start it afresh.") from error

    def _models(self) -> Iterable[Model]:
        return {model for arm in self._plan().arms for model in arm.settings.models.values()}

    def _save_targets(self) -> int:
        if not self._asked:
            return super()._save_targets()
        plan, sources = self._asked.plan(self._complain_of_input, self.folder)
        self.folder.save_targets(sources)
        write_lines(self.folder.path / PLAN_NAME, [plan.model_dump_json()])
        return len(plan.aims)

    def _begin(self) -> None:
        self._files = result_files.Writer(self.folder.path / result_files.FOLDER, self._plan())

    def _take(self, notice: Notice) -> Iterator[str]:
        try:
            if self._files and isinstance(notice, SweepCell) and notice.arm != SEARCH:
                self._files.write(notice)
        except ProofhiveError as error:
            yield from self._stop_for(error)

    def _end(self) -> tuple[bool, dict[str, int]]:
        """A cell that was logged while no client listened gets its file now."""
        self._data = of_log(self.folder.log)
        if self._data and self._data.plans[0] != self._plan():  # It was stopped before it began.
            self._data = None
        cells = self._data.cells if self._data else []
        if self._data and self._files:
            with (
                contextlib.suppress(ProofhiveError) if self.is_stopped else contextlib.nullcontext()
            ):
                self._files.keep_only(cell for cell in cells if cell.outcome != "not_run")
        is_whole = bool(self._data) and not any(cell.is_missing for cell in cells)
        return is_whole, dict(Counter(cell.outcome for cell in cells))
