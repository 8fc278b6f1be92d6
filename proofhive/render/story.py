"""What a prover's agent did in a turn, and what it told the next one, in a sentence."""

from collections.abc import Iterable, Iterator
from typing import Any

from messages.prover import events as e
from messages.tactics import gist
from proofhive.render.results import count


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{gist(name)}`" for name in names)


def _proposed(event: e.Proposed) -> Iterator[str]:
    if event.attempts and not event.attempts[0].text:
        yield f"asks for {event.attempts[0].explanation}"
    elif event.method:
        whose = {"given": " of yours", "model": " from the model", "induction": " by induction"}
        noun = "sketch" if event.method == "sketch" else "candidate"
        yield f"proposes {count(len(event.attempts), noun)}{whose.get(event.method, '')}"


def _checked(event: e.Checked) -> Iterator[str]:
    failed = [verdict for verdict in event.verdicts if verdict.tag]
    if event.used:
        yield f"the search took {count(event.searched_steps, 'step')}"
        yield f"its proof comes from the rules {_quoted(event.used)}"
    elif event.searched_steps and failed:
        yield gist(failed[0].message)
    elif failed:
        yield f"{count(len(failed), 'candidate')} failed"


def _did(event: Any) -> Iterator[str]:
    match event:
        case e.StrategySet():
            yield f"{event.reason} ({event.strategy})"
        case e.Proposed():
            yield from _proposed(event)
        case e.Checked():
            yield from _checked(event)
        case e.Gated(ruling=None):
            yield "the step is proved"
        case e.Gated(ruling=ruling):
            yield f"the gate {'refuses' if ruling and ruling.fault else 'accepts'} a proof"
        case e.Disproved():
            yield str(event.counterexample)
        case e.Sketched() if event.steps:
            yield f"splits a sketch into {count(len(event.steps), 'step')}"


def _diagnosis(said: e.Diagnosis) -> Iterator[str]:
    found = [
        *(f"`{name}` does not exist" for name in said.unknown),
        *(f"`{name}` does not fit" for name in said.mismatched),
        *(f"{_quoted([text])} works, but leaves goals" for text in said.promising),
        *(f"the rule {_quoted([name])} only crashes Lean" for name in said.faulty),
        *(["more time would not help that search"] if said.is_too_narrow else []),
        *filter(None, [said.advice]),
    ]
    yield from found
    if said.failure and not found:
        yield f"the commonest failure is: {said.failure.replace('_', ' ')}"


def _said(payload: Any) -> Iterator[str]:
    match payload:
        case e.Findings():
            if payload.lemmas or payload.offer:
                yield f"finds {count(payload.lemmas, 'lemma')}"
            for name, others in payload.replacements.items():
                yield f"for `{name}`, {_quoted(others) or 'none'}"
            for tactic in payload.offer.unusable if payload.offer else ():
                yield f"Lean cannot read the project's rule {_quoted([tactic])} here"
        case e.Proposal():
            told = {"without": payload.without, "first": payload.lemmas, "with": payload.steps}
            yield from (f"{word} {_quoted(names)}" for word, names in told.items() if names)
        case e.Report() if payload.ran_dry:
            yield "the search ran out of moves"
        case e.Diagnosis():
            yield from _diagnosis(payload)


def told(turn: Any) -> str:
    """Empty for a turn in which nothing happened."""
    checked_first = sorted(turn.events, key=lambda event: not isinstance(event, e.Checked))
    parts = [part for event in checked_first for part in _did(event)]
    return "; ".join([*parts, *_said(turn.sent.payload if turn.sent else None)])
