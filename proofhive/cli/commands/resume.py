"""`proofhive resume`."""

import argparse
from importlib import import_module

from proofhive.cli.follow import Printer, printed
from proofhive.jobs.folder import JobFolder
from proofhive.jobs.host import in_ray_job
from proofhive.settings.layers import checked


def run(flags: argparse.Namespace) -> int:
    def job(printer: Printer) -> int:
        folder = JobFolder.find(flags.job)
        command = import_module(f"proofhive.cli.commands.{folder.record().command}")
        work = command.WORK.again(folder, trust=flags.trust_base_url)
        given = {"max_cost": flags.max_cost, "max_tokens": flags.max_tokens}
        limits = checked({name: v for name, v in given.items() if v is not None}, "--<flag>")
        if limits and not work.record.is_sweep:
            printer.complain("Only a sweep can be given a new budget.")
            return 2
        changes = {
            "write": work.record.write or flags.write,
            "checkers": flags.jobs or work.record.checkers,
            "in_ray_job": work.record.in_ray_job or in_ray_job(),
            "settings": work.record.settings.with_calls(**limits),
            "finished": False,
        }
        work.record = work.record.model_copy(update=changes)
        view = command.Shown(printer, work)
        return printer.follow(view, lambda: work.prepare_again(printer.complain))

    return printed(flags, job)
