"""Works out a job's settings, and the keys that go with them, from layers of options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from actors.system.files import read_unicode
from messages.base import ProofhiveError
from messages.providers import ADDRESSES, variable
from messages.settings import (
    EVALUATION_TIMEOUT_S,
    TIMEOUT_WITH_MODEL_S,
    Calls,
    Limits,
    Model,
    Policy,
    Provider,
    RunSettings,
    Section,
    Settings,
)
from proofhive.settings.layers import Layer, read_layers
from proofhive.settings.options import CallOptions
from proofhive.settings.providers import (
    access,
    lookup,
    main_choice,
    main_provider,
    provider_named,
    workspace_of,
)
from supervisors import teams


@dataclass(frozen=True)
class Config:
    team: str
    settings: Settings
    options: CallOptions
    """Each from the first layer that sets it."""
    given: Mapping[str, Any]
    """Those that the command or the call itself set."""
    keys: dict[Provider, str] = field(repr=False)
    workspace: str = ""
    """At Anthropic."""


def _role_choice(layers: Sequence[Layer], role: str) -> tuple[Provider | None, str | None]:
    """A role's own choice holds, unless a higher layer moves every role to another provider."""
    main, main_layer = main_choice(layers)
    for number, layer in enumerate(layers):
        if choice := layer.options.get("roles", {}).get(role):
            main_there = main_provider(layers[number:])
            provider = provider_named(choice.provider) if choice.provider else main_there or main
            # The command's own provider moves them even if it repeats the one of a lower layer.
            all_are_moved = main_layer < number and (main_layer == 0 or main != main_there)
            if provider == main or not all_are_moved:
                return provider, choice.model
        if layer.is_users and layer.options.get("model"):
            break
    return main, None


def _check_roles(layers: Sequence[Layer], roles: Sequence[str]) -> None:
    """A file may hold the roles of every team, but the command only those of its own."""
    for layer in layers:
        strange = layer.options.get("roles", {}).keys() - set(roles)
        if strange and not layer.is_users:
            strange -= {role for name in teams.NAMES for role in teams.spec_of(name).model_roles}
        if strange:
            raise ProofhiveError(
                f"{min(strange)!r} in {layer.name} is not a role that uses a model; "
                f"those are {', '.join(roles)}."
            )


def _models(
    layers: Sequence[Layer], team: str, keys_needed: bool, only: str | None
) -> tuple[dict[str, Model], dict[Provider, str]]:
    spec = teams.spec_of(team)
    _check_roles(layers, spec.model_roles)
    models: dict[str, Model] = {}
    keys: dict[Provider, str] = {}
    for role in spec.model_roles:
        provider, model = _role_choice(layers, role)
        is_named = any(role in layer.options.get("roles", {}) for layer in layers)
        is_unwanted = role != only if only else role in spec.optional_roles and not is_named
        if provider is None or is_unwanted:
            continue
        found = access(layers, provider, needed=keys_needed)
        if not model and (default := lookup(layers, provider, "model")):
            model = default[0]
        if not model:
            raise ProofhiveError(
                f"Name a model with --model or {variable(provider, 'model')}; "
                f"`proofhive models --provider {provider}` lists them."
            )
        models[role] = Model(provider=provider, id=model, base_url=found.base_url)
        keys[provider] = found.key
    if not models and layers[0].options.keys() & {"model", "roles"} and main_choice(layers)[1] > 0:
        raise ProofhiveError("A model was named, but no provider; add --provider.")
    if spec.needs_model and (lacking := [r for r in spec.model_roles if r not in models]):
        raise ProofhiveError(
            f"The {lacking[0] if models else f'{team} team'} needs a model. Add --provider NAME "
            f"--model ID, with the key in NAME_API_KEY ({', '.join(list(ADDRESSES)[:-1])}); or, "
            "with no key, run a server such as Ollama or llama.cpp, and add --provider local "
            "--base-url http://127.0.0.1:11434/v1 --model ID."
        )
    return models, keys


def _prompts(folder: str, team: str) -> dict[str, str]:
    """The folder may hold templates for the other teams too."""
    from supervisors.host.hosting import hosting_of  # Not at the top: it is slow to import.

    paths = sorted(Path(folder).glob("*.jinja"))
    if not paths:
        raise ProofhiveError(f"{folder} holds no .jinja template.")
    if not (own := hosting_of(team).templates):
        return {}
    sets = filter(None, (hosting_of(name).templates for name in teams.NAMES))
    others = {name for templates in sets for name in templates.names()} - set(own.names())
    texts = {path.name: read_unicode(path) for path in paths if path.name not in others}
    own.check(texts, folder)
    return texts


def merged(layers: Sequence[Layer], defaults: Mapping[str, Any]) -> CallOptions:
    values = dict(defaults)
    for layer in reversed(layers):
        values |= layer.options
    return CallOptions(**values)


def _settings(options: CallOptions, **others: Any) -> Settings:
    def part(section: type[Section]) -> dict[str, Any]:
        return {name: getattr(options, name) for name in section.model_fields}

    return Settings(
        **part(RunSettings),
        policy=Policy(**part(Policy)),
        calls=Calls(**part(Calls)),
        limits=Limits(**part(Limits)),
        **others,
    )


def _for_evaluation(settings: Settings) -> Settings:
    """Whatever could help the model is off."""
    alone = {"is_evaluation": True, "search": False, "tries": (), "iterations": 1}
    return settings.model_copy(update=alone).with_calls(samples=1, tools=False)


def configure(
    layers: Sequence[Layer],
    team: str,
    *,
    keys_needed: bool = True,
    asks_models: bool = True,
    evaluates: bool = False,
) -> Config:
    only = "tactic" if evaluates else None
    models, keys = _models(layers, team, keys_needed, only) if asks_models else ({}, {})
    if evaluates and asks_models and not models:
        raise ProofhiveError("An evaluation needs a model: give --provider and --model.")
    timeout = EVALUATION_TIMEOUT_S if evaluates else TIMEOUT_WITH_MODEL_S if models else None
    defaults = {"timeout": timeout} if timeout else {}
    options = merged(layers, {**defaults, **teams.spec_of(team).defaults})
    prompts = _prompts(options.prompts, team) if options.prompts else {}
    settings = _settings(options, models=models, prompts=prompts)
    settings = _for_evaluation(settings) if evaluates else settings
    return Config(team, settings, options, layers[0].options, keys, workspace_of(layers))


def without_models(
    given: Mapping[str, Any], folder: Path | None = None
) -> tuple[Settings, CallOptions]:
    """For work that asks no model, and so needs no key."""
    options = merged(read_layers(given, folder), {})
    return _settings(options), options
