"""What a reply costs: by the user's own prices, or those that genai-prices ships with."""

import contextlib

import genai_prices

from messages.providers import ADDRESSES
from messages.settings import Calls, Model


def cost(
    model: Model, calls: Calls, tokens_in: int, tokens_out: int, read: int = 0, written: int = 0
) -> float | None:
    """US dollars, or None if unknown. `tokens_in` includes those read from and written to cache."""
    if price := calls.prices.get(model.id):
        return (tokens_in * price.input + tokens_out * price.output) / 1e6
    if model.provider == "local":
        return None
    usage = genai_prices.Usage(
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    # A variant that only routes has its model's price, and a proxy that of the model behind it.
    name = model.id.removesuffix(":nitro").removesuffix(":floor")
    is_elsewhere = model.provider == "openai" and model.base_url != ADDRESSES["openai"]
    for provider in (model.provider, None) if is_elsewhere else (model.provider,):
        with contextlib.suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price)
    return None
