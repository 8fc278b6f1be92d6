"""`proofhive models`."""

import asyncio
import os
from argparse import ArgumentParser, Namespace

from actors.llm.faults import diagnose
from actors.llm.gateway import protocol, without_keys
from messages.base import ProofhiveError
from messages.providers import ADDRESSES
from messages.settings import Group, Model
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.settings.layers import read_layers
from proofhive.settings.providers import access, main_provider


def add_flags(parser: ArgumentParser) -> None:
    add_setting_flags(parser, Group.PROVIDER)


def run(flags: Namespace) -> int:
    layers = read_layers(given_options(flags))
    provider = main_provider(layers)
    if provider is None:
        raise ProofhiveError(f"Choose a provider with --provider: {', '.join(ADDRESSES)}.")
    found = access(layers, provider)
    # The SDKs would add the user's organisation and headers, whoever the server is.
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        del os.environ[name]
    try:
        names = asyncio.run(protocol(provider).models(found.base_url, found.key))
    except Exception as error:  # A server can send anything, and the SDKs do not check it.
        if getattr(error, "status_code", None) == 404:
            raise ProofhiveError(f"{found.base_url} has no list of models.") from None
        fault = diagnose(error, Model(provider=provider, id="", base_url=found.base_url))
        message = without_keys(fault.message, [found.key]).rstrip(".")
        raise ProofhiveError(f"The models cannot be listed: {message}.") from None
    for name in sorted(names):
        show(name)
    return 0


SUMMARY = "List a provider's models."
EXAMPLES = "proofhive models --provider anthropic"
COMMAND = Command(Topic.MODELS, SUMMARY, EXAMPLES, add_flags, run)
