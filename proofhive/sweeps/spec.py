"""A sweep as the user writes it. docs/sweeps.md describes it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator

from messages.base import ProofhiveError
from messages.settings import Section
from proofhive.settings.layers import toml_values
from proofhive.settings.options import RowOptions, checked

MAX_SEEDS = 1024


class ArmSpec(Section):
    """Beside its name, an arm has any options of docs/settings.md."""

    model_config = ConfigDict(extra="allow")
    name: str = Field("", max_length=100, pattern=r"^[^\x00-\x1f(]?[^\x00-\x1f]*$")

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @classmethod
    def short(cls, text: str) -> Self:
        """From PROVIDER[:MODEL]."""
        provider, _, model = text.partition(":")
        return cls.model_validate({"provider": provider} | ({"model": model} if model else {}))


class Spec(RowOptions):
    """Any other key is an option for every arm."""

    model_config = ConfigDict(extra="allow")
    format: int = Field(1, ge=1, le=1)
    targets: tuple[str, ...] = ()
    questions: str | None = None
    arms: tuple[ArmSpec, ...] = Field(min_length=2, max_length=64)
    seeds: tuple[int, ...] = Field((1,), min_length=1, max_length=MAX_SEEDS)
    domain: str = ""
    api_tier: str = ""
    parallel: int | None = Field(None, ge=1, le=100_000)

    @field_validator("seeds", mode="before")
    @classmethod
    def _counted(cls, given: Any) -> Any:
        is_count = isinstance(given, int | str) and str(given).isdecimal()
        return range(1, min(int(given), MAX_SEEDS + 1) + 1) if is_count else given

    @field_validator("targets", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        listed = [given] if isinstance(given, str | Path) else given
        return [*map(str, listed)] if isinstance(listed, list | tuple) else listed

    @field_validator("arms", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        """`[arms.NAME]` is as good as `[[arms]]` with a name."""
        if isinstance(given, dict) and all(isinstance(arm, dict) for arm in given.values()):
            return [{"name": name} | arm for name, arm in given.items()]
        return given

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def names(self) -> list[str]:
        """An arm with no name is called by its model."""
        names: list[str] = []
        for number, arm in enumerate(self.arms, 1):
            chosen = (str(arm.options.get(key) or "") for key in ("provider", "model"))
            name = arm.name.strip() or ":".join(filter(None, chosen)) or f"arm-{number}"
            names.append(f"{name}-{number}" if name in names and not arm.name else name)
        return names


def _fault(spec: Spec) -> str | None:
    names = spec.names()
    if len(set(names)) < len(names):
        return f"two arms are named {next(name for name in names if names.count(name) > 1)!r}"
    if any(name.startswith("(") for name in names):
        return "an arm's name cannot start with a bracket"
    if len(set(spec.seeds)) < len(spec.seeds):
        return "a seed is listed twice"
    if bool(spec.targets) == bool(spec.questions):
        return "give either `targets` or `questions`"
    for name in ("jobs", "backend"):
        if any(name in arm.options for arm in spec.arms):
            return f"`{name}` is for the whole sweep, not for an arm"
    return None


def parse_spec(values: Mapping[str, Any], where: str, folder: Path = Path()) -> Spec:
    """Its paths are taken from `folder`."""
    try:
        spec = Spec.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("arms",) and first["type"] in ("missing", "too_short"):
            raise ProofhiveError(f"{where}: a sweep needs at least two arms.") from None
        name = ".".join(str(p + 1 if isinstance(p, int) else p) for p in first["loc"])
        said = re.sub("^(Input|Tuple|String) ", "", first["msg"])
        raise ProofhiveError(f"{where}: {name} {said[0].lower()}{said[1:]}.") from None
    if fault := _fault(spec):
        raise ProofhiveError(f"{where}: {fault}.")

    def placed(path: str | None) -> str | None:
        return path and str(folder / Path(path).expanduser())

    def options(given: Mapping[str, Any], within: str) -> dict[str, Any]:
        found = checked(given, f"{where}: {within}<key>", folder=folder)
        return {**given, **({"prompts": found["prompts"]} if "prompts" in found else {})}

    arms = [
        {"name": name} | options(arm.options, f"in the arm {name}, ")
        for name, arm in zip(spec.names(), spec.arms, strict=True)
    ]
    paths = {"questions": placed(spec.questions), "project": placed(spec.project)}
    changes = {"targets": [placed(each) for each in spec.targets], "arms": arms, **paths}
    return Spec.model_validate(spec.model_dump() | options(spec.options, "") | changes)


def read_spec(path: Path, overrides: Mapping[str, Any]) -> Spec:
    return parse_spec(toml_values(path) | dict(overrides), str(path), path.parent)
