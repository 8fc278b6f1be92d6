"""`proofhive prove`."""

import argparse
import os
import time
from pathlib import Path
from typing import Any

from lean_pool.project.sources import read_text
from messages.base import ProofhiveError
from messages.notices import FileSettled, Finished, Notice, RunEnded
from messages.providers import ADDRESSES
from proofhive.cli.follow import Printer, printed
from proofhive.cli.terminal import say
from proofhive.jobs import patches as edits
from proofhive.jobs.folder import PROOFS
from proofhive.jobs.host import in_ray_job
from proofhive.jobs.prove import ProveJob
from proofhive.render import results as words
from proofhive.settings.layers import Options, read_layers
from proofhive.settings.resolve import configure
from proofhive.targets import lean as targets

WORK = ProveJob


class Shown:
    def __init__(self, printer: Printer, work: ProveJob) -> None:
        self._printer, self.work = printer, work

    def take(self, notice: Notice) -> None:
        printer = self._printer
        match notice:
            case RunEnded(result=result):
                text = f"[{notice.holes_ended}/{notice.holes_found}] {words.headline(result)}"
                fields = result.model_dump(mode="json", exclude={"job", "sketch", "open_goals"})
                printer.progress.step("run_ended", text, fields)
            case Finished():
                for each in notice.results:
                    printer.show(each.model_dump_json() if printer.json else words.describe(each))
            case FileSettled() if notice.patched and not notice.row and not printer.json:
                printer.show("\n" + edits.diff(notice, self.work.record.folder))

    def conclude(self) -> bool:
        printer, tally, folder = self._printer, self.work.tally, self.work.folder
        if tally.statuses or not (printer.complained or printer.interrupted):
            say(tally.summary(time.monotonic() - printer.started))
        parts = [f"Job {folder.id}."]
        if self.work.record.in_ray_job:
            parts.append(f"At home, `proofhive apply {folder.id} --from ADDRESS` fetches it.")
        elif self.work.has_unwritten:
            parts.append(f"The patch is {folder.patch}; `proofhive apply {folder.id}` puts it in.")
        if (folder.path / PROOFS).exists():
            parts.append(f"The rows' proofs are in {folder.path / PROOFS}.")
        if tally.statuses:
            say(" ".join(parts))
        return tally.all_solved


def _role(text: str) -> tuple[str, dict[str, str]]:
    role, equals, model = text.partition("=")
    provider, colon, rest = model.partition(":")
    if not equals or not model:
        raise ProofhiveError(f"--role {text} is not of the form ROLE=[PROVIDER:]ID.")
    if model == "none" or (colon and provider.lower() in ADDRESSES):
        return role, {"provider": provider, "model": rest}
    return role, {"model": model}


def given_options(flags: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(flags).items() if name in Options.model_fields}
    return given | {"roles": dict(map(_role, flags.roles)) if flags.roles else None}


def _paths(flags: argparse.Namespace) -> list[str]:
    paths = [*flags.paths, *([flags.file] if flags.file else [])]
    if not paths:
        raise ProofhiveError("Name a file or a folder: proofhive prove PATH[:LINE].")
    if flags.line is not None:
        if not flags.file and len(paths) > 1:
            raise ProofhiveError("--line needs --file, or a single PATH.")
        paths[-1] += f":{flags.line}"
    return paths


def selected(flags: argparse.Namespace, paths: list[str], attempts: int = 1) -> targets.Selection:
    """--header is a file, or text in which `\\n` breaks a line."""
    is_file = os.path.isfile(flags.header)  # noqa: PTH113 - Path raises for a long text
    header = read_text(Path(flags.header)) if is_file else flags.header.replace("\\n", "\n")
    return targets.check(
        targets.Selection(
            paths=tuple(os.fsencode(path).decode(errors="replace") for path in paths),
            project=flags.project,
            header=header,
            split=flags.split,
            attempts=attempts,
        )
    )


def lasting(out: str | None) -> str | None:
    """Ray deletes a job's working folder."""
    if out and in_ray_job() and Path(out).resolve().is_relative_to(Path.cwd()):
        say(f"--out {out} would not outlive this Ray job, so the usual folder is used.")
        return None
    return out


def run(flags: argparse.Namespace) -> int:
    def job(printer: Printer) -> int:
        options, paths = given_options(flags), _paths(flags)
        config = configure(read_layers(options), trust=flags.trust_base_url)
        selection, said = selected(flags, paths, flags.attempts), list[str]()
        files = targets.wanted_files(paths, said.append)
        for message in said:
            printer.complain(message)
        if not files:
            if not said:
                say("No holes found.")
            return 2 if said else 0
        work = ProveJob.begin(selection, options, config, out=lasting(flags.out), write=flags.write)
        return printer.follow(
            Shown(printer, work), lambda: work.prepare(files, (), said, printer.complain)
        )

    return printed(flags, job)
