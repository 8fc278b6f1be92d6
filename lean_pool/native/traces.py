"""Words the worker's requests about whole proofs, and reads its answers. It counts in bytes."""

from lean_pool.backend.goals import Goal, Traced
from lean_pool.backend.traces import Measurement, StepError, StepRun, Trace
from lean_pool.native import calls
from lean_pool.native.calls import Json
from lean_pool.text.blocks import Span, blocks


def _offset_in(data: bytes, offset: int) -> int:
    return len(data[:offset].decode(errors="ignore"))


def span_in(data: bytes, found: Json) -> Span:
    return Span(_offset_in(data, found["start"]), _offset_in(data, found["stop"]))


def call(state: calls.State, proof: str, limits: Json, *, goes_on: bool) -> calls.Trace:
    closing = [len(proof[: block[0].start].encode()) for block in blocks(proof)]
    return calls.Trace(state, proof, closing, goes_on, limits)


def read(goal: Goal, proof: str, answer: Json) -> tuple[Trace, dict[Goal, int]]:
    """With the numbers under which the worker has saved its goals."""
    data, steps, states = proof.encode(), {}, {}

    def saved(span: Span, found: list[int] | None, *, is_after: bool) -> Goal | None:
        if not found:
            return None
        made = Goal(Traced(goal, proof, span, is_after), others=found[1] - 1)
        states[made] = found[0]
        return made

    for step in answer["steps"]:
        span = span_in(data, step)
        before = saved(span, step["before"], is_after=False)
        after = saved(span, step["after"], is_after=True)
        steps[span] = StepRun(step["heartbeats"], step["acted"], step["unused"], before, after)
    errors = [
        StepError(**each | {"offset": _offset_in(data, each["offset"])})
        for each in answer["failures"]
    ]
    return Trace(errors, steps, tuple(answer["rests_on"])), states


def measurement(text: str, answer: Json) -> Measurement:
    warnings = [(span_in(text.encode(), each), each["text"]) for each in answer["warnings"]]
    return Measurement(answer["heartbeats"], answer["errors"], warnings)
