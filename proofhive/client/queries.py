"""The orders for questions that need no job, and their answers. Every front end shares these."""

from collections.abc import Sequence
from pathlib import Path

from lean_pool.text.lexer import tokens
from messages.base import ProofhiveError
from messages.notices import CandidatesChecked
from messages.orders import CheckCandidates, Lookup
from messages.settings import Settings
from proofhive.client.arguments import TextOrPath, single_target, tactic_block
from proofhive.client.results import Check
from proofhive.settings.options import CallOptions
from proofhive.targets.scope import search_scope

MAX_LEMMAS = 1000


def _blocks(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(tactic_block, texts)))


def check_order(
    target: TextOrPath, texts: Sequence[str], settings: Settings, options: CallOptions
) -> CheckCandidates:
    return CheckCandidates(
        target=single_target(target, options, pin=True),
        candidates=_blocks(texts),
        settings=settings,
        checkers=options.jobs,
    )


def checks_of(texts: Sequence[str], answer: CandidatesChecked) -> list[Check]:
    found = dict(zip(_blocks(texts), answer.results, strict=True))
    return [Check(**dict(found[tactic_block(text)]) | {"candidate": text}) for text in texts]


def search_order(query: str, at: str, count: int, settings: Settings) -> Lookup:
    """A query with anything but words and numbers in it is a pattern."""
    if not 1 <= count <= MAX_LEMMAS:
        raise ProofhiveError(f"--count should be from 1 to {MAX_LEMMAS}.")
    if not query and Path(at).is_dir():
        raise ProofhiveError(
            "Give words or a pattern to search for, or a hole with --at FILE:LINE."
        )
    is_pattern = any(t.kind not in ("word", "number") or t.text == "_" for t in tokens(query))
    target = search_scope(at, settings.backend, needs_goal=not query)
    return Lookup(target=target, query=query, is_pattern=is_pattern, count=count, settings=settings)
