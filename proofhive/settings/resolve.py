"""Works out a job's settings, and the keys that go with them, from layers of options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lean_pool.project.sources import read_text
from messages.base import ProofhiveError
from messages.providers import ADDRESSES, variable
from messages.settings import Calls, Limits, Model, Policy, Provider, Settings
from messages.teams import TEAMS
from proofhive.settings.layers import Layer, Options, read_layers

TIMEOUT_S, TIMEOUT_WITH_MODEL_S = 30, 900


@dataclass(frozen=True)
class Config:
    settings: Settings
    checkers: int | None
    keys: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Access:
    base_url: str
    key: str = field(repr=False)


def provider_named(name: str) -> Provider | None:
    plain = name.strip().lower().replace(".", "").replace("-", "").replace("_", "")
    for provider in ADDRESSES:
        if plain == provider:
            return provider
    if plain == "none":
        return None
    raise ProofhiveError(f"{name!r} is not a provider; choose none, {', '.join(ADDRESSES)}.")


def _main(layers: Sequence[Layer]) -> tuple[Provider | None, int]:
    """The provider that the layers choose, and the number of the layer that does."""
    for number, layer in enumerate(layers):
        if name := layer.options.get("provider"):
            return provider_named(name), number
    return None, len(layers)


def main_provider(layers: Sequence[Layer]) -> Provider | None:
    return _main(layers)[0]


def _lookup(layers: Sequence[Layer], provider: Provider, what: str) -> tuple[str, Layer] | None:
    """A layer's plain `model` or `base_url` is for the provider that was chosen at or below it."""
    for number, layer in enumerate(layers):
        meant_for = main_provider(layers[number:]) or main_provider(layers)
        value = layer.options.get(what) if meant_for == provider else None
        names = variable(provider, what)
        value = value or next(filter(None, map(layer.variables.get, names)), None)
        if value:
            return value, layer
    return None


def access(
    layers: Sequence[Layer], provider: Provider, *, trust: bool, needed: bool = True
) -> Access:
    """A key goes only to an address from the user, or from the file that holds the key."""
    address, key = _lookup(layers, provider, "base_url"), _lookup(layers, provider, "key")
    url = (address[0] if address else ADDRESSES[provider]).rstrip("/")
    url_name, key_name = variable(provider, "base_url")[0], variable(provider, "key")[0]
    if not url:
        raise ProofhiveError(f"Set {url_name} or --base-url, such as http://127.0.0.1:8080/v1.")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query:
        raise ProofhiveError(
            f"The base URL for {provider} must be a plain http:// or https:// address, with no "
            f"password or query; a key goes in {key_name}."
        )
    if not key and provider != "local" and needed:
        raise ProofhiveError(f"The provider {provider} needs a key: set {key_name}.")
    if key and not (key[0].isascii() and key[0].isprintable()):
        raise ProofhiveError(f"{key_name} in {key[1].name} has a character that no key has.")
    if key and address and not (trust or address[1].is_users or url == ADDRESSES[provider]):
        own = key[1] is address[1] and not key[1].borrowed.intersection(variable(provider, "key"))
        if not own:
            raise ProofhiveError(
                f"{address[1].name} would send your {key_name} to {url}; if you trust that "
                f"address, pass --trust-base-url or set {url_name} yourself."
            )
    return Access(url, key[0] if key else "")


def keys_for(models: Iterable[Model], layers: Sequence[Layer], *, trust: bool) -> dict[str, str]:
    """For a stored job. An address that only the job names is trusted like a project's file."""
    keys: dict[str, str] = {}
    for model in models:
        now = _lookup(layers, model.provider, "base_url")
        options = {"provider": model.provider, "base_url": model.base_url}
        stored = (
            []
            if now and now[0].rstrip("/") == model.base_url
            else [Layer("The job", options, is_users=False)]
        )
        keys[model.provider] = access([*stored, *layers], model.provider, trust=trust).key
    return keys


def _choice(layers: Sequence[Layer], role: str) -> tuple[Provider | None, str | None]:
    """A role's own choice holds unless a higher layer moves every role elsewhere."""
    main, chosen_at = _main(layers)
    for number, layer in enumerate(layers):
        if choice := layer.options.get("roles", {}).get(role):
            own = choice.provider
            provider = provider_named(own) if own else main_provider(layers[number:]) or main
            moved = (
                chosen_at < number and provider != main and main != main_provider(layers[number:])
            )
            if not moved and not (chosen_at == 0 < number and provider != main):
                return provider, choice.model
        if layer.is_users and layer.options.get("model"):
            break
    return main, None


def _models(
    layers: Sequence[Layer], team: str, trust: bool, keys_needed: bool
) -> tuple[dict[str, Model], dict[str, str]]:
    """A file may hold the roles of every team, but the command only those of its own."""
    own, known = TEAMS[team].model_roles, {r for each in TEAMS.values() for r in each.model_roles}
    for layer in layers:
        allowed = set(own) if layer.is_users else known
        if strange := layer.options.get("roles", {}).keys() - allowed:
            raise ProofhiveError(
                f"{min(strange)!r} in {layer.name} is not a role that uses a model; "
                f"those are {', '.join(own)}."
            )
    models: dict[str, Model] = {}
    keys: dict[str, str] = {}
    for role in own:
        provider, model = _choice(layers, role)
        if provider is None:
            continue
        found = access(layers, provider, trust=trust, needed=keys_needed)
        model = model or (_lookup(layers, provider, "model") or [None])[0]
        if not model:
            raise ProofhiveError(
                f"Name a model with --model or {variable(provider, 'model')[0]}; "
                f"`proofhive models --provider {provider}` lists them."
            )
        models[role] = Model(provider=provider, id=model, base_url=found.base_url)
        keys[provider] = found.key
    if not models and layers[0].options.keys() & {"model", "roles"} and _main(layers)[1] > 0:
        raise ProofhiveError("A model was named, but no provider; add --provider.")
    return models, keys


def _prompts(folder: str | None, team: str) -> dict[str, str]:
    """The folder may hold templates for the other teams too."""
    if not folder:
        return {}
    sets = {name: import_module(f"actors.{name}.prompts").TEMPLATES for name in TEAMS}
    others = {name for each in sets.values() for name in each.names()} - set(sets[team].names())
    paths = sorted(Path(folder).glob("*.jinja"))
    if not paths:
        raise ProofhiveError(f"{folder} holds no .jinja template.")
    texts = {path.name: read_text(path) for path in paths if path.name not in others}
    sets[team].check(texts, folder)
    return texts


def without_models(given: Mapping[str, Any]) -> Settings:
    """For a command that runs Lean but asks no model, and so needs no key."""
    options = {name: value for name, value in given.items() if name in Options.model_fields}
    return configure(read_layers(options | {"provider": "none"})).settings


def limits_in(layers: Sequence[Layer]) -> Limits:
    merged = {name: value for layer in reversed(layers) for name, value in layer.options.items()}
    return Limits(**{name: merged[name] for name in merged.keys() & Limits.model_fields.keys()})


def configure(
    layers: Sequence[Layer], team: str = "prover", *, trust: bool = False, keys_needed: bool = True
) -> Config:
    merged: dict[str, Any] = {"iterations": TEAMS[team].iterations}
    for layer in reversed(layers):
        merged |= layer.options
    options = Options(**merged)
    models, keys = _models(layers, team, trust, keys_needed)
    if team != "prover" and (lacking := [r for r in TEAMS[team].model_roles if r not in models]):
        raise ProofhiveError(
            f"The {lacking[0] if models else f'{team} team'} needs a model. Add --provider NAME "
            f"--model ID, with the key in NAME_API_KEY ({', '.join(list(ADDRESSES)[:-1])}); or, "
            "with no key, run a server such as Ollama or llama.cpp, and add --provider local "
            "--base-url http://127.0.0.1:11434/v1 --model ID."
        )

    def part(names: Any) -> dict[str, Any]:
        return {name: getattr(options, name) for name in names if name in Options.model_fields}

    whole = part(Settings.model_fields) | {
        "timeout": options.timeout or (TIMEOUT_WITH_MODEL_S if models else TIMEOUT_S),
        "policy": Policy(**part(Policy.model_fields)),
        "calls": Calls(**part(Calls.model_fields)),
        "limits": limits_in(layers),
        "models": models,
        "prompts": _prompts(options.prompts, team),
    }
    return Config(Settings(**whole), options.jobs, keys)
