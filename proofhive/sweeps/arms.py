"""Works out each arm's settings, the search that they share, and the most that they can cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from actors.llm.prices import cost
from actors.prover.budgets import SYMBOLIC, allowance
from messages.base import ProofhiveError
from messages.chat import Usage
from messages.events import BUDGETS
from messages.settings import Settings
from messages.sweeps import Arm
from proofhive.settings.layers import Layer
from proofhive.settings.options import checked
from proofhive.settings.resolve import Config, configure
from proofhive.sweeps.spec import Spec

SEARCH_SETTINGS = ("search", "tries", "rules", "without", "policy", "memory_mb")


@dataclass(frozen=True)
class ArmSettings:
    arms: tuple[Arm, ...]
    search: Settings | None
    config: Config
    """The baseline's, with the whole sweep's budget and every arm's keys."""


def _per_cell(settings: Settings, own: Mapping[str, Any], spec: Spec) -> Settings:
    """An arm's budget is for each of its cells. Without one, there is a generous default."""
    calls = settings.calls
    replies = len(settings.models) if spec.questions else calls.samples
    default = settings.iterations * replies * (calls.prompt_tokens + calls.reply_tokens)
    tokens = own.get("max_tokens") or (default if settings.models else None)
    return settings.with_calls(max_tokens=tokens, max_cost=own.get("max_cost"))


def _shared_search(arms: Sequence[Settings], *, same_timeout: bool) -> Settings | None:
    """It gets the shortest time that any arm would give it."""
    rounds = len(SYMBOLIC) + 2
    kinds = {
        (*(getattr(s, name) for name in SEARCH_SETTINGS), min(s.iterations, rounds)) for s in arms
    }
    seconds = set(map(allowance, arms))
    if len(kinds) > 1 or not arms[0].search or (len(seconds) > 1 and not same_timeout):
        return None
    if len(arms) == 1 and not arms[0].models:  # It would leave the arm nothing of its own.
        return None
    changes = {"models": {}, "timeout": min(seconds), "routing": "designation"}
    return arms[0].model_copy(update=changes)


def arm_settings(
    spec: Spec, layers: Sequence[Layer], *, is_users: bool, keys_needed: bool, unsafe: bool
) -> ArmSettings:
    """An arm's own options come first, then the command's, then the spec's."""
    team = "analyst" if spec.questions else "prover"
    command, *usual = layers
    common = Layer("The spec", checked(spec.options), is_users=is_users)
    owns = [checked(arm.options) for arm in spec.arms]
    configs = []
    for arm, own in zip(spec.arms, owns, strict=True):
        stack = [Layer("The spec", own, is_users=is_users), command, common, *usual]
        try:
            configs.append(configure(stack, team, keys_needed=keys_needed, evaluates=arm.evaluate))
        except ProofhiveError as error:
            raise ProofhiveError(f"The arm {arm.name}: {error}") from None
    settings = [_per_cell(c.settings, own, spec) for c, own in zip(configs, owns, strict=True)]
    settings = [each.model_copy(update={"is_confined": not unsafe}) for each in settings]
    same_timeout = len({own.get("timeout") for own in owns}) == 1
    search = None if spec.questions else _shared_search(settings, same_timeout=same_timeout)
    arms = tuple(
        Arm(name=arm.name, settings=each, searches=not search or allowance(each) > search.timeout)
        for arm, each in zip(spec.arms, settings, strict=True)
    )
    whole = {
        name: next(filter(None, (x.options.get(name) for x in (command, common, *usual))), None)
        for name in BUDGETS
    }
    keys = {provider: key for config in configs for provider, key in config.keys.items()}
    baseline = settings[0].with_calls(**whole)
    config = replace(configs[0], settings=baseline, given=command.options, keys=keys)
    return ArmSettings(arms, search, config)


def most_per_cell(arm: Arm) -> Usage:
    """As if every token were an output token of the arm's dearest model."""
    calls = arm.settings.calls
    tokens = calls.max_tokens or 0
    prices = [cost(model, calls, 0, tokens) for model in set(arm.settings.models.values())]
    known = None if None in prices else max(filter(None, prices), default=0.0)
    bounds = [bound for bound in (known, calls.max_cost) if bound is not None]
    return Usage(output_tokens=tokens, cost=min(bounds, default=None))
