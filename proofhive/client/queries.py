"""The orders for questions that need no job, and their answers. Every front end shares these."""

import contextlib
import textwrap
from collections.abc import Sequence
from pathlib import Path

from actors.prover.replies import final_code
from actors.system.bubblewrap import bubblewrap
from lean_pool.text.answers import declares, tactic_block
from lean_pool.text.hidden import MAY_ADMIT
from lean_pool.text.lexer import tokens
from messages.base import ProofhiveError
from messages.notices import CandidatesChecked
from messages.orders import CheckCandidates, Lookup
from messages.settings import Settings
from proofhive.client.arguments import TextOrPath, as_path, single_target
from proofhive.client.results import Check
from proofhive.settings.options import CallOptions
from proofhive.targets.datasets import with_sorry
from proofhive.targets.scope import search_scope

MAX_LEMMAS = 1000


def _code(candidate: str) -> str:
    """A tactic block, or the declarations of a whole proof. Either may be in a code block."""
    text = candidate.encode(errors="replace").decode()
    code = (final_code(text) or "") if "```" in text else text
    return textwrap.dedent(code).strip() if declares(code) else tactic_block(code)


def _blocks(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_code, texts)))


def with_hole(target: TextOrPath) -> TextOrPath:
    """A statement may end in `:=` or `:= by`, as a data set's do."""
    if not as_path(target) and not MAY_ADMIT.search(str(target)):
        with contextlib.suppress(ValueError):
            return with_sorry(str(target))
    return target


def check_order(
    target: TextOrPath,
    texts: Sequence[str],
    settings: Settings,
    options: CallOptions,
    *,
    unsafe: bool,
    explains: bool = False,
) -> CheckCandidates:
    """The sandbox is installed only for a candidate that cannot be checked without it."""
    candidates, is_confined = _blocks(texts), None
    with contextlib.suppress(ProofhiveError):
        is_confined = not unsafe and bool(bubblewrap(may_install=any(map(declares, candidates))))
    return CheckCandidates(
        target=single_target(with_hole(target), options, pin=True),
        candidates=candidates,
        settings=settings,
        checkers=options.jobs,
        explains=explains,
        is_confined=is_confined,
    )


def checks_of(texts: Sequence[str], answer: CandidatesChecked) -> list[Check]:
    found = {result.candidate: result for result in answer.results}
    return [Check(**dict(found[_code(text)]) | {"candidate": text}) for text in texts]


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
