"""`proofhive resume`."""

import argparse

from proofhive.link import in_ray_job
from proofhive.printer import Printer, printed
from proofhive.store import JobFolder
from proofhive.work import Work


def run(flags: argparse.Namespace) -> int:
    def job(printer: Printer) -> int:
        work = Work.again(JobFolder.find(flags.job), trust=flags.trust_base_url)
        changes = {
            "write": work.record.write or flags.write,
            "checkers": flags.jobs or work.record.checkers,
            "in_ray_job": work.record.in_ray_job or in_ray_job(),
            "finished": False,
        }
        work.record = work.record.model_copy(update=changes)
        return printer.follow(work, lambda: work.prepare_again(printer.complain))

    return printed(flags, job)
