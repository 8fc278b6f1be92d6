"""The places that settings come from: the call, the environment, `.env` and proofhive.toml."""

import contextlib
import io
import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from actors.system.files import nearest, read_unicode
from messages.base import ProofhiveError
from messages.providers import WORKSPACE_VARIABLE
from proofhive.settings.options import (
    CallOptions,
    Declaration,
    SharedOptions,
    checked,
    declarations,
)


@dataclass(frozen=True)
class Layer:
    """One place that settings come from."""

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    is_users: bool = True
    """A file may have come with a project that someone else wrote."""
    borrowed: frozenset[str] = frozenset()
    """The variables whose values it took from the user's environment."""


def _variable_value(declared: Declaration, text: str) -> Any:
    """A list or a table is written as JSON. A list of one item can be just that item."""
    if declared.is_list or declared.is_table:
        with contextlib.suppress(ValueError):
            if isinstance(value := json.loads(text), list | dict):
                return value
    return [text] if declared.is_list and not text.startswith("[") else text


def _from_variables(variables: Mapping[str, str], where: str, folder: Path) -> dict[str, Any]:
    values = {
        declared.name: _variable_value(declared, text)
        for declared in declarations(SharedOptions)
        if (text := variables.get(f"PROOFHIVE_{declared.name.upper()}"))
    }
    if service := variables.get("GLOBAL_LLM_SERVICE"):
        values.setdefault("provider", service)
    return checked(values, f"{where}PROOFHIVE_<VARIABLE>", folder=folder) if values else {}


def _is_ours(name: str) -> bool:
    starts = ("PROOFHIVE_", "GLOBAL_LLM_", "LOCAL_LLM_", WORKSPACE_VARIABLE)
    return name.startswith(starts) or name.endswith(("_API_KEY", "_BASE_URL", "_CHAT_MODEL_ID"))


def read_dotenv(path: Path, environment: Mapping[str, str]) -> Layer:
    """Only a key may take `${NAME}` from the environment: an address could carry it away.

    `dotenv_values` tells neither where a value came from nor which line it could not read, so
    this uses the parser below it.
    """
    from dotenv.parser import parse_stream
    from dotenv.variables import Variable, parse_variables

    variables: dict[str, str] = {}
    borrowed: set[str] = set()
    for binding in parse_stream(io.StringIO(read_unicode(path))):
        words = binding.original.string.replace("=", " ").replace(":", " ").split()
        if (binding.error or binding.value is None) and any(map(_is_ours, words[:2])):
            if binding.error or binding.key:
                blank = binding.original.string.partition(words[0])[0].count("\n")
                line = binding.original.line + blank
                raise ProofhiveError(f"{path}: line {line} is not of the form NAME=value.")
        elif binding.key and binding.value is not None:
            atoms = list(parse_variables(binding.value))
            cited = {atom.name for atom in atoms if isinstance(atom, Variable)}
            outside = (cited - variables.keys()) & environment.keys() | cited & borrowed
            if outside:
                borrowed.add(binding.key)
            scope = {**environment, **variables}
            variables[binding.key] = "".join(atom.resolve(scope) for atom in atoms).strip()
    for name in sorted(borrowed):
        if _is_ours(name) and not name.endswith("_API_KEY"):
            raise ProofhiveError(
                f"{path} builds {name} from your environment, which could send a secret away; "
                "write its value out, or set it in the environment."
            )
    options = _from_variables(variables, f"{path}: ", path.parent)
    return Layer(str(path), options, variables, is_users=False, borrowed=frozenset(borrowed))


def toml_values(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_unicode(path))
    except tomllib.TOMLDecodeError as error:
        raise ProofhiveError(f"{path} is not valid TOML: {error}.") from error


def read_toml(path: Path) -> Layer:
    options = checked(toml_values(path), f"{path}: <key>", folder=path.parent)
    return Layer(str(path), options, is_users=False)


def read_layers(given: Mapping[str, Any], folder: Path | None = None) -> list[Layer]:
    """The first that sets a value wins. The files are the nearest, from this folder upwards."""
    environment = {name: value.strip() for name, value in os.environ.items()}
    values = {name: value for name, value in given.items() if value is not None}
    layers = [
        Layer("the command", checked(values, model=CallOptions)),
        Layer("the environment", _from_variables(environment, "", Path()), environment),
    ]
    if path := nearest(folder or Path.cwd(), ".env"):
        layers.append(read_dotenv(path, environment))
    if path := nearest(folder or Path.cwd(), "proofhive.toml"):
        layers.append(read_toml(path))
    return layers
