"""`proofhive analyze`."""

from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from proofhive.cli.command import Command, Topic
from proofhive.cli.data_flags import add_data_file_flags, read_options
from proofhive.cli.flags import add_kernel_job_flags, given_options
from proofhive.cli.follow import JobPrinter, SingleRunView
from proofhive.cli.terminal import show
from proofhive.jobs import analysis
from proofhive.render.results import spending


class AnalysisView(SingleRunView):
    def conclude(self) -> bool:
        if not self.job.state:
            return False
        found = analysis.conclude(self.job)
        show(found.model_dump_json() if self.printer.json else analysis.in_words(found))
        announce(f"Job {found.job}: {spending(self.job.state.usage)}.")
        return found.status == "answered"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION")
    add_data_file_flags(parser, needs_file=False)
    parser.add_argument("--after", metavar="JOB", help="go on from it, with its files and code")
    about = "for an open question: answer its parts, and write a page that cites them"
    parser.add_argument("--report", action="store_true", help=about)
    parser.add_argument("--answer-format", metavar="TEXT", help="such as: two decimals, no unit")
    add_kernel_job_flags(parser, "analyst")


def run(flags: Namespace) -> int:
    printer = JobPrinter(flags)
    own = ("after", "python", "out", "output", "overwrite", "report", "answer_format")
    given = {name: getattr(flags, name) for name in own}
    given |= {"spelling": read_options(flags), "unsafe": flags.unsafe_no_sandbox, "frames": {}}
    job = analysis.create(
        flags.question, flags.files, given_options(flags), printer.complain, **given
    )
    return printer.follow(job, AnalysisView)


SUMMARY = "Answer a question about data files."
EXAMPLES = """\
proofhive analyze "Which region sold most?" sales.csv --provider openai --model ID
proofhive analyze "What drives churn?" data --report -o churn.html"""
COMMAND = Command(Topic.DATA, SUMMARY, EXAMPLES, add_flags, run, AnalysisView)
