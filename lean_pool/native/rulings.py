"""The gate's answers as rulings, and a policy as the gate reads it. Pure."""

from typing import Any

from messages.lean import GATE_CHECKS, Dependency, FileRuling, LeanMessage, Ruling
from messages.settings import Policy

# These are faults that Lean itself has no error for.
GATE_CAUSES = ("forbidden", "statement", "axiom", "kernel", "sorry")
MAX_MESSAGES, MAX_LENGTH = 1000, 100_000


def policy_fields(policy: Policy) -> dict[str, Any]:
    return {"allowNative": policy.allow_native, "banned": policy.ban, "axioms": policy.allow_axioms}


def ruling_of(finding: dict[str, Any]) -> Ruling:
    dependencies = tuple(Dependency(**{"position": None, **d}) for d in finding["dependencies"])
    return Ruling(axioms=tuple(finding["axioms"]), dependencies=dependencies, checks=GATE_CHECKS)


def sole_ruling(answer: dict[str, Any]) -> Ruling:
    """Silence is never success: without a finding, the answer is a rejection."""
    if faults := answer["faults"]:
        messages = dict.fromkeys(fault["message"] for fault in faults)
        return Ruling(fault="\n".join(messages)[:MAX_LENGTH], cause=faults[0]["cause"])
    if not answer["findings"]:
        return Ruling(fault="the gate gave no answer", cause="crash")
    return ruling_of(answer["findings"][0])


def _messages(answer: dict[str, Any], ruling: Ruling) -> list[dict[str, Any]]:
    """A file that is rejected always has an error or a listed `sorry`."""
    said = answer["messages"][:MAX_MESSAGES]
    for fault, place in zip(answer["faults"], answer["places"], strict=True):
        if fault["cause"] in GATE_CAUSES and not (fault["cause"] == "sorry" and answer["sorries"]):
            said.append({"severity": "error", "pos": place, "data": f"refused: {fault['message']}"})
    if ruling.fault and not answer["sorries"] and all(m["severity"] != "error" for m in said):
        said.append({"severity": "error", "pos": {"line": 1, "column": 0}, "data": ruling.fault})
    return [message | {"data": message["data"].strip()[:MAX_LENGTH]} for message in said]


def file_ruling(answer: dict[str, Any], seconds: float) -> FileRuling:
    ruling = sole_ruling(answer)
    if "messages" not in answer:
        return FileRuling(**dict(ruling), seconds=seconds)
    messages = tuple(map(LeanMessage.model_validate, _messages(answer, ruling)))
    sorries = answer["sorries"][:MAX_MESSAGES]
    return FileRuling(**dict(ruling), seconds=seconds, messages=messages, sorries=sorries)
