"""Numbers that a script has fitted. Each file names its corpus and its script."""

import json
from importlib import resources
from pathlib import Path
from typing import Any


def load(name: str) -> Any:
    text = resources.files(__package__).joinpath(f"{name}.json").read_text("utf-8")
    return json.loads(text)["values"]


def save(name: str, corpus: str, values: dict[str, Any]) -> None:
    """With a line for each value, so that a diff shows what a new fit has changed."""
    rows = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
    about = f' "corpus": {json.dumps(corpus)},\n "script": "scripts/fit_{name}.py"'
    text = f'{{\n{about},\n "values": {{\n{rows}\n }}\n}}\n'
    Path(__file__).with_name(f"{name}.json").write_text(text, encoding="utf-8")
