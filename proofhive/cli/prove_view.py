"""How a job of `prove`, `repair` or `shorten` is shown."""

import time

from actors.system.announce import announce
from messages.notices import FileSettled, Finished, Notice, RunEnded
from messages.results import Result
from proofhive.cli.follow import JobPrinter, JobView
from proofhive.cli.terminal import show
from proofhive.jobs import patches
from proofhive.jobs.folder import PROOFS
from proofhive.jobs.prove import ProveJob
from proofhive.render import github
from proofhive.render.results import describe, details, headline, is_change, place
from proofhive.targets import sorrydb


def _about(result: Result) -> str:
    """The details of a changed proof leave that to the diff."""
    return "\n".join([*details(result), *([result.proof or ""] if is_change(result) else [])])


def _annotation(result: Result) -> str:
    """GitHub counts columns from 1, and takes them only for one line."""
    where = {"line": result.row or result.line}
    if not result.row and result.end_line == result.line:
        where |= {
            "col": result.column + 1,
            "endColumn": max(result.end_column or 0, result.column + 1),
        }
    elif not result.row:
        where |= {"endLine": result.end_line or result.line}
    is_wrong = result.status == "disproved" or (result.error and not result.closed)
    title = f"{result.status}: {result.declaration}"
    return github.annotation(
        "notice" if result.closed else "error" if is_wrong else "warning",
        result.file,
        title,
        _about(result),
        **where,
    )


class ProveView(JobView[ProveJob]):
    job_type, noun = ProveJob, "hole"

    def __init__(self, printer: JobPrinter, job: ProveJob) -> None:
        super().__init__(printer, job)
        self._rows: list[tuple[str, ...]] = []

    def _is_cut_off(self, result: Result) -> bool:
        """After Ctrl-C there may be thousands of these, and the summary counts them."""
        return self.job.is_stopped and result.is_unfinished

    def _show(self, result: Result) -> None:
        if self.printer.json:
            show(result.model_dump_json())
        elif self.printer.format == "github":
            show(_annotation(result))
            self._rows.append((place(result), result.declaration, result.status, _about(result)))
        elif not self._is_cut_off(result):
            show(describe(result))

    def take(self, notice: Notice) -> None:
        printer = self.printer
        match notice:
            case RunEnded(result=result) if not self._is_cut_off(result):
                text = f"[{notice.holes_ended}/{notice.holes_found}] {headline(result)}"
                fields = result.model_dump(mode="json", exclude={"job", "sketch", "open_goals"})
                printer.progress.step("run_ended", text, fields)
            case Finished():
                for each in notice.results:
                    self._show(each)
            case FileSettled() if notice.patched and not notice.row and printer.format == "text":
                show("\n" + patches.diff(notice, self.job.patch_folder))

    def conclude(self) -> bool:
        printer, tally, folder = self.printer, self.job.tally, self.job.folder
        is_whole = self.job.record.finished and not printer.complained
        summary = tally.summary(time.monotonic() - printer.started, is_whole=is_whole)
        if tally.statuses or is_whole:
            announce(summary)
        if printer.format == "github":
            github.add_summary(f"proofhive {self.job.record.command}: {summary}", self._rows)
        parts = [f"Job {folder.id}."]
        if self.job.record.in_ray_job:
            parts.append(f"At home, `proofhive apply {folder.id} --from ADDRESS` fetches it.")
        elif self.job.has_unwritten:
            root = f", for {self.job.patch_folder}" if self.job.record.patch_folder else ""
            apply = f"`proofhive apply {folder.id}` puts it in"
            parts.append(f"The patch is {folder.patch}{root}; {apply}.")
        if (folder.path / PROOFS).exists():
            parts.append(f"The rows' proofs are in {folder.path / PROOFS}.")
        if (folder.path / sorrydb.PROOFS).exists():
            parts.append(f"SorryDB's list of proofs is {folder.path / sorrydb.PROOFS}.")
        if tally.statuses:
            announce(" ".join(parts))
        return tally.all_solved
