"""A kernel's outputs as words for a model, and without this machine's paths. Pure."""

import re
from collections.abc import Iterable
from typing import Any

from actors.llm.templates import shortened

COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
PIP_NOISE = re.compile(
    r"(?m)^ *(?:Requirement already satisfied|Collecting [\w.-]+(?:[<>=!~(].*| \(from .*)?$"
    r"|(?:Downloading|Using cached) \S+\.(?:whl|tar\.gz)|Installing collected packages"
    r"|Successfully installed|\[notice\] |WARNING: Running pip|Looking in indexes"
    r"|Note: you may need to restart the kernel|Defaulting to user installation).*\n?"
)
# Only the sandbox's and Python's own folders: any other path may be the user's data.
OWN_PATH = re.compile(
    r"(?<![\w.:/-])/(?:scratch/|(?:[\w.@+-]+/)*?lib(?:64)?/python3[\d.]*/(?:\w+-packages/)?)"
)
CELL_PATH = re.compile(r"(?:/[\w.-]+)+/ipykernel_\d+/\d+\.py")
TEXTS = ("text/plain", "text/html", "text/markdown")


def _clean(text: str) -> str:
    return OWN_PATH.sub("", CELL_PATH.sub("(cell)", PIP_NOISE.sub("", COLOUR.sub("", text))))


def cleaned(outputs: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Nothing is shortened."""
    kept = []
    for output in outputs:
        if "text" in output:
            kept += [output | {"text": text}] if (text := _clean(output["text"])) else []
        elif "data" in output:
            data = output["data"]
            texts = {k: _clean(data[k]) for k in TEXTS if isinstance(data.get(k), str)}
            kept.append(output | {"data": data | texts})
        else:
            lines = list(map(_clean, output["traceback"]))
            kept.append(output | {"evalue": _clean(output["evalue"]), "traceback": lines})
    return kept


def missing_package(error: dict[str, Any] | None) -> str | None:
    said = f"{error['ename']} {error['evalue']}" if error else ""
    found = re.search(r"No module named '([\w-]+)|Missing optional dependency '([\w-]+)", said)
    return found and (found[1] or found[2])


def in_words(outputs: Iterable[dict[str, Any]], length: int) -> str:
    parts = []
    for output in cleaned(outputs):
        if "text" in output:
            parts.append(output["text"].rstrip("\n"))
        elif "data" in output:
            is_plot = any(kind.startswith("image/") for kind in output["data"])
            parts.append("[a plot]" if is_plot else str(output["data"].get("text/plain", "")))
        else:
            where = "".join(line for line in output["traceback"] if "In[" in line[:20])
            parts.append(f"{where.rstrip()}\n{output['ename']}: {output['evalue']}".strip())
    return shortened("\n".join(parts), length)
