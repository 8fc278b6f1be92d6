"""The options that flags, variables and proofhive.toml share, and the files that hold them."""

import io
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from lean_pool.project.toolchain import nearest
from messages.base import ProofhiveError
from messages.settings import BackendChoice, Calls, Limits, Policy, Routing, Section, Settings


class RoleChoice(Section):
    provider: str | None = None
    model: str | None = None


class Options(Calls, Policy, Limits):
    """Flat, so that each has one name: `max_cost`, `--max-cost`, `PROOFHIVE_MAX_COST`."""

    timeout: float | None = Field(None, gt=0, le=1e6)
    iterations: int = Settings.model_fields["iterations"]  # type: ignore[assignment]
    stagnation: int = Settings.model_fields["stagnation"]  # type: ignore[assignment]
    memory_mb: int = Settings.model_fields["memory_mb"]  # type: ignore[assignment]
    sketch_depth: int = Settings.model_fields["sketch_depth"]  # type: ignore[assignment]
    routing: Routing = "designation"
    search: bool = True
    backend: BackendChoice = "auto"
    tries: tuple[str, ...] = ()
    jobs: int | None = Field(None, ge=1, le=4096)
    prompts: str | None = None
    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    roles: dict[str, RoleChoice] = Field(default_factory=dict)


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


def checked(values: Mapping[str, Any], spell: str, *, folder: Path = Path()) -> dict[str, Any]:
    """`spell` says how the user wrote an option's name: see `_spelling`."""
    try:
        options = Options.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = _spelling(spell, ".".join(map(str, first["loc"])))
        if first["type"] == "extra_forbidden":
            raise ProofhiveError(f"{name} is not a setting; docs/settings.md lists them.") from None
        message = first["msg"].removeprefix("Input ")
        raise ProofhiveError(f"{name} {message[0].lower()}{message[1:]}.") from None
    found = {name: getattr(options, name) for name in values}
    if options.prompts:
        found["prompts"] = str(folder / Path(options.prompts).expanduser())
    return found


def _spelling(spell: str, name: str) -> str:
    return (
        spell.replace("<flag>", name.replace("_", "-"))
        .replace("<VARIABLE>", name.upper())
        .replace("<key>", name)
    )


def _from_variables(variables: Mapping[str, str], where: str, folder: Path) -> dict[str, Any]:
    values: dict[str, Any] = {
        name: value
        for name in Options.model_fields
        if (value := variables.get(f"PROOFHIVE_{name.upper()}"))
    }
    if service := variables.get("GLOBAL_LLM_SERVICE"):
        values.setdefault("provider", service)
    return checked(values, f"{where}PROOFHIVE_<VARIABLE>", folder=folder) if values else {}


def read_settings(path: Path) -> str:
    try:
        data = path.read_bytes()
        # Windows PowerShell writes UTF-16.
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise ProofhiveError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ProofhiveError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    if "\0" in text:
        raise ProofhiveError(f"{path} is not UTF-8 text; save it as UTF-8.")
    return text


def _is_ours(name: str) -> bool:
    starts = ("PROOFHIVE_", "GLOBAL_LLM_", "LOCAL_LLM_")
    return name.startswith(starts) or name.endswith(("_API_KEY", "_BASE_URL", "_CHAT_MODEL_ID"))


def read_dotenv(path: Path, environment: Mapping[str, str]) -> Layer:
    """Only a key may take `${NAME}` from the environment: an address could carry it away."""
    from dotenv.parser import parse_stream
    from dotenv.variables import Variable, parse_variables

    variables: dict[str, str] = {}
    borrowed: set[str] = set()
    for binding in parse_stream(io.StringIO(read_settings(path))):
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
        return tomllib.loads(read_settings(path))
    except tomllib.TOMLDecodeError as error:
        raise ProofhiveError(f"{path} is not valid TOML: {error}.") from error


def read_toml(path: Path) -> Layer:
    options = checked(toml_values(path), f"{path}: <key>", folder=path.parent)
    return Layer(str(path), options, is_users=False)


def read_layers(
    given: Mapping[str, Any], spell: str = "--<flag>", folder: Path | None = None
) -> list[Layer]:
    """The first that sets a value wins. The files are the nearest, from this folder upwards."""
    environment = {name: value.strip() for name, value in os.environ.items()}
    values = {name: value for name, value in given.items() if value is not None}
    layers = [
        Layer("the command", checked(values, spell)),
        Layer("the environment", _from_variables(environment, "", Path()), environment),
    ]
    if path := nearest(folder or Path.cwd(), ".env"):
        layers.append(read_dotenv(path, environment))
    if path := nearest(folder or Path.cwd(), "proofhive.toml"):
        layers.append(read_toml(path))
    return layers
