"""Which provider the layers choose, its address, and where its key may be sent."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from messages.base import ProofhiveError
from messages.providers import ADDRESSES, WORKSPACE_VARIABLE, variable
from messages.settings import Model, Provider
from proofhive.settings.layers import Layer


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


def main_choice(layers: Sequence[Layer]) -> tuple[Provider | None, int]:
    """The provider that the layers choose, and the number of the layer that does."""
    for number, layer in enumerate(layers):
        if name := layer.options.get("provider"):
            return provider_named(name), number
    return None, len(layers)


def main_provider(layers: Sequence[Layer]) -> Provider | None:
    return main_choice(layers)[0]


def lookup(layers: Sequence[Layer], provider: Provider, what: str) -> tuple[str, Layer] | None:
    """A layer's plain `model` or `base_url` is for the provider that was chosen at or below it."""
    for number, layer in enumerate(layers):
        meant_for = main_provider(layers[number:]) or main_provider(layers)
        value = layer.options.get(what) if meant_for == provider else None
        value = value or layer.variables.get(variable(provider, what))
        if value:
            return value, layer
    return None


def access(layers: Sequence[Layer], provider: Provider, *, needed: bool = True) -> Access:
    """A key goes only to an address from the user, or from the file that holds the key."""
    address, key = lookup(layers, provider, "base_url"), lookup(layers, provider, "key")
    url = (address[0] if address else ADDRESSES[provider]).rstrip("/")
    url_name, key_name = variable(provider, "base_url"), variable(provider, "key")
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
    trust = any(layer.options.get("trust_base_url") for layer in layers)
    if key and address and not (trust or address[1].is_users or url == ADDRESSES[provider]):
        own = key[1] is address[1] and key_name not in key[1].borrowed
        if not own:
            raise ProofhiveError(
                f"{address[1].name} would send your {key_name} to {url}; if you trust that "
                f"address, pass --trust-base-url or set {url_name} yourself."
            )
    return Access(url, key[0] if key else "")


def workspace_of(layers: Sequence[Layer]) -> str:
    """At Anthropic. It goes into a header."""
    for layer in layers:
        if workspace := layer.variables.get(WORKSPACE_VARIABLE):
            if not re.fullmatch(r"[\w-]+", workspace, re.ASCII):
                raise ProofhiveError(f"{WORKSPACE_VARIABLE} in {layer.name} is no workspace's id.")
            return workspace
    return ""


def keys_for(models: Iterable[Model], layers: Sequence[Layer]) -> dict[Provider, str]:
    """For a stored job. An address that only the job names is trusted like a project's file."""
    keys: dict[Provider, str] = {}
    for model in models:
        now = lookup(layers, model.provider, "base_url")
        options = {"provider": model.provider, "base_url": model.base_url}
        stored = (
            []
            if now and now[0].rstrip("/") == model.base_url
            else [Layer("The job", options, is_users=False)]
        )
        keys[model.provider] = access([*stored, *layers], model.provider).key
    return keys
