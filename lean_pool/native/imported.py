"""Reads an imported theorem's proof from its module's source."""

import contextlib
import itertools
import textwrap
from collections.abc import Sequence

from lean_pool.project.modules import locate
from lean_pool.text.proofs import proof_in, steps_of
from messages.lean import Precedent


def with_proof(theorem: Precedent, folders: Sequence[str]) -> Precedent:
    """It stays without one if the source is gone, or is not what was compiled."""
    path = locate(theorem.module, ".lean", folders)
    if not (path and theorem.lines):
        return theorem
    first, last = theorem.lines
    with contextlib.suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        proof, is_term = proof_in("".join(itertools.islice(file, first, last + 1)))
        steps = () if is_term else tuple(steps_of(textwrap.dedent(proof)))
        return theorem.model_copy(update={"proof": proof, "steps": steps})
    return theorem
