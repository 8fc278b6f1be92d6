"""All that differs between providers, as data, and the names of their variables."""

from dataclasses import dataclass
from typing import Literal

from messages.settings import Provider


@dataclass(frozen=True)
class Dialect:
    address: str
    protocol: Literal["responses", "messages", "completions"] = "completions"
    reply_limits: tuple[str, ...] = ("max_tokens", "max_completion_tokens")
    """In chat completions, the names to try for the longest reply."""
    asks_for_usage: bool = True
    """Whether it takes `stream_options`."""
    has_thinking_switch: bool = False
    """`thinking.type` turns reasoning on and off, and only its later models take an effort."""
    charges_cache_writes: bool = False
    spent_codes: tuple[str, ...] = ()
    """Its error codes for a quota that no short wait renews. The text may be in any language."""
    denied_codes: tuple[str, ...] = ()
    """Those for a model that the account may not use."""
    no_model_codes: tuple[str, ...] = ()
    too_long_codes: tuple[str, ...] = ()


DIALECTS: dict[Provider, Dialect] = {
    "openai": Dialect(
        "https://api.openai.com/v1",
        "responses",
        reply_limits=("max_completion_tokens", "max_tokens"),
        charges_cache_writes=True,
    ),
    "anthropic": Dialect("https://api.anthropic.com", "messages", charges_cache_writes=True),
    "openrouter": Dialect("https://openrouter.ai/api/v1"),
    "mistral": Dialect(
        "https://api.mistral.ai/v1",
        reply_limits=("max_tokens",),
        asks_for_usage=False,
        denied_codes=("labs_not_enabled", "tier_not_allowed"),
    ),
    "zai": Dialect(
        "https://api.z.ai/api/paas/v4",
        has_thinking_switch=True,
        spent_codes=("1113", "1304", "1308", "1309", "1310", "1313"),
        denied_codes=("1311",),
        no_model_codes=("1211",),
        too_long_codes=("1261",),
    ),
    "local": Dialect(""),
}
ADDRESSES = {provider: dialect.address for provider, dialect in DIALECTS.items()}
WORKSPACE_VARIABLE = "ANTHROPIC_WORKSPACE_ID"
ENDINGS = {"key": "API_KEY", "base_url": "BASE_URL", "model": "CHAT_MODEL_ID"}


def variable(provider: Provider, what: str) -> str:
    """The one that gives a `key`, a `base_url` or a `model`."""
    if provider == "local":
        return f"LOCAL_LLM_{ENDINGS[what].removeprefix('CHAT_')}"
    return f"{provider.upper()}_{ENDINGS[what]}"
