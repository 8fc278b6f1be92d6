"""`proofhive models`."""

import asyncio
from argparse import ArgumentParser, Namespace

from messages.base import ProofhiveError
from messages.providers import ADDRESSES
from messages.settings import Group
from proofhive.cli.command import Command, Topic
from proofhive.cli.flags import add_setting_flags, given_options
from proofhive.cli.terminal import show
from proofhive.settings.layers import read_layers
from proofhive.settings.probe import forget_sdk_variables, model_ids
from proofhive.settings.providers import main_provider


def add_flags(parser: ArgumentParser) -> None:
    add_setting_flags(parser, Group.PROVIDER)


def run(flags: Namespace) -> int:
    layers = read_layers(given_options(flags))
    provider = main_provider(layers)
    if provider is None:
        raise ProofhiveError(f"Choose a provider with --provider: {', '.join(ADDRESSES)}.")
    forget_sdk_variables()
    for name in asyncio.run(model_ids(layers, provider)):
        show(name)
    return 0


SUMMARY = "List a provider's models."
EXAMPLES = "proofhive models --provider anthropic"
COMMAND = Command(Topic.MODELS, SUMMARY, EXAMPLES, add_flags, run)
