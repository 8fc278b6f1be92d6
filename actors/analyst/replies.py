"""Reads the text of a model that did not call its tool. Pure."""

import contextlib
import json
import re
import textwrap
from typing import Any, cast

from actors.llm.markdown import code_blocks, without_reasoning
from messages.analyst.events import Assessment, Judged, Routed

ITEM = re.compile(r"(?im)^([ \t]*)[*#]*(?:(?:step +)?\d+[.):]\**|[-*•]) +(\S.*)")
VERDICTS = re.compile(r"\b(SUCCESS|NEEDS[_ ]REFINEMENT|FAILED)\b")
MOST_STEPS = 12


def _spoken(reply: str) -> str:
    return without_reasoning(reply).strip()


def _fields(reply: str) -> dict[str, Any]:
    fenced = code_blocks(reply, ["json"])
    with contextlib.suppress(ValueError, RecursionError):
        found = json.loads(fenced[0] if fenced else reply)
        return found if isinstance(found, dict) else {"steps": found}
    return {}


def steps(reply: str) -> tuple[str, ...]:
    """From JSON, or from a numbered or bulleted list. Other prose is one step."""
    listed = _fields(text := _spoken(reply)).get("steps")
    if isinstance(listed, list):
        found = [" ".join(map(str, x.values())) if isinstance(x, dict) else str(x) for x in listed]
    else:
        items, found = ITEM.findall(text), []
        for margin, item in items:
            if len(margin) > len(items[0][0]):
                found[-1] += f" {item}"
            else:
                found.append(item)
    return tuple(step.strip()[:1000] for step in found or [text] if step.strip())[:MOST_STEPS]


def code(reply: str) -> str:
    text = _spoken(reply)
    blocks = code_blocks(text, ["python", "py", "python3"])
    chosen = [block for block in blocks if re.search(r"\banswer\b", block)] or blocks
    return textwrap.dedent(chosen[-1] if chosen else text).strip()


def verdict(reply: str) -> Judged:
    """It must stand alone, at the start of a line, and be the only one that is named."""
    fields = _fields(text := _spoken(reply))
    said = str(fields.get("verdict", text))
    named = {word.replace(" ", "_") for word in VERDICTS.findall(said)}
    alone = re.search(
        rf"(?m)^[\s*#`]*((?i:verdict)\W*)?{VERDICTS.pattern}[*`]*\s*($|[.:,–—-])", said
    )
    if len(named) == 1 and alone:
        reason = str(fields.get("reason", VERDICTS.sub("", text, 1).strip(" \n*:.-")))
        return Judged(verdict=cast(Assessment, named.pop()), reason=reason[:2000])
    return Judged(verdict="NEEDS_REFINEMENT", reason=f"The verdict could not be read: {text[:500]}")


def route(reply: str, steps_so_far: int) -> Routed:
    text = _spoken(reply)
    found = re.search(r"(?i)(?:back\w*(?: to)?(?: step)?\W*|^\W*step\W*)(\d{1,4})", text)
    is_step = found and 1 <= int(found[1]) <= steps_so_far
    return Routed(back_to=int(found[1]) if found and is_step else None, reason=text[:1000])


def questions(reply: str) -> list[str]:
    """Those of a list. Prose asks none."""
    listed = _fields(text := _spoken(reply)).get("questions")
    if isinstance(listed, list):
        return list(map(str, listed))
    return [step for step in steps(text) if "?" in step or step != text]
