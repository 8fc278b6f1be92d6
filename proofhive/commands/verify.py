"""`proofhive verify`: the gate alone, with no Ray."""

import argparse
import json
from pathlib import Path

from lean_pool.gate import Gate, sandbox
from lean_pool.project import Projects, cannot_check, read_text
from messages.base import ProofhiveError
from messages.pool import LeanError
from messages.settings import Policy
from proofhive.terminal import say, show


def run(flags: argparse.Namespace) -> int:
    original = Path(flags.original)
    text, candidate = read_text(original), read_text(Path(flags.candidate))
    source = Projects().source(original, text)
    policy = Policy(allow_native=bool(flags.allow_native), ban=tuple(flags.ban or ()))
    wrapper = sandbox()
    if not wrapper:
        say("bubblewrap was not found, so Lean reads the candidate outside a sandbox.")
    try:
        ruling = Gate(wrapper).verify(source, candidate, policy)
    except LeanError as error:
        raise ProofhiveError(cannot_check(str(original), error)) from error
    if flags.json:
        verdict = {
            "accepted": not ruling.fault,
            "reason": ruling.fault or "",
            "axioms": ruling.axioms,
        }
        show(json.dumps(verdict | {"sandboxed": bool(wrapper)}, ensure_ascii=False))
    elif ruling.fault:
        show(f"{flags.candidate}: rejected: {ruling.fault}")
    else:
        axioms = f", with the axioms {', '.join(ruling.axioms)}" if ruling.axioms else ""
        show(f"{flags.candidate}: accepted{axioms}")
    return 1 if ruling.fault else 0
