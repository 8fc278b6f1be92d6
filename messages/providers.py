"""Each provider's address, and the names of its variables."""

from messages.settings import Provider

ADDRESSES: dict[Provider, str] = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "openrouter": "https://openrouter.ai/api/v1",
    "mistral": "https://api.mistral.ai/v1",
    "zai": "https://api.z.ai/api/coding/paas/v4",
    "local": "",
}
ENDINGS = {"key": "API_KEY", "base_url": "BASE_URL", "model": "CHAT_MODEL_ID"}


def variable(provider: Provider, what: str) -> tuple[str, ...]:
    """The variables that give a `key`, a `base_url` or a `model`, the usual one first."""
    name = f"{provider.upper()}_{ENDINGS[what]}"
    if provider == "local":
        return f"LOCAL_LLM_{ENDINGS[what].removeprefix('CHAT_')}", name
    return (name,)
