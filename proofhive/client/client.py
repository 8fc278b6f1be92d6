"""The Python client. Ray runs in a process of its own, so the caller's Ray is never touched."""

import functools
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from actors.system.deadline import Deadline
from lean_pool.project.sandbox import Sandbox
from messages.base import ProofhiveError
from messages.notices import CandidatesChecked, Complaint
from messages.orders import CheckCandidates, RunTactics
from proofhive.client.arguments import (
    Folder,
    Problems,
    TextOrPath,
    single_target,
)
from proofhive.client.data_options import AnalysisOptions, Data, NotebookOptions
from proofhive.client.job import Job
from proofhive.client.options import Options
from proofhive.client.pairs import check_pairs
from proofhive.client.queries import check_order, checks_of, with_hole
from proofhive.client.results import Check, Result, Results, Verification
from proofhive.client.runner import JobRunner, Targets, folder_of
from proofhive.client.steps import GoalState, TacticError, first_state, next_states, order_of
from proofhive.jobs.prove import ProveRequest
from proofhive.jobs.verify import verify
from proofhive.settings.resolve import without_models
from proofhive.sweeps.comparison import Comparison

if TYPE_CHECKING:
    from proofhive.client.data_results import Analysis, Descriptions, Notebook


def _wait(job: Job) -> Results:
    """If the wait is interrupted, the job stops."""
    try:
        return job.result()
    finally:
        job.cancel()


class Client:
    """Starts a team on first use, or uses the one that `proofhive up` left running.

    `address` is that of a Ray cluster which this machine is a node of. `options` hold for every
    call that does not give its own.
    """

    def __init__(self, address: str | None = None, **options: Unpack[Options]) -> None:
        self._runner = JobRunner(address, options)
        self._session = secrets.token_hex(8)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancel this client's jobs, keep what they proved, and end the team if it is its own."""
        self._runner.close()

    def submit(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Job:
        """Start a job. This returns once the targets are read and their imports built."""
        return self._runner.launch(self._runner.request(targets, options), write=write, out=out)

    def prove(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        """Close the holes of Lean text, files, folders or data sets."""
        return _wait(self.submit(targets, write=write, out=out, **options))

    def repair(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        leave_sorry: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        """Mend the proofs that have errors, in Lean text, files or folders."""
        request = self._runner.request(targets, options, "repair")
        return _wait(self._runner.launch(request, write=write, out=out, partial=leave_sorry))

    def shorten(
        self,
        targets: Targets,
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Results:
        """Make right proofs short and plain, in Lean text, files or folders. It asks no model."""
        request = self._runner.request(targets, options, "shorten")
        return _wait(self._runner.launch(request, write=write, out=out))

    def evaluate(
        self,
        problems: Problems,
        *,
        completions: Folder = None,
        out: Folder = None,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> Results:
        """Measure a model alone on data sets, or score its `completions`. See `Results.scores`."""
        listed = [problems] if isinstance(problems, str | os.PathLike) else problems
        given: Mapping[str, Any] = self._runner.options | options
        if completions:  # The client's own model is for its other calls.
            given = {
                k: v for k, v in given.items() if k in options or k not in ("provider", "model")
            }
        request = ProveRequest.for_evaluation(
            [os.fspath(each) for each in listed],
            given,
            folder_of(completions),
            unsafe=unsafe_no_sandbox,
        )
        return _wait(self._runner.launch(request, out=out))

    def prove_many(
        self,
        targets: Iterable[TextOrPath],
        *,
        write: bool = False,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Iterator[Result]:
        """Each hole's result as it becomes final. None is kept in memory.

        A text's `row` is its place among the targets, from 1. If some input was bad,
        ProofhiveError is raised after the last result. Leaving the loop stops the job.
        """
        yield from self._runner.stream(targets, write, out, options)[1]

    def check(
        self,
        target: TextOrPath,
        candidates: Iterable[str],
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> list[Check]:
        """Lean's word on each candidate, in order, for a text or `FILE[:LINE]` with one hole.

        A candidate is a tactic block or a whole theorem, bare or in a reply's last code block.
        """
        texts = [candidates] if isinstance(candidates, str) else list(candidates)
        settings, merged = without_models(self._runner.options | options)
        host = self._runner.host("prover", merged.jobs)
        with Deadline(merged.time_limit).enforced("nothing is checked"):
            order = check_order(target, texts, settings, merged, unsafe=unsafe_no_sandbox)
            answer = host.ask(order, CandidatesChecked)
        return checks_of(texts, answer)

    def check_many(
        self,
        pairs: Iterable[tuple[str, str | None]],
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> list[Check]:
        """A verdict for each pair of a statement and a model's raw reply, in order.

        A reply's last code block is checked as it is written, up to its first error.
        """
        settings, merged = without_models(self._runner.options | options)
        host = self._runner.host("prover", merged.jobs)
        with Deadline(merged.time_limit).enforced("nothing is checked"):
            sandbox = Sandbox.required(unsafe=unsafe_no_sandbox)
            return check_pairs(host, pairs, settings, merged, sandbox)

    def open_goal(self, target: TextOrPath, **options: Unpack[Options]) -> GoalState:
        """The first state of a tree search, for a text or `FILE[:LINE]` with one hole."""
        settings, merged = without_models(self._runner.options | options)
        host = self._runner.host("prover", merged.jobs)
        order = RunTactics(
            target=single_target(with_hole(target), merged, pin=True),
            tactics=(),
            settings=settings,
            checkers=merged.jobs,
            session=self._session,
        )
        return first_state(host, order)

    def run_tactics(
        self, state: GoalState, tactics: Iterable[str], *, timeout: float | None = None
    ) -> list[GoalState | TacticError]:
        """What each tactic makes of the state, in order. `timeout` is for each of them."""
        texts = [tactics] if isinstance(tactics, str) else list(tactics)
        if timeout is not None:
            timeout = without_models({"timeout": timeout})[0].timeout
        host = self._runner.host("prover", order_of(state).checkers)
        return next_states(host, state, texts, timeout)

    def finish(self, state: GoalState) -> Check:
        """Put the tactics that lead to a state through the gate, as one proof."""
        order, proof = order_of(state), "\n".join(state.tactics) or "skip"
        seconds = order.settings.timeout * max(1, len(state.tactics))
        check = CheckCandidates(
            target=order.target,
            candidates=(proof,),
            settings=order.settings.model_copy(update={"timeout": seconds}),
            checkers=order.checkers,
        )
        answer = self._runner.host("prover", order.checkers).ask(check, CandidatesChecked)
        return Check(**dict(answer.results[0]))

    def verify(
        self,
        original: TextOrPath,
        candidate: TextOrPath,
        *,
        unsafe_no_sandbox: bool = False,
        **options: Unpack[Options],
    ) -> Verification:
        """Whether a whole file or text proves all that the original states. It needs no team."""
        given = self._runner.options | options
        settings, merged = without_models(given)
        with Deadline(merged.time_limit).enforced("nothing is verified"):
            sandbox = Sandbox.required(unsafe=unsafe_no_sandbox)
            seconds = settings.timeout if "timeout" in given else None
            return verify(original, candidate, sandbox, settings, merged, seconds)

    def analyze(
        self, question: str, data: Data = (), **options: Unpack[AnalysisOptions]
    ) -> "Analysis":
        """Answer a question about files or DataFrames, with a value that code computed."""
        return self._runner.data_call().analyze(question, data, options)

    def describe(self, data: Data, *, reading: Mapping[str, Any] | None = None) -> "Descriptions":
        """The tables, columns and types of each file or DataFrame. It needs no team."""
        from proofhive.client.data_calls import describe

        return describe(data, reading)

    def notebook(
        self, task: str = "", data: Data = (), **options: Unpack[NotebookOptions]
    ) -> "Notebook":
        """Write a notebook for a task, or repair the one in `source`."""
        return self._runner.data_call().notebook(task, data, options)

    def sweep(
        self,
        spec: str | os.PathLike[str] | Mapping[str, Any],
        *,
        out: Folder = None,
        **options: Unpack[Options],
    ) -> Comparison:
        """Run a sweep, from a spec's file or from the same as a dict, and return its verdict."""
        from proofhive.sweeps.job import SweepJob
        from proofhive.sweeps.request import SweepRequest

        request = SweepRequest.read(spec, self._runner.options | options)
        self._runner.check_open()
        problems: list[str] = []
        job = SweepJob.create(request, problems.append, out=folder_of(out))
        for notice in self._runner.start(job):
            if isinstance(notice, Complaint):
                problems.append(notice.message)
        if not (found := job.comparison()):
            raise ProofhiveError(" ".join(problems))
        return found.model_copy(update={"remarks": (*problems, *found.remarks)})


def runner_of(client: Client) -> JobRunner:
    """For the code in this package that is built on a client."""
    return client._runner


@functools.cache
def _shared() -> Client:
    return Client()


def prove(
    targets: Targets, *, write: bool = False, out: Folder = None, **options: Unpack[Options]
) -> Results:
    """`Client.prove`, on a team that stays until Python exits."""
    return _shared().prove(targets, write=write, out=out, **options)


def analyze(question: str, data: Data = (), **options: Unpack[AnalysisOptions]) -> "Analysis":
    """`Client.analyze`, on a team that stays until Python exits."""
    return _shared().analyze(question, data, **options)


def describe(data: Data, *, reading: Mapping[str, Any] | None = None) -> "Descriptions":
    """`Client.describe`."""
    return _shared().describe(data, reading=reading)


def notebook(task: str = "", data: Data = (), **options: Unpack[NotebookOptions]) -> "Notebook":
    """`Client.notebook`, on a team that stays until Python exits."""
    return _shared().notebook(task, data, **options)
