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
from proofhive.sweeps.grids import expanded

MAX_SEEDS = 1024


class ArmSpec(Section):
    """Beside its name, an arm has any options of docs/settings.md."""

    model_config = ConfigDict(extra="allow")
    name: str = Field("", max_length=300, pattern=r"^[^\x00-\x1f]*$")
    evaluate: bool = False
    """It measures its model alone, as `proofhive evaluate` does."""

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
    arms: tuple[ArmSpec, ...] = Field(min_length=1)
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

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _fault(spec: Spec) -> str | None:
    names = [arm.name for arm in spec.arms]
    if len(set(names)) < len(names):
        return f"two arms are named {next(name for name in names if names.count(name) > 1)!r}"
    if any(name.startswith("(") for name in names):
        return "an arm's name cannot start with a bracket"
    if len(set(spec.seeds)) < len(spec.seeds):
        return "a seed is listed twice"
    if bool(spec.targets) == bool(spec.questions):
        return "give either `targets` or `questions`"
    if spec.questions and any(arm.evaluate for arm in spec.arms):
        return "`evaluate` is for `targets`, not for `questions`"
    for name in ("jobs", "backend"):
        if any(name in arm.options for arm in spec.arms):
            return f"`{name}` is for the whole sweep, not for an arm"
    return None


def parse_spec(values: Mapping[str, Any], where: str, folder: Path = Path()) -> Spec:
    """Its paths are taken from `folder`."""
    try:
        spec = Spec.model_validate(expanded(values))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("arms",) and first["type"] in ("missing", "too_short"):
            raise ProofhiveError(f"{where}: a sweep needs at least one arm.") from None
        name = ".".join(str(p + 1 if isinstance(p, int) else p) for p in first["loc"])
        said = re.sub("^(Input|Tuple|String) ", "", first["msg"])
        raise ProofhiveError(f"{where}: {name} {said[0].lower()}{said[1:]}.") from None
    except ValueError as error:
        raise ProofhiveError(f"{where}: {error}.") from None
    if fault := _fault(spec):
        raise ProofhiveError(f"{where}: {fault}.")

    def placed(path: str | None) -> str | None:
        return path and str(folder / Path(path).expanduser())

    def options(given: Mapping[str, Any], within: str) -> dict[str, Any]:
        found = checked(given, f"{where}: {within}<key>", folder=folder)
        return {**given, **({"prompts": found["prompts"]} if "prompts" in found else {})}

    arms = [
        arm.model_dump() | options(arm.options, f"in the arm {arm.name}, ") for arm in spec.arms
    ]
    paths = {"questions": placed(spec.questions), "project": placed(spec.project)}
    changes = {"targets": [placed(each) for each in spec.targets], "arms": arms, **paths}
    return Spec.model_validate(spec.model_dump() | options(spec.options, "") | changes)


def read_spec(path: Path, overrides: Mapping[str, Any]) -> Spec:
    return parse_spec(toml_values(path) | dict(overrides), str(path), path.parent)
