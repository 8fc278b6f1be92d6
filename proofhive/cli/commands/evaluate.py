"""`proofhive evaluate`."""

from argparse import ArgumentParser, Namespace

from actors.system.announce import announce
from messages.notices import Finished, Notice, RunEnded
from messages.settings import EVALUATION_TIMEOUT_S, Group
from messages.tactics import gist
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_job_flags, add_setting_flags, add_unsafe_flag, given_options
from proofhive.cli.follow import JobPrinter, JobView
from proofhive.cli.terminal import show
from proofhive.jobs.folder import SCORES
from proofhive.jobs.prove import ProveJob, ProveRequest
from proofhive.render.results import headline, place, spending

CALLS = (
    "model", "prompts", "temperature", "reasoning", "reply_tokens", "concurrency",
    "requests_per_minute", "retries", "silence_s", "time_limit",
)  # fmt: skip
GROUPS = (
    Group.ATTEMPTS,
    Group.ROWS,
    Group.POLICY,
    Group.LEAN,
    Group.PARALLEL,
    Group.PROVIDER,
    Group.BUDGET,
)


class EvaluationView(JobView[ProveJob]):
    job_type, noun = ProveJob, "attempt"

    def __init__(self, printer: JobPrinter, job: ProveJob) -> None:
        super().__init__(printer, job)
        self._said: set[str] = set()

    def _say_once(self, about: str, message: str) -> None:
        if about not in self._said:
            self._said.add(about)
            announce(message)

    def take(self, notice: Notice) -> None:
        if isinstance(notice, RunEnded):
            result = notice.result
            why = "" if result.closed else f": {gist(result.reason)}"
            fields = result.model_dump(mode="json", exclude={"job"})
            self.printer.progress.step("run_ended", headline(result) + why, fields)
        for result in notice.results if isinstance(notice, Finished) else ():
            if self.printer.json:
                show(result.model_dump_json())
            if result.is_untried:
                self.printer.complained = True
                self._say_once(place(result), f"{place(result)} is left out: {result.reason}")
            elif result.is_missing:
                cause = result.reason.partition(":")[0]
                self._say_once(cause, f"An attempt is missing: {gist(result.reason)}")

    def conclude(self) -> bool:
        tally, folder = self.job.tally, self.job.folder
        scores = tally.scores()
        spent = [f"{spending(tally.usage)}."] if tally.usage.tokens else []
        (announce if self.printer.json else show)("\n".join([*scores.lines(), *spent]))
        announce(f"Job {folder.id}. The figures are in {folder.path / SCORES}.")
        return not scores.missing


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PROBLEMS", help="a .jsonl data set")
    add(
        "--completions",
        metavar="FILE",
        help="score these replies: JSON lines, each with `name` and `completion`",
    )
    about = f"for Lean's check of one reply (default: {EVALUATION_TIMEOUT_S})"
    add("--timeout", metavar="SECONDS", help=about)
    add_job_flags(parser)
    add_unsafe_flag(parser)
    add_setting_flags(parser, *GROUPS, *CALLS)


def run(flags: Namespace) -> int:
    printer, options = JobPrinter(flags), given_options(flags)
    unsafe = flags.unsafe_no_sandbox
    request = ProveRequest.for_evaluation(flags.paths, options, flags.completions, unsafe=unsafe)
    job = ProveJob.create(request, printer.complain, out=flags.out, write=False)
    return printer.follow(job, EvaluationView)


SUMMARY = "Measure a model alone: pass@k on a data set."
EXAMPLES = """\
proofhive evaluate minif2f.jsonl --provider local --model ID --attempts 8
proofhive evaluate minif2f.jsonl --completions replies.jsonl --json"""
COMMAND = Command(Topic.MODELS, SUMMARY, EXAMPLES, add_flags, run, EvaluationView)
