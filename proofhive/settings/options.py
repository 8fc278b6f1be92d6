"""The settings as users write them: one flat list, in which each has one name."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from messages.base import ProofhiveError
from messages.providers import ADDRESSES
from messages.settings import (
    Calls,
    Group,
    Limits,
    LogLevel,
    Policy,
    Presentation,
    RunSettings,
    Section,
    setting,
)


class RoleChoice(Section):
    provider: str | None = None
    model: str | None = None


class Choices(Section):
    """Those from which a job's models, templates, pool and log are worked out."""

    jobs: int | None = setting(
        None,
        Group.PARALLEL,
        "N",
        "Lean checkers or kernels; by default as many as cores and memory allow",
        ge=1,
        le=4096,
    )
    provider: str | None = setting(
        None, Group.PROVIDER, "NAME", f"whose models to use: none, {', '.join(ADDRESSES)}"
    )
    base_url: str | None = setting(None, Group.PROVIDER, "URL", "the provider's address")
    model: str | None = setting(None, Group.MODEL, "ID", "the model for every role")
    roles: dict[str, RoleChoice] = setting(
        {}, Group.MODEL, "ROLE=[PROVIDER:]ID", "another model for one role", flag="--role"
    )
    prompts: str | None = setting(
        None, Group.MODEL, "DIR", "a folder of templates that replace the built-in ones"
    )
    log_level: LogLevel = setting("info", Group.LOGS, "LEVEL", "how much goes into `actors.log`")


class SharedOptions(Policy, Limits, Calls, Choices, RunSettings):
    """Those that a variable or a file can give too."""


class RowOptions(Section):
    project: str | None = setting(
        None, Group.ROWS, "DIR", "the Lake project that has the rows' imports"
    )
    header: str = setting("", Group.ROWS, "TEXT", "imports for the rows that have none")
    split: str | None = setting(None, Group.ROWS, "NAME", "take only the rows of this split")


class CallOptions(RowOptions, SharedOptions):
    """Those of a command or a Python call."""

    attempts: int = setting(
        1, Group.ATTEMPTS, "K", "independent attempts per row, for pass@k", ge=1, le=1024
    )
    changed_since: str | None = setting(
        None, Group.SCOPE, "REF", "only what has changed since the branch left this git reference"
    )
    time_limit: float | None = setting(
        None,
        Group.SCOPE,
        "SECONDS",
        "stop the whole job then, and keep what is proved",
        gt=0,
        le=1e7,
    )
    trust_base_url: bool = setting(
        False, Group.PROVIDER, "", "send your key to an address that a project or a job names"
    )


class Declaration(NamedTuple):
    name: str
    field: FieldInfo
    shown: Presentation

    @property
    def flag(self) -> str | None:
        if self.shown.flag != "":
            return self.shown.flag
        name = self.name.replace("_", "-")
        return f"--no-{name}" if self.field.default is True else f"--{name}"

    @property
    def is_list(self) -> bool:
        return get_origin(self.field.annotation) is tuple

    @property
    def is_table(self) -> bool:
        return get_origin(self.field.annotation) is dict

    @property
    def choices(self) -> list[str]:
        kinds = (self.field.annotation, *get_args(self.field.annotation))
        return [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]

    @property
    def help(self) -> str:
        listed = f": {', '.join(self.choices)}" if self.choices else ""
        return f"{self.field.description}{listed}"


def declarations(model: type[Section] = CallOptions) -> Iterator[Declaration]:
    for name, field in model.model_fields.items():
        (shown,) = (each for each in field.metadata if isinstance(each, Presentation))
        yield Declaration(name, field, shown)


def _spelled(spelling: str, name: str) -> str:
    return (
        spelling.replace("<flag>", name.replace("_", "-"))
        .replace("<VARIABLE>", name.upper())
        .replace("<key>", name)
    )


def _unknown(name: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, known, 1)
    return f"did you mean {close[0]}?" if close else f"those are {', '.join(known)}."


def _check_rule_names(options: SharedOptions, setting_name: str) -> None:
    if not options.without:
        return
    from lean_pool.search.rules import RULES  # Not at the top: it is slow to import.

    names = sorted(rule.name for rule in RULES)
    for name in (name for name in options.without if name not in names):
        hint = _unknown(name, names)
        raise ProofhiveError(f"{setting_name} {name} is not a built-in rule of the search; {hint}")


def checked(
    values: Mapping[str, Any],
    spelling: str = "<key>",
    model: type[SharedOptions] = SharedOptions,
    folder: Path = Path(),
) -> dict[str, Any]:
    """The values as their declared types, with paths taken from `folder`.

    `spelling` is how the user wrote an option's name, with <flag>, <VARIABLE> or <key> for that.
    """
    values = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in values.items()}
    if isinstance(rule := values.get("rules"), dict | str):  # As `[rules]`, for `[[rules]]`.
        values["rules"] = [rule]
    for declared in declarations(model):
        if declared.choices and isinstance(choice := values.get(declared.name), str):
            values[declared.name] = choice.lower()
    try:
        options = model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        name = _spelled(spelling, key)
        if first["type"] == "extra_forbidden" and first["loc"][0] == "rules":
            raise ProofhiveError(
                f"{name} is not a key of a rule; those are tactic, goal."
            ) from None
        if first["type"] == "extra_forbidden":
            raise ProofhiveError(
                f"{name} is not a setting; {_unknown(key, model.model_fields)}"
            ) from None
        message = first["msg"].removeprefix("Input ")
        raise ProofhiveError(f"{name} {message[0].lower()}{message[1:]}.") from None
    _check_rule_names(options, _spelled(spelling, "without"))
    found = {name: getattr(options, name) for name in values}
    if options.prompts:
        found["prompts"] = str(folder / Path(options.prompts).expanduser())
    return found
